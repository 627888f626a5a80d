"""The classifiers to evaluate, by name."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from hdlss._core.classifier import Classifier
from hdlss.classification import BayesianBlockClassifier, BlockLDA, HDLSSClassifier
from hdlss.corex import CorExClassifier
from hdlss.preprocessing import SampleNormalizer

Estimators: TypeAlias = (
    BaseEstimator
    | Sequence[BaseEstimator | tuple[str, BaseEstimator]]
    | Mapping[str, BaseEstimator]
    | None
)


def standard_methods() -> dict[str, BaseEstimator]:
    """This package's main classifiers at their defaults, and the usual baseline."""
    baseline = make_pipeline(
        SampleNormalizer(),
        SimpleImputer(keep_empty_features=True),
        StandardScaler(),
        SVC(kernel="linear"),
    )
    kinds = HDLSSClassifier, CorExClassifier, BlockLDA, BayesianBlockClassifier
    return {kind.__name__: kind() for kind in kinds} | {"Linear SVM": baseline}


def named_methods(
    estimators: Estimators, seed: int, normalize: str | None
) -> dict[str, BaseEstimator]:
    """Copies of the estimators under distinct names, with no seed left to chance."""
    if estimators is None:
        estimators = HDLSSClassifier()
    if isinstance(estimators, Mapping):
        estimators = list(estimators.items())
    if not isinstance(estimators, list | tuple):
        estimators = [estimators]
    if not estimators:
        raise ValueError("estimators is empty; pass at least one classifier.")
    methods: dict[str, BaseEstimator] = {}
    for item in estimators:
        given, estimator = item if isinstance(item, tuple) else (None, item)
        if not (isinstance(estimator, BaseEstimator) and is_classifier(estimator)):
            raise TypeError(
                "estimators must be scikit-learn classifiers, such as BlockLDA(); "
                f"{estimator!r} is not one."
            )
        last = estimator[-1] if isinstance(estimator, Pipeline) else estimator
        name = stem = type(last).__name__ if given is None else str(given)
        copies = 1
        while name in methods:
            copies += 1
            name = f"{stem} {copies}"
        unseeded = [
            key
            for key, value in estimator.get_params().items()
            if key.split("__")[-1] == "random_state" and value is None
        ]
        changes: dict[str, object] = dict.fromkeys(unseeded, seed)
        if normalize != "auto":
            changes |= dict.fromkeys(_normalize_keys(estimator), normalize)
        methods[name] = clone(estimator).set_params(**changes)
    return methods


def follows(estimator: BaseEstimator, normalize: str | None) -> bool:
    """Whether it, or a step of it, normalises as this asks."""
    parameters = estimator.get_params()
    return any(
        parameters[key] == normalize
        and (
            normalize != "auto"
            or parameters.get(key.removesuffix("normalize") + "squash", True)
        )
        for key in _normalize_keys(estimator)
    )


def _normalize_keys(estimator: BaseEstimator) -> list[str]:
    """Other libraries have a ``normalize`` too, which means something else."""
    parts = {"": estimator} | {f"{k}__": v for k, v in estimator.get_params().items()}
    return [
        f"{prefix}normalize"
        for prefix, part in parts.items()
        if isinstance(part, Classifier | SampleNormalizer)
        and "normalize" in part.get_params()
    ]
