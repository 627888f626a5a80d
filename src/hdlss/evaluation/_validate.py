"""Scores a fitted model on a labelled cohort."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from hdlss._core.outcomes.classes import Classes
from hdlss._core.samples import Samples
from hdlss._core.screening import look_at_cohort
from hdlss._core.state import (
    AnyClassifier,
    calls_of,
    covariates_of,
    in_training,
    require_fitted,
    training_gaps,
)
from hdlss._soundness.findings import Finding, Overrule, found, overruled, refusal
from hdlss._soundness.sheet import sheet_of
from hdlss._utils.arrays import Floats, Indices, Mask
from hdlss._utils.choices import MIN_COVERAGE
from hdlss._utils.labels import class_codes, one_per_sample, positive_code
from hdlss._utils.remarks import naming_samples
from hdlss._utils.text import listed
from hdlss._utils.validation import check_number
from hdlss._utils.warnings import warn_of, without_data_warnings
from hdlss.cohort._classes import Reference, Shares, known_classes
from hdlss.cohort._predictor import (
    CohortPredictor,
    accepted,
    by_position,
    prediction_table,
)
from hdlss.evaluation._result import Validation
from hdlss.evaluation.measuring._clinical import calibration_bins
from hdlss.evaluation.measuring._intervals import for_subjects
from hdlss.evaluation.measuring._validation import (
    Answered,
    effect_table,
)

_LONGEST_PANEL, _HEAVIEST = 100, 20


def validate(
    model: AnyClassifier,
    X: ArrayLike,
    y: ArrayLike,
    adapt: bool = False,
    *,
    groups: ArrayLike | None = None,
    sample_info: pd.DataFrame | None = None,
    overrule: Overrule = None,
    positive: Any = None,
    shares: Shares = None,
    reference: Reference = None,
    min_coverage: float = MIN_COVERAGE,
    confidence: float = 0.95,
) -> Validation:
    """Score a fitted model on a cohort whose classes are known.

    The predictions are those of :class:`~hdlss.cohort.CohortPredictor`, and y plays no
    part in them. Samples that the model was trained on are left out, and the cohort is
    checked as a study is in ``fit``.

    Parameters
    ----------
    model : HDLSSClassifier, CorExClassifier, BlockLDA or BayesianBlockClassifier
    X : array-like of shape (n_samples, n_features)
        Matched by name if both it and the model have names, and else by position.
    y : array-like of shape (n_samples,)
    adapt : bool, default=False
        Whether to adapt the model to the cohort's unlabelled values first.
    groups : array-like of shape (n_samples,), default=None
        The subject of each row. One counts once in the intervals, and is left out if
        the model was trained on it.
    sample_info, overrule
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
        For each finding about the cohort, as ``warnings`` lists them.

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
    named, table = by_position(model, X)
    classes, labels = model.classes_, model.classes_.tolist()
    codes = class_codes(one_per_sample(y, "y", X, table.shape), classes, "y")
    chosen = positive_code(positive, classes)
    if positive is None and model.threshold_ is not None:
        chosen = model.threshold_.positive
    predictor = CohortPredictor(
        named,
        min_coverage=min_coverage,
        adapt=adapt,
        shares=shares,
        reference=reference,
    )
    match, ready = accepted(predictor, table)
    outcome = Classes(classes, codes, model.priors_)
    samples = Samples.read(X, table.shape, outcome, groups, None)
    samples = replace(samples, ids=table.index)
    skipped = overruled(overrule) | (
        overruled(model.overrule) & {"leak", "possible-leak"}
    )
    is_scored = known_classes(reference, table.index, classes) < 0
    if not is_scored.any():
        raise ValueError("Every sample is a reference, so none is left to score.")
    is_seen, findings = _overlap(named, match.X, samples, is_scored, skipped)
    seen = [] if is_seen is None else table.index[is_seen].tolist()
    is_scored &= is_seen is None or ~is_seen
    if (is_withheld := is_scored & ~match.is_called.to_numpy()).any():
        if not (is_scored := is_scored & ~is_withheld).any():
            raise ValueError(" ".join(["No sample can be called.", *match.warnings]))
        text: str = naming_samples(
            f"{is_withheld.sum():,} sample(s) got no call",
            table.index[is_withheld].tolist(),
            ". The figures are of the others, and flatter the model if these would "
            "fail.",
        )
        findings.append(Finding("no-call", text))
    rows, codes = match.X[is_scored], codes[is_scored]
    with without_data_warnings():  # the match lists them
        log_probabilities, prepared = ready.predict_log_proba(rows), ready.prepare(rows)
    facts = sheet_of(X, table.iloc[:, :0], sample_info, [y, groups])[is_scored]
    settled, later = look_at_cohort(
        ready, rows, _present(samples, is_scored), facts, skipped
    )
    findings = (
        [Finding("cohort-fit", text) for text in match.warnings] + findings + later
    )
    if absent := [label for code, label in enumerate(labels) if code not in codes]:
        text = (
            f"The cohort has no sample of class {listed(absent)}, so it cannot show "
            "whether that class is found."
        )
        findings.append(Finding("absent-class", text))
    warn_of(findings)

    level = for_subjects(confidence, len(codes) / settled.n_units)
    called = calls_of(ready, log_probabilities)
    answered = Answered(codes, called, log_probabilities, settled.studies, level)
    summary, by_class = (
        answered.overall(),
        list(map(answered.of_class, range(len(labels)))),
    )
    shown = list(range(len(classes))) if chosen is None else [chosen]
    predictions = prediction_table(log_probabilities, ready, rows.index)
    predictions.insert(0, "label", classes[codes])
    return Validation(
        summary if chosen is None else pd.concat([summary, by_class[chosen]]),
        pd.concat(by_class, keys=labels, names=["class"]),
        calibration_bins(codes, np.exp(log_probabilities), shown, level),
        _directions(predictor, prepared, codes, chosen, level),
        predictions,
        match,
        seen,
        is_seen is not None,
        findings,
        type(model).__name__,
        classes,
        None if chosen is None else labels[chosen],
        float(confidence),
    )


def _overlap(
    model: AnyClassifier,
    X: pd.DataFrame,
    samples: Samples,
    is_scored: Mask,
    skipped: frozenset[str],
) -> tuple[Mask | None, list[Finding]]:
    """Mark the samples that were in training; None if that is not checked."""
    names = (
        None
        if samples.groups is None
        else [samples.group_names[g] for g in samples.groups]
    )
    if "training-overlap" in skipped:
        return None, []
    is_seen = in_training(model, X, names, samples.strata)
    if is_seen is None or not (is_seen := is_seen & is_scored).any():
        return is_seen, []
    if is_seen.sum() == is_scored.sum():
        raise refusal(
            "training-overlap",
            "Every sample was in the training set, so this is no validation. To "
            "estimate the accuracy from these samples, evaluate them.",
        )
    text = naming_samples(
        f"{is_seen.sum():,} sample(s) were in the training set, exactly or nearly, or "
        "their subjects were",
        X.index[is_seen].tolist(),
        ". They were left out of every figure.",
    )
    return is_seen, [found("training-overlap", text)]


def _present(samples: Samples, rows: Mask) -> Samples:
    """These rows, with only the classes and the groups that they hold."""
    labels, codes = np.unique(samples.outcome.values()[rows], return_inverse=True)
    outcome = Classes(labels, codes, np.full(len(labels), 1 / len(labels)))
    groups = None if samples.groups is None else samples.groups[rows]
    part = Samples.read(None, (len(codes), 0), outcome, groups, None)
    return replace(part, ids=samples.ids[rows])


def _directions(
    predictor: CohortPredictor,
    prepared: Floats,
    codes: Indices,
    positive: int | None,
    confidence: float,
) -> pd.DataFrame:
    """The heaviest markers' directions in training, and their effects here."""
    model, weights = predictor.model, predictor.weights_
    others = [*model.references_, *covariates_of(model)]
    markers = np.setdiff1d(np.flatnonzero(model.support_), others)
    columns = markers[np.argsort(-weights.to_numpy()[markers], kind="stable")]
    columns = columns if len(columns) <= _LONGEST_PANEL else columns[:_HEAVIEST]
    gaps = training_gaps(model, columns)
    farthest = np.abs(gaps).argmax(axis=0)
    which = farthest if positive is None else np.full(len(columns), positive)
    is_up = gaps[which, np.arange(len(columns))] > 0
    effects = effect_table(prepared[:, columns], codes[:, None] == which, confidence)
    kept = ((effects["effect"] > 0) == is_up).astype("boolean")
    table = pd.DataFrame(
        {
            "feature": weights.index[columns],
            "weight": weights.to_numpy()[columns],
            "direction": np.where(is_up, "up", "down"),
            "class": model.classes_[which],
        }
    )
    return table.join(effects).assign(kept=kept.mask(effects["effect"].isna()))
