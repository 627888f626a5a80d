"""The tasks that fit a method on training folds, and may run on another machine.

Each takes X as an argument of its own, which lets joblib share one copy of it.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline

from hdlss._core.classifier import Classifier
from hdlss._utils.arrays import Floats, Indices, Mask
from hdlss._utils.threads import worker_threads
from hdlss._utils.warnings import without_data_warnings
from hdlss.classification import HDLSSClassifier
from hdlss.cohort._adaptation import LEAST_TO_ADAPT
from hdlss.cohort._predictor import CohortPredictor, by_position
from hdlss.covariance.blocks._sharing import sharing_blocks
from hdlss.evaluation._design import Design, each_fold, in_sample_order
from hdlss.evaluation._questions import Questions
from hdlss.evaluation._study import take_rows
from hdlss.evaluation.measuring._held_out import FoldAnswers, HeldOut, Selection
from hdlss.evaluation.measuring._metrics import balanced_accuracy
from hdlss.evaluation.running._selection import Split, fit_with_panels, select

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")


def quietly(task: Callable[Arguments, Answer]) -> Callable[Arguments, Answer]:
    """The evaluation warns of the data once, by name, and not in every fold."""

    @wraps(task)
    def run(*arguments: Arguments.args, **options: Arguments.kwargs) -> Answer:
        with without_data_warnings():
            return task(*arguments, **options)

    return run


@quietly
def predict_fold(
    X: Any,
    name: str,
    method: BaseEstimator,
    design: Design,
    codes: Indices,
    test: Mask,
    questions: Questions | None = None,
    is_timed: bool = True,
) -> FoldAnswers:
    """``questions`` are put to the first method alone."""
    with worker_threads(None):
        sizes = [] if questions is None else questions.sizes
        chosen, seconds, rows = None, np.nan, take_rows(X, test)
        # A subclass may have a fit of its own.
        if sizes and type(method) is HDLSSClassifier and not is_timed:
            with _naming(name):
                model, chosen = fit_with_panels(
                    method, _split(X, design, codes, test), sizes
                )
        else:
            start = time.perf_counter()
            model = _fit(X, name, method, design, codes, test)
            seconds = time.perf_counter() - start
            if questions is not None and sizes:
                split = _split(X, design, codes, test)
                chosen = select(model, split, sizes, questions.normalize)
        found = replace(answer(name, model, rows, design, seconds), selection=chosen)
        if questions is not None and questions.required is not None:
            measure, level = questions.required
            positive = design.classes[questions.positive]
            cut: Any = model.with_threshold(**{measure: level}, positive=positive)
            called = _predict(name, cut, rows, design.classes)
            found = replace(found, called=(called, cut.threshold_.probability))
        return found


def predict_fold_by_each(
    X: Any,
    methods: dict[str, BaseEstimator],
    design: Design,
    codes: Indices,
    test: Mask,
    questions: Questions | None,
    is_timed: bool,
) -> dict[str, FoldAnswers]:
    """Block classifiers share their blocks, except in the fold that times them."""
    found: dict[str, FoldAnswers] = {}
    with nullcontext() if is_timed or len(methods) == 1 else sharing_blocks():
        for name, method in methods.items():
            asked = None if found else questions
            fold = predict_fold(X, name, method, design, codes, test, asked, is_timed)
            found[name] = (
                replace(fold, fit_seconds=np.nan) if found and not is_timed else fold
            )
    return found


@quietly
def select_on_all(
    X: Any,
    name: str,
    method: BaseEstimator,
    design: Design,
    codes: Indices,
    questions: Questions,
) -> Selection:
    """The signature. It holds nothing out, and is never scored."""
    none = np.zeros(len(codes), dtype=bool)
    with worker_threads(None):
        if not isinstance(method, HDLSSClassifier):
            method = _fit(X, name, method, design, codes, none)
        split = _split(X, design, codes, none)
        return select(method, split, questions.sizes, questions.normalize)


def _split(X: Any, design: Design, codes: Indices, test: Mask) -> Split:
    labels, metadata = design.classes[codes[~test]], design.for_fit(codes, test)
    return Split(take_rows(X, ~test), take_rows(X, test), labels, metadata)


@quietly
def predict_from_fewer(
    X: Any,
    name: str,
    method: BaseEstimator,
    design: Design,
    codes: Indices,
    test: Mask,
    left_out: Mask,
) -> Indices | None:
    """None if the method cannot be fitted to so few rows."""
    with worker_threads(None), suppress(ValueError):
        model = _fit(X, name, method, design, codes, left_out)
        return _predict(name, model, take_rows(X, test), design.classes)
    return None


def answer(
    name: str, model: BaseEstimator, rows: Any, design: Design, seconds: float
) -> FoldAnswers:
    classes = design.classes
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
    adapted = None if design.cohorts is None else _adapted(model, rows)
    priors = getattr(
        model[-1] if isinstance(model, Pipeline) else model, "priors_", None
    )
    return FoldAnswers(predicted, scores, has_probabilities, seconds, adapted, priors)


def _adapted(model: BaseEstimator, rows: Any) -> Floats | None:
    """None if the model cannot adapt, or the study is too small for that."""
    if not isinstance(model, Classifier) or np.isnan(model.estimated_error_):
        return None
    named, table = by_position(model, rows)
    if table.loc[:, model.support_].notna().any(axis=1).sum() < LEAST_TO_ADAPT:
        return None
    return CohortPredictor(named, min_coverage=0, adapt=True).predict_proba(table)


@quietly
def train_on_one(
    X: Any,
    name: str,
    method: BaseEstimator,
    design: Design,
    codes: Indices,
    source: int,
) -> dict[int, FoldAnswers]:
    """For each other study; for none, if this one cannot train the method."""
    cohorts = design.folds(codes)[0]
    if np.bincount(codes[cohorts == source], minlength=len(design.classes)).min() < 2:
        return {}
    found = {}
    with worker_threads(None), suppress(ValueError):
        model = _fit(X, name, method, design, codes, cohorts != source)
        for target in set(range(design.n_folds)) - {source}:
            with suppress(ValueError):  # such as logs, for a model of counts
                found[target] = answer(
                    name, model, take_rows(X, cohorts == target), design, 0
                )
    return found


@quietly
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
            model = _fit(X, name, method, design, codes, test)
            rows = take_rows(X, test)
            predicted[repeat, test] = _predict(name, model, rows, design.classes)
    return balanced_accuracy(codes, predicted)


def join_folds(parts: list[FoldAnswers], codes: Indices, folds: Indices) -> HeldOut:
    return HeldOut(
        codes,
        folds,
        in_sample_order([part.predicted for part in parts], folds),
        in_sample_order([part.scores for part in parts], folds),
        all(part.has_probabilities for part in parts),
        float(np.nanmean([part.fit_seconds for part in parts])),
        None
        if parts[0].priors is None
        else np.mean([np.asarray(part.priors) for part in parts], axis=0),
    )


def _is_pairwise(model: BaseEstimator) -> bool:
    """Three classes make three pairs, so the shape of the margins cannot tell."""
    return any(
        key.endswith("decision_function_shape") and value == "ovo"
        for key, value in model.get_params().items()
    )


def _fit(
    X: Any,
    name: str,
    method: BaseEstimator,
    design: Design,
    codes: Indices,
    test: Mask,
) -> BaseEstimator:
    rows, labels = take_rows(X, ~test), design.classes[codes[~test]]
    with _naming(name):
        return fit_with(clone(method), rows, labels, **design.for_fit(codes, test))


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{name} failed on a training fold: {error}") from error


def fit_with(model: BaseEstimator, X: Any, y: Any, **metadata: Any) -> BaseEstimator:
    """Pass what the model asks for, or any estimator inside it, by metadata routing."""
    given = {name: value for name, value in metadata.items() if value is not None}
    with config_context(enable_metadata_routing=True):
        if given and (asked := _requested(model, set(given))):
            return model.fit(X, y, **{name: given[name] for name in asked})
    return model.fit(X, y)


def _requested(model: BaseEstimator, names: set[str]) -> set[str]:
    try:
        return model.get_metadata_routing().consumes("fit", names)
    except NotImplementedError:  # a meta-estimator without routing, such as AdaBoost
        return set()


def _predict(name: str, model: BaseEstimator, X: Any, classes: NDArray[Any]) -> Indices:
    predicted = pd.Index(classes).get_indexer(pd.Index(np.ravel(model.predict(X))))
    if predicted.min() < 0:
        raise ValueError(f"{name} predicted a label that is not in y.")
    return predicted
