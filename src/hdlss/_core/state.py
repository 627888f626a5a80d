"""What the packages above may ask of a fitted model, whichever it is."""

import hashlib
from copy import copy
from dataclasses import astuple, replace
from typing import Any, TypeAlias, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.utils.validation import check_is_fitted

from hdlss._core.admission import Admitted
from hdlss._core.assays import AssayColumns
from hdlss._core.classifier import Classifier
from hdlss._core.fingerprints import Fingerprints
from hdlss._core.fitted import Fitted
from hdlss._core.levels import as_frame
from hdlss._core.marginals import Marginals
from hdlss._core.model import Model
from hdlss._core.outcomes.cox import Cox
from hdlss._soundness.units import FollowUp
from hdlss._utils.arrays import Floats, Indices, Mask, as_slice
from hdlss._utils.threads import Workers, worker_threads

AnyModel: TypeAlias = Model[Any]
AnyClassifier: TypeAlias = Classifier[Any]
SomeModel = TypeVar("SomeModel", bound=AnyModel)


def require_fitted(model: object, user: str) -> None:
    if not isinstance(model, Model):
        raise TypeError(
            f"{user} takes an HDLSSClassifier, HDLSSRegressor, HDLSSSurvival, "
            "CorExClassifier, BlockLDA or BayesianBlockClassifier, or a subclass; not "
            f"{type(model).__name__}."
        )
    check_is_fitted(model)


def feature_weights(model: AnyModel) -> Floats:
    """Each feature's share of the rule's sensitivity. They sum to one."""
    weights = np.zeros(model.n_features_in_)
    weights[model._rule.columns] = model._rule.sensitivity()
    if not weights.any():
        weights = model.support_.astype(np.float64)
    return weights / weights.sum()


def digest_of(model: AnyModel) -> str:
    """A short name for this fitted model, which saving and loading leave alone."""
    threshold = getattr(model, "threshold_", None)
    parts: list[Any] = [
        feature_weights(model),
        *(constant for constant in astuple(model._link) if constant is not None),  # type: ignore[call-overload]
        [] if threshold is None else threshold.log_odds,
        model._preparation.is_rescaled,
    ]
    if competing_of(model) is not None:
        parts.append(competing_of(model).link.hazards)
    return _digest(parts)


def adaptation_digest_of(model: AnyModel) -> str | None:
    """A short name for its adaptation, which tells two laboratories' copies apart."""
    parts = [
        terms[model.support_[assay.columns]]
        for assay in model._preparation.assays
        if assay.rescaling is not None
        for terms in (assay.rescaling.gain, assay.rescaling.offset)
    ]
    return _digest(parts) if parts else None


def _digest(parts: list[Any]) -> str:
    # Of numbers alone, so that it is the same in every release.
    numbers = np.hstack(parts).astype("<f4")
    return hashlib.sha256(numbers.tobytes()).hexdigest()[:12]


def fitted_of(model: AnyModel) -> Fitted:
    """Its preparation, what it expects of a sample, its rule and its link."""
    return model._fitted


def training_size(model: AnyModel) -> int | None:
    """The number of training samples, if the model records it."""
    if getattr(model, "class_counts_", ()) is None:
        return None
    return int(model._stratum_counts.sum())


def covariates_of(model: AnyModel) -> "dict[int, pd.Index[Any] | None]":
    """Each covariate's position, with its levels if it is discrete."""
    preparation = model._preparation
    return {c: preparation.levels.get(c) for c in preparation.covariates.tolist()}


def assays_of(model: AnyModel) -> AssayColumns:
    """The positions of each of several assays' features; none, for a single assay."""
    return (model._record.whole_table or model._preparation).by_assay


def answers_from(model: AnyModel, admitted: Admitted, assays: list[str]) -> Floats:
    """The link's answers, were only these assays measured. A lacking one is a guess."""
    rows = admitted.rows.copy()
    for name, columns in assays_of(model).items():
        if name not in assays:
            rows[:, as_slice(columns)] = np.nan
    return model._link.answer(model._scores(replace(admitted, rows=rows)))


def answers_without_features(model: AnyModel, admitted: Admitted) -> Floats | None:
    """The answers of a model of the covariates alone; None if it kept none."""
    alone = model._covariates_alone
    if alone is None:
        return None
    return alone.link.answer(alone.rule.scores(admitted.rows, Workers()))


def steps_of(model: AnyModel) -> list[str]:
    """What is done to a sample before the rule sees it, as sentences."""
    return model._preparation.describe()


def rule_scores(model: AnyModel, prepared: Floats) -> Floats:
    with worker_threads(model.n_jobs) as workers:
        return model._rule.scores(prepared, workers)


def marginals_of(model: AnyModel) -> Marginals:
    """The leading markers' effects in training; NaN, if they were not stored."""
    return model._marginals


def follow_up_of(model: AnyModel) -> FollowUp | None:
    """The scale of a survival model's training times; None for another model."""
    if not isinstance(model._link, Cox):
        return None
    # The last stratum is as a rule the censored.
    return model._link.follow_up(max(model._stratum_counts[:-1].sum(), 1))


def in_training(model: AnyModel, values: Floats) -> Mask | None:
    """Mark the rows that were in training; None if the model cannot tell."""
    if model._table_digest is not None and model._table_digest.describes(values):
        return np.ones(len(values), dtype=bool)
    fingerprints = fingerprints_of(model)
    return None if fingerprints is None else fingerprints.recognise(values)


def fingerprints_of(model: AnyModel) -> Fingerprints | None:
    """Its record of the training samples, which only the private file holds."""
    return model._record.fingerprints


def admitted_by(model: AnyModel, X: ArrayLike) -> Admitted:
    """How the model takes these samples."""
    return model._admit(X)


def calls_of(model: AnyClassifier, log_probabilities: Floats) -> Indices:
    return model._calls(log_probabilities)


def cut_off_of(model: AnyClassifier) -> Floats:
    """The probabilities at which the call is a tie, without a threshold."""
    return softmax(model._link.lean)


def outcome_of(model: AnyModel) -> str:
    """What it predicts: "class", "number" or "survival"."""
    return model._outcome


def terms_of(model: AnyModel, positive: int | None = None) -> str:
    """How to read its answers, such as their prevalences and cut-off, as sentences."""
    matched = (
        "It compares the samples of a matched set with each other, and needs a whole "
        "set like those in training. "
    )
    return matched * model.matched_ + model._terms(positive)


def answer_table(
    model: AnyModel, batch: Admitted, horizon: float | None = None
) -> pd.DataFrame:
    """By sample: the ``prediction``, and what goes with it."""
    ids = as_frame(batch.given).index.to_flat_index()
    return model._answers(batch, horizon).set_axis(ids).rename_axis("sample")


def shareable(model: AnyModel) -> AnyModel:
    """A copy that holds nothing of a single sample, or of a feature not in use."""
    return model._shareable()


def with_state(model: SomeModel, **state: object) -> SomeModel:
    """A copy in which these public attributes, or private parts, are replaced."""
    changed = copy(model)
    for name, value in state.items():
        setattr(changed, name if name.endswith("_") else f"_{name}", value)
    return changed


def competing_of(model: AnyModel) -> Any:  # noqa: ANN401
    """The ``rule`` and ``link`` of a survival model's competing hazard, or None."""
    return getattr(model, "_competing", None)


def in_sets(model: SomeModel, X: ArrayLike, matched: ArrayLike | None) -> SomeModel:
    """The model for these samples alone, which are in these matched sets, if any."""
    return model._in_sets(X, matched)
