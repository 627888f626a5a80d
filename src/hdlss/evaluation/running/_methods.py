"""The classifiers to evaluate, by name."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.pipeline import Pipeline

from hdlss._core.classifier import Classifier
from hdlss._core.levels import Covariates
from hdlss.classification import BayesianBlockClassifier, BlockLDA, HDLSSClassifier
from hdlss.corex import CorExClassifier
from hdlss.evaluation._questions import COVARIATES_ALONE, FEATURES_ALONE
from hdlss.evaluation._study import Study
from hdlss.evaluation.running._baselines import baseline
from hdlss.preprocessing import SampleNormalizer

Estimators: TypeAlias = (
    BaseEstimator
    | Sequence[BaseEstimator | tuple[str, BaseEstimator]]
    | Mapping[str, BaseEstimator]
    | None
)


def standard_methods() -> dict[str, BaseEstimator]:
    """This package's main classifiers at their defaults, and the usual baseline."""
    kinds = HDLSSClassifier, CorExClassifier, BlockLDA, BayesianBlockClassifier
    return {kind.__name__: kind() for kind in kinds} | {
        "Linear SVM": baseline("Linear SVM")
    }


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


def own_covariates(methods: dict[str, BaseEstimator]) -> Covariates:
    """Those that the first method to have any was given."""
    given = (m.covariates for m in methods.values() if isinstance(m, HDLSSClassifier))
    return next((names for names in given if names is not None and len(names)), None)


def with_covariates(
    methods: dict[str, BaseEstimator], study: Study, normalize: str | None
) -> tuple[dict[str, BaseEstimator], str | None]:
    """With the three models that tell the features' added value, and the joint one."""
    if not study.covariates:
        return methods, None
    names = study.covariate_table.columns.tolist()
    if taken := methods.keys() & {COVARIATES_ALONE, FEATURES_ALONE}:
        raise ValueError(f"With covariates, no method may be named {taken.pop()!r}.")
    able = [name for name, m in methods.items() if isinstance(m, HDLSSClassifier)]
    joint = able[0] if able else "Features and covariates"
    model = methods[joint] if able else HDLSSClassifier(normalize=normalize)
    return methods | {
        joint: clone(model).set_params(covariates=names),
        FEATURES_ALONE: clone(model).set_params(covariates=None),
        COVARIATES_ALONE: _OfCovariates(covariates=names, priors=model.priors),
    }, joint


class _OfCovariates(HDLSSClassifier):
    """Marks the method that is given no features."""


def input_of(method: BaseEstimator, study: Study) -> Any:
    if isinstance(method, _OfCovariates):
        return study.covariate_table
    has_some = isinstance(method, HDLSSClassifier) and method.covariates is not None
    return study.whole if has_some else study.X


def fitted_together(
    methods: dict[str, BaseEstimator],
) -> list[dict[str, BaseEstimator]]:
    """The block classifiers as one team, and every other method alone."""
    teams: dict[str | None, dict[str, BaseEstimator]] = {}
    for name, method in methods.items():
        has_blocks = isinstance(method, BlockLDA | BayesianBlockClassifier)
        teams.setdefault(None if has_blocks else name, {})[name] = method
    return list(teams.values())


def described(method: BaseEstimator) -> str:
    """As it would be typed, without its default parameters."""
    if isinstance(method, Pipeline):
        steps = (step for _, step in method.steps if isinstance(step, BaseEstimator))
        return " then ".join(map(described, steps))
    text = " ".join(method.__repr__(N_CHAR_MAX=2000).split())
    return text.replace(_OfCovariates.__name__, HDLSSClassifier.__name__)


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
