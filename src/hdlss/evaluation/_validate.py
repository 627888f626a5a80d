"""Scores a fitted model on a labelled cohort."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from hdlss._core.levels import as_frame
from hdlss._core.matching import informative_rows, read_sets
from hdlss._core.outcomes.base import Outcome
from hdlss._core.outcomes.words import WORDS
from hdlss._core.samples import Samples
from hdlss._core.screening import look_at_cohort
from hdlss._core.state import (
    AnyModel,
    adaptation_digest_of,
    covariates_of,
    digest_of,
    follow_up_of,
    outcome_of,
    require_fitted,
)
from hdlss._outcome_checks.events import is_survival
from hdlss._soundness.sheet import sheet_of
from hdlss._soundness.units import refuse_other_names, refuse_other_units
from hdlss._utils.anndata import from_anndata, from_obs, sheet_from
from hdlss._utils.arrays import Mask
from hdlss._utils.choices import MIN_COVERAGE
from hdlss._utils.estimator import feature_labels
from hdlss._utils.findings import (
    Finding,
    Findings,
    Overrule,
    overruled,
    warnings_among,
)
from hdlss._utils.remarks import naming_samples
from hdlss._utils.text import counted
from hdlss._utils.validation import check_number
from hdlss._utils.warnings import warn_of, without_data_warnings
from hdlss.cohort._classes import Reference, Shares, known_classes
from hdlss.cohort._predictor import (
    CohortPredictor,
    accepted,
    by_position,
)
from hdlss.evaluation._published import Signatures
from hdlss.evaluation._result import Validation
from hdlss.evaluation.validating._classes import ClassCohort
from hdlss.evaluation.validating._cohort import Cohort
from hdlss.evaluation.validating._overlap import training_overlap
from hdlss.evaluation.validating._published import against_signatures
from hdlss.evaluation.validating._scored import NumberCohort
from hdlss.evaluation.validating._survival import SurvivalCohort

_COHORTS: dict[str, type[Cohort[Any]]] = {
    "class": ClassCohort,
    "number": NumberCohort,
    "survival": SurvivalCohort,
}


def validate(
    model: AnyModel,
    X: ArrayLike,
    y: ArrayLike,
    adapt: bool = False,
    *,
    groups: ArrayLike | None = None,
    matched: ArrayLike | None = None,
    covariates: Sequence[Any] | None = None,
    signatures: Signatures | None = None,
    sample_info: pd.DataFrame | None = None,
    overrule: Overrule = None,
    positive: Any = None,
    horizon: float | None = None,
    time_unit: str | None = None,
    shares: Shares = None,
    reference: Reference = None,
    min_coverage: float = MIN_COVERAGE,
    confidence: float = 0.95,
) -> Validation:
    """Score a fitted model on a cohort whose outcomes are known.

    The predictions are those of :class:`~hdlss.cohort.CohortPredictor`, and y plays no
    part in them. Samples that the model was trained on are left out, and the cohort is
    checked as a study is in ``fit``. A model with covariates is also set beside the
    model that its training set gave for the covariates alone.

    Parameters
    ----------
    model : estimator
        One of this package's main models, for any outcome.
    X : array-like of shape (n_samples, n_features)
        Matched by name if both it and the model have names, and else by position. An
        AnnData is taken as in :func:`evaluate`.
    y : array-like of shape (n_samples,)
    adapt : bool, default=False
        Whether to adapt the model to the cohort's unlabelled values first.
    groups : array-like of shape (n_samples,), default=None
        The subject of each row. One counts once in the intervals, and is left out if
        the model was trained on it.
    matched : array-like of shape (n_samples,), default=None
        Each row's set, for a model of matched samples. Sets of one outcome are not
        scored.
    covariates : list of column names, default=None
        For survival: columns of X or of ``sample_info`` to set beside the score in the
        Cox model. The model's own covariates always are.
    signatures : mapping from names to signatures, default=None
        Fixed scores to compare the model with, in the forms that :func:`evaluate`
        takes.
    sample_info, overrule, horizon, time_unit
        As in :func:`evaluate`.
    positive : label, default=None
        The class that sensitivity is about. None is that of the model's threshold, or
        else 1 beside 0, or True. Without one, each class is reported by name.
    shares, reference, min_coverage
        As in ``CohortPredictor``. Reference samples are not scored.
    confidence : float in (0, 1), default=0.95
        The level of the intervals.

    Returns
    -------
    Validation

    Warns
    -----
    DataWarning
        For each finding that you must act on, as ``warnings`` lists them.

    Examples
    --------
    >>> from hdlss import HDLSSClassifier, validate
    >>> from hdlss.datasets import make_latent_classification
    >>> X, y = make_latent_classification(160, 500, random_state=0)
    >>> result = validate(HDLSSClassifier().fit(X[:80], y[:80]), X[80:], y[80:])
    >>> bool(result.summary.loc["roc_auc", "low"] > 0.7), result.positive
    (True, 1)
    """
    require_fitted(model, "validate")
    check_number(confidence, "confidence", 0, 1, "neither")
    y, groups, matched = (from_obs(X, given) for given in (y, groups, matched))
    sample_info = sheet_from(X, sample_info)
    X = from_anndata(X, feature_labels(model))
    named, table = by_position(model, X)
    kind = _COHORTS[outcome_of(model)]
    _require_form_of(y, model)
    rows = X if isinstance(X, pd.DataFrame) else table
    outcome = kind.read(model, y, rows, overruled(overrule))
    if horizon is not None:
        outcome = outcome.judged_at(horizon)
    outcome = outcome.named(None, time_unit)
    outcome.positive_place(positive, None)
    if "time-units" not in overruled(overrule):
        _refuse_other_units(model, outcome)
    if horizon is not None:
        outcome.require_judgeable()
    predictor = CohortPredictor(
        named,
        min_coverage=min_coverage,
        adapt=adapt,
        shares=shares,
        reference=reference,
    )
    asked = pd.Index(
        np.ravel(np.array(() if covariates is None else covariates, object))
    )
    for_cox = table.columns.intersection(asked).difference(predictor.weights_.index)
    sets = None if matched is None else read_sets(matched, X, len(table))
    cohort_match = accepted(
        predictor, table.drop(columns=for_cox) if len(for_cox) else table, sets
    )
    match = cohort_match.match
    samples = Samples.read(
        X, table.shape, outcome, matched if groups is None else groups, None
    )
    samples = replace(samples, ids=table.index)
    skipped = overruled(overrule) | (
        overruled(model.overrule) & {"leak", "possible-leak"}
    )
    is_scored = known_classes(reference, table.index, predictor.classes_) < 0
    if not is_scored.any():
        raise ValueError("Every sample is a reference, so none is left to score.")
    is_seen, findings = training_overlap(
        named, cohort_match.batch, samples, is_scored, skipped
    )
    seen = [] if is_seen is None else table.index[is_seen].tolist()
    is_scored &= is_seen is None or ~is_seen
    is_withheld = is_scored & ~match.is_called.to_numpy()
    if is_withheld.any():
        is_scored = is_scored & ~is_withheld
        if not is_scored.any():
            raise ValueError(" ".join(["No sample can be called.", *match.warnings]))
        text: str = naming_samples(
            f"{counted(is_withheld.sum(), 'sample')} got no call",
            table.index[is_withheld].tolist(),
            ". The figures are of the others, and flatter the model if these would "
            "fail.",
        )
        if "no-call" not in skipped:
            findings.append(Finding("no-call", text))
    if sets is not None:
        sets = pd.factorize(sets[is_scored])[0]
        is_informative, left_out = informative_rows(
            sets, outcome.take(is_scored).values(), 1
        )
        is_scored[is_scored] = is_informative
        sets = sets[is_informative]
        findings += left_out
    batch = cohort_match.batch.take(is_scored)
    samples = _present(samples, is_scored).in_sets(sets)
    outcome = outcome.take(is_scored)
    if samples.matched is not None:
        outcome = outcome.within_sets(samples.matched)
    facts = sheet_of(X, table.iloc[:, :0], sample_info, [y, groups, matched])
    of_model = match.X.iloc[:, list(covariates_of(model))].reset_index(drop=True)
    further = _further_covariates(asked, of_model.columns, rows, facts)
    if len(further.columns) and not kind.takes_covariates:
        raise ValueError(
            f"The model was not fitted with the covariate {further.columns[0]!r}."
        )
    facts = facts.drop(columns=further.columns, errors="ignore")[is_scored]
    settled, later = look_at_cohort(cohort_match.model, batch, samples, facts, skipped)
    findings = (
        [Finding("cohort-fit", text) for text in match.warnings] + findings + later
    )
    cohort = kind(
        cohort_match.model,
        batch,
        outcome,
        settled,
        predictor.weights_,
        confidence,
        positive,
        pd.concat([of_model, further], axis=1)[is_scored],
    )
    with without_data_warnings():  # the match lists them
        tables = cohort.tables() | cohort.against_covariates()
        if signatures:
            tables["published"], thin = against_signatures(
                cohort, signatures, as_frame(X), is_scored, skipped
            )
            findings += thin
    findings += cohort.findings()
    warn_of(warnings_among(findings))
    return Validation(
        match=match,
        in_training=seen,
        checked_overlap=is_seen is not None,
        overruled=sorted(skipped),
        findings=Findings(findings),
        method=type(model).__name__,
        model_digest=digest_of(model),
        adaptation_digest=adaptation_digest_of(model),
        covariates=[str(named.feature_names_in_[c]) for c in covariates_of(model)],
        confidence=float(confidence),
        outcome=outcome.name,
        n_sets=0 if sets is None else len(np.unique(sets)),
        **tables,
    )


def _require_form_of(y: ArrayLike, model: AnyModel) -> None:
    """Times come as two columns, and any other outcome as one."""
    if is_survival(y) != (follow_up_of(model) is not None):
        wanted = WORDS[outcome_of(model)].y_holds
        raise ValueError(f"To validate this model, y must hold {wanted}.")


def _further_covariates(
    names: pd.Index, known: pd.Index, X: pd.DataFrame, facts: pd.DataFrame
) -> pd.DataFrame:
    """The columns of these names, beyond those ``known`` to the model."""
    columns = {}
    for name in names[~names.isin(known)]:
        if name not in facts and name not in X:
            raise ValueError(f"Neither X nor sample_info has the covariate {name!r}.")
        columns[name] = (facts if name in facts else X)[name].reset_index(drop=True)
    return pd.DataFrame(columns, facts.index)


def _refuse_other_units(model: AnyModel, outcome: Outcome) -> None:
    refuse_other_names(
        getattr(model, "time_unit_", None), getattr(outcome, "time_unit", None)
    )
    then = follow_up_of(model)
    now = outcome.follow_up()
    if then is not None and now is not None:
        refuse_other_units({"the model's training set": then, "this cohort": now})


def _present(samples: Samples, rows: Mask) -> Samples:
    """These rows, with only the strata and the groups that they hold."""
    outcome = samples.outcome.take(rows).alone()
    groups = None if samples.groups is None else samples.groups[rows]
    part = Samples.read(None, (rows.sum(), 0), outcome, groups, None)
    return replace(part, ids=samples.ids[rows])
