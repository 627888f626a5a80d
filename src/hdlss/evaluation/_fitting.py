"""The tasks that fit a method on training folds, and may run on another machine.

Each takes X as an argument of its own, which lets joblib share one copy of it.
"""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone

from hdlss._utils.arrays import Floats, Indices, Mask, groups_of
from hdlss._utils.threads import worker_threads
from hdlss.evaluation._design import Design
from hdlss.evaluation._metrics import balanced_accuracy
from hdlss.evaluation._study import take_rows


@dataclass(frozen=True)
class HeldOut:
    """A method's answers on samples that it was not fitted to.

    ``predicted`` holds class numbers, and ``scores`` has a further axis of classes.
    The scores are probabilities, else decision values, else NaN.
    """

    predicted: Indices
    scores: Floats
    has_probabilities: bool
    fit_seconds: float


def predict_fold(
    X: Any,
    name: str,
    method: BaseEstimator,
    classes: NDArray[Any],
    codes: Indices,
    test: Mask,
) -> HeldOut:
    with worker_threads(None):
        start = time.perf_counter()
        model = _fit(name, method, take_rows(X, ~test), classes[codes[~test]])
        seconds = time.perf_counter() - start
        rows = take_rows(X, test)
        predicted = _predict(name, model, rows, classes)
        has_probabilities = hasattr(model, "predict_proba")
        scores = np.full((len(predicted), len(classes)), np.nan)
        if has_probabilities:
            scores[:] = model.predict_proba(rows)
        elif hasattr(model, "decision_function"):
            margins = np.asarray(model.decision_function(rows))
            if margins.ndim == 1:
                scores[:] = np.column_stack([-margins, margins])
            elif margins.shape == scores.shape and not _is_pairwise(model):
                scores[:] = margins
    return HeldOut(predicted, scores, has_probabilities, seconds)


def permuted_accuracy(
    X: Any,
    name: str,
    method: BaseEstimator,
    design: Design,
    codes: Indices,
    number: int,
) -> float:
    """The balanced accuracy of the whole cross-validation, under shuffled labels."""
    codes, folds = design.shuffled(codes, number)
    predicted = np.empty_like(folds)
    with worker_threads(None):
        for repeat, fold in each_fold(folds):
            test = folds[repeat] == fold
            labels = design.classes[codes[~test]]
            model = _fit(name, method, take_rows(X, ~test), labels)
            rows = take_rows(X, test)
            predicted[repeat, test] = _predict(name, model, rows, design.classes)
    return balanced_accuracy(codes, predicted)


def each_fold(folds: Indices) -> list[tuple[int, int]]:
    """Every pair of a repeat and one of its folds."""
    return [(r, fold) for r, row in enumerate(folds) for fold in range(row.max() + 1)]


def in_sample_order(parts: list[NDArray[Any]], folds: Indices) -> NDArray[Any]:
    """The rows of ``each_fold``'s results, as [repeat, sample, ...]."""
    joined = np.concatenate(parts)
    places = [
        r * len(row) + np.concatenate(groups_of(row)) for r, row in enumerate(folds)
    ]
    ordered = joined[np.argsort(np.concatenate(places))]
    return ordered.reshape(*folds.shape, *joined.shape[1:])


def join_folds(parts: list[HeldOut], folds: Indices) -> HeldOut:
    return HeldOut(
        in_sample_order([part.predicted for part in parts], folds),
        in_sample_order([part.scores for part in parts], folds),
        all(part.has_probabilities for part in parts),
        float(np.mean([part.fit_seconds for part in parts])),
    )


def _is_pairwise(model: BaseEstimator) -> bool:
    """Three classes make three pairs, so the shape of the margins cannot tell."""
    return any(
        key.endswith("decision_function_shape") and value == "ovo"
        for key, value in model.get_params().items()
    )


def _fit(name: str, method: BaseEstimator, X: Any, y: NDArray[Any]) -> BaseEstimator:
    try:
        return clone(method).fit(X, y)
    except ValueError as error:
        raise ValueError(f"{name} failed on a training fold: {error}") from error


def _predict(name: str, model: BaseEstimator, X: Any, classes: NDArray[Any]) -> Indices:
    predicted = pd.Index(classes).get_indexer(pd.Index(np.ravel(model.predict(X))))
    if predicted.min() < 0:
        raise ValueError(f"{name} predicted a label that is not in y.")
    return predicted
