"""The classifiers to evaluate, by name."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from hdlss.classification import BayesianBlockClassifier, BlockLDA, HDLSSClassifier
from hdlss.corex import CorExClassifier

Estimators: TypeAlias = (
    BaseEstimator
    | Sequence[BaseEstimator | tuple[str, BaseEstimator]]
    | Mapping[str, BaseEstimator]
    | None
)


def standard_methods() -> dict[str, BaseEstimator]:
    """This package's main classifiers at their defaults, and the usual baseline."""
    baseline = make_pipeline(
        SimpleImputer(keep_empty_features=True), StandardScaler(), SVC(kernel="linear")
    )
    kinds = HDLSSClassifier, CorExClassifier, BlockLDA, BayesianBlockClassifier
    return {kind.__name__: kind() for kind in kinds} | {"Linear SVM": baseline}


def named_methods(estimators: Estimators, seed: int) -> dict[str, BaseEstimator]:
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
        methods[name] = clone(estimator).set_params(**dict.fromkeys(unseeded, seed))
    return methods
