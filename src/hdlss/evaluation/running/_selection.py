"""Chooses a method's signature of each size on a training fold."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, clone, is_classifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline

from hdlss._core.levels import covariate_places
from hdlss._core.model import Model
from hdlss._core.state import feature_weights
from hdlss._utils.arrays import Floats, Indices
from hdlss.evaluation._data import as_floats
from hdlss.evaluation.measuring._run import Selection
from hdlss.stack._base import StackedRidges


@dataclass(frozen=True)
class Split:
    """A fold's rows, the training labels, and what else ``fit`` may take."""

    train: Any
    test: Any
    y: Any
    metadata: dict[str, Any]
    whole: Any  # every row


@dataclass(frozen=True)
class _LastStep:
    """An unfitted classifier, its input, and the weight that it gave each column."""

    estimator: BaseEstimator
    split: Split
    origins: Indices
    weights: Floats


def select(
    model: BaseEstimator, split: Split, sizes: list[int], chooser: StackedRidges
) -> Selection:
    """By the model's own weights; if it has none, by the ``chooser``."""
    if isinstance(model, StackedRidges):
        return _panels(model, split, sizes)
    if (last := _last_step(model, split, np.arange(split.train.shape[1]))) is not None:
        return _heaviest(last, sizes)
    numeric = split if chooser.assays else _through(as_floats, split)
    return replace(_panels(chooser, numeric, sizes), is_own=False)


def fit_with_panels(
    method: StackedRidges, split: Split, sizes: list[int]
) -> tuple[StackedRidges, Selection]:
    """The fitted method and its signatures, which share most of their work."""
    own = method.max_features or split.train.shape[1]
    sizes = [*sizes, own]
    *panels, model = method.fit_panels(split.train, split.y, sizes, **split.metadata)
    return model, _selection(panels, split)


def _panels(model: StackedRidges, split: Split, sizes: list[int]) -> Selection:
    panels = model.fit_panels(split.train, split.y, sizes, **split.metadata)
    return _selection(panels, split)


def _selection(panels: list[StackedRidges], split: Split) -> Selection:
    # The signature numbers the features alone.
    covariates = covariate_places(split.train, panels[0].covariates)
    features = np.delete(np.arange(split.train.shape[1]), covariates)
    return Selection(
        [np.flatnonzero(panel.support_[features]) for panel in panels],
        [np.searchsorted(features, panel.references_) for panel in panels],
        np.column_stack([_predicted(panel, split.test) for panel in panels]),
        is_own=True,
    )


def _heaviest(last: _LastStep, sizes: list[int]) -> Selection:
    """The classifier is fitted again to each number of its heaviest columns."""
    order = np.argsort(-last.weights, kind="stable")
    order = order[: max(np.count_nonzero(last.weights), 1)]
    split, counts = last.split, [min(size, len(order)) for size in sizes]
    predicted = dict.fromkeys(counts, np.full(len(split.test), np.nan))
    for count in predicted if len(split.test) else ():
        columns = np.sort(order[:count])
        # Its parameters may not suit so few features.
        with suppress(ValueError, IndexError):
            fitted = clone(last.estimator).fit(split.train[:, columns], split.y)
            predicted[count] = _predicted(fitted, split.test[:, columns])
    return Selection(
        [last.origins[order[:count]] for count in counts],
        [order[:0]] * len(counts),
        np.column_stack([predicted[count] for count in counts]),
        is_own=True,
    )


def _predicted(model: BaseEstimator, rows: Any) -> Floats:
    """Class numbers, numbers or risks."""
    if not len(rows):
        return np.zeros(0)
    predicted = np.ravel(model.predict(rows))
    if is_classifier(model):
        predicted = np.searchsorted(model.classes_, predicted)
    return predicted.astype(np.float64)


def _last_step(
    model: BaseEstimator, split: Split, origins: Indices
) -> _LastStep | None:
    """None if the weights cannot be traced back to the features."""
    if hasattr(model, "best_estimator_"):
        return _last_step(model.best_estimator_, split, origins)
    if isinstance(model, Pipeline):
        for _, step in model.steps[:-1]:
            if step in (None, "passthrough"):
                continue
            if hasattr(step, "get_support"):
                origins = origins[step.get_support()]
            elif not isinstance(step, OneToOneFeatureMixin | SimpleImputer):
                return None
            split = _through(step.transform, split)
            if split.train.shape[1] != len(origins):
                return None
        return _last_step(model[-1], split, origins)
    template = clone(model)
    if isinstance(model, Model):
        weights, split = feature_weights(model), _through(model.prepare, split)
        plain = {"normalize": None, "assays": None, "calibrate": False}
        template.set_params(**{k: plain[k] for k in plain.keys() & model.get_params()})
    elif isinstance(coef := getattr(model, "coef_", None), np.ndarray):
        weights = np.abs(np.atleast_2d(coef)).sum(axis=0)
    elif hasattr(model, "feature_importances_"):
        weights = np.abs(np.atleast_2d(model.feature_importances_)).sum(axis=0)
    else:
        return None
    if sparse.issparse(split.train) or len(weights) != len(origins):
        return None
    split = _through(as_floats, split)
    if not isinstance(model, Model) and hasattr(model, "coef_"):
        weights = weights * np.nan_to_num(split.train).std(axis=0)
    return _LastStep(template, split, origins, weights)


def _through(change: Any, split: Split) -> Split:
    train = change(split.train)
    return replace(
        split,
        train=train,
        test=change(split.test) if split.test.shape[0] else train[:0],
    )
