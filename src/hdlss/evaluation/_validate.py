"""Scores a fitted model on a labelled cohort."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from hdlss._core.state import (
    AnyClassifier,
    covariates_of,
    in_training,
    require_fitted,
    training_gaps,
)
from hdlss._core.threshold import calls
from hdlss._utils.arrays import Floats, Indices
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
from hdlss.evaluation.measuring._validation import (
    class_scores,
    effect_table,
    overall_scores,
)

_LONGEST_PANEL, _HEAVIEST = 100, 20


def validate(
    model: AnyClassifier,
    X: ArrayLike,
    y: ArrayLike,
    adapt: bool = False,
    *,
    positive: Any = None,
    shares: Shares = None,
    reference: Reference = None,
    min_coverage: float = MIN_COVERAGE,
    confidence: float = 0.95,
) -> Validation:
    """Score a fitted model on a cohort whose classes are known.

    The predictions are those of :class:`~hdlss.cohort.CohortPredictor`, and y plays no
    part in them. The intervals take the rows for independent subjects.

    Parameters
    ----------
    model : HDLSSClassifier, CorExClassifier, BlockLDA or BayesianBlockClassifier
    X : array-like of shape (n_samples, n_features)
        Matched by name if both it and the model have names, and else by position.
    y : array-like of shape (n_samples,)
    adapt : bool, default=False
        Whether to adapt the model to the cohort's unlabelled values first.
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
        If samples were in the training set, a class is absent, or the cohort has
        shifted and is not adapted to.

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
    scored = known_classes(reference, table.index, classes) < 0
    if not scored.any():
        raise ValueError("Every sample is a reference, so none is left to score.")
    rows, codes = match.X[scored], codes[scored]
    with without_data_warnings():  # the match lists them
        log_probabilities, prepared = ready.predict_log_proba(rows), ready.prepare(rows)

    called = calls(log_probabilities, model.threshold_)
    by_class = [
        class_scores(codes, called, log_probabilities, c, confidence)
        for c in range(len(classes))
    ]
    summary = overall_scores(codes, called, log_probabilities, confidence)
    shown = list(range(len(classes))) if chosen is None else [chosen]
    predictions = prediction_table(log_probabilities, model, rows.index)
    predictions.insert(0, "label", classes[codes])
    is_seen = in_training(named, rows)
    seen = [] if is_seen is None else rows.index[is_seen].tolist()
    warnings = match.warnings + _hazards(seen, codes, labels)
    warn_of(warnings)
    return Validation(
        summary if chosen is None else pd.concat([summary, by_class[chosen]]),
        pd.concat(by_class, keys=labels, names=["class"]),
        calibration_bins(codes, np.exp(log_probabilities), shown, confidence),
        _directions(predictor, prepared, codes, chosen, confidence),
        predictions,
        match,
        seen,
        is_seen is not None,
        warnings,
        type(model).__name__,
        classes,
        None if chosen is None else labels[chosen],
        float(confidence),
    )


def _hazards(seen: list[Any], codes: Indices, labels: list[Any]) -> list[str]:
    warnings: list[str] = []
    if seen:
        warnings.append(
            naming_samples(
                f"{len(seen):,} sample(s) were in the training set, exactly or nearly",
                seen,
                ". They make every figure too good; leave them out.",
            )
        )
    if absent := [label for code, label in enumerate(labels) if code not in codes]:
        warnings.append(
            f"The cohort has no sample of class {listed(absent)}, so it cannot show "
            "whether that class is found."
        )
    return warnings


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
