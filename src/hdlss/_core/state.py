"""What the packages above may ask of a fitted classifier, whichever it is."""

from copy import copy
from typing import Any, TypeAlias

import numpy as np
from sklearn.utils.validation import check_is_fitted

from hdlss._core.classifier import Classifier
from hdlss._core.fingerprints import Fingerprints
from hdlss._core.inputs import Preparation
from hdlss._core.rule import Rule
from hdlss._core.studies.profile import ScoreLaw
from hdlss._utils.arrays import Floats

AnyClassifier: TypeAlias = Classifier[Any]


def require_fitted(model: object, user: str) -> None:
    if not isinstance(model, Classifier):
        raise TypeError(
            f"{user} takes an HDLSSClassifier, CorExClassifier, BlockLDA or "
            f"BayesianBlockClassifier, or a subclass; not {type(model).__name__}."
        )
    check_is_fitted(model)


def preparation_of(model: AnyClassifier) -> Preparation:
    return model._preparation


def rule_of(model: AnyClassifier) -> Rule:
    return model._rule


def feature_weights(model: AnyClassifier) -> Floats:
    """Each feature's share of the rule's sensitivity. They sum to one."""
    weights = np.zeros(model.n_features_in_)
    weights[model._rule.columns] = model._rule.sensitivity()
    if not weights.any():
        weights = model.support_.astype(np.float64)
    return weights / weights.sum()


def get_state(model: AnyClassifier, name: str) -> object:
    """A public attribute, or private state by its declared name."""
    return getattr(model, model._state.get(name, name))


def set_state(model: AnyClassifier, name: str, value: object) -> None:
    setattr(model, model._state.get(name, name), value)


def with_preparation(model: AnyClassifier, preparation: Preparation) -> AnyClassifier:
    """A copy that shares the rule, and reads its input another way."""
    changed = copy(model)
    changed._preparation = preparation
    changed.normalization_ = preparation.normalization
    return changed


def with_calibration(
    model: AnyClassifier, offsets: Floats | None, temperature: float
) -> AnyClassifier:
    """A copy whose logits are ``scores / temperature + offsets``, with the priors."""
    changed = copy(model)
    changed._offsets, changed.temperature_ = offsets, temperature
    changed._describe_calibrated()
    return changed


def score_law_of(model: AnyClassifier) -> ScoreLaw | None:
    return model._score_law


def fingerprints_of(model: AnyClassifier) -> Fingerprints | None:
    return model._fingerprints
