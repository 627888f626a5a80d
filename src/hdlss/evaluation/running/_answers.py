"""What a fitted method says of some rows, besides its predictions."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from hdlss._core.outcomes.base import Outcome
from hdlss._core.outcomes.classes import Classes
from hdlss._core.outcomes.survival import Survival
from hdlss._utils.arrays import Floats
from hdlss.stack import HDLSSRegressor, HDLSSSurvival


def scores_of(
    model: BaseEstimator, rows: Any, predicted: NDArray[Any], outcome: Outcome
) -> Floats:
    """The ``scores`` of ``Answers``."""
    if isinstance(outcome, Classes):
        return _class_scores(model, rows, (len(predicted), len(outcome.labels)))
    last, rows = _last_step(model, rows)
    scores = np.full((len(predicted), 2), np.nan)
    if isinstance(last, HDLSSRegressor):
        scores[:] = last.predict_interval(rows)
    if isinstance(outcome, Survival):
        # Another method states no cuts, and gets the thirds of these rows' own risks.
        cuts = getattr(last, "risk_cuts_", np.quantile(predicted, [1 / 3, 2 / 3]))
        scores[:, 1] = np.searchsorted(cuts, predicted)
        if isinstance(last, HDLSSSurvival):
            survival = last.predict_survival(rows, outcome.horizon)[:, 0]
            # A sample that gets no call is scored as a guess.
            known = survival[~np.isnan(survival)]
            guess = known.mean() if len(known) else np.nan
            scores[:, 0] = np.where(np.isnan(survival), guess, survival)
    return scores


def _last_step(model: BaseEstimator, rows: Any) -> tuple[BaseEstimator, Any]:
    """The end of a search or a pipeline, and the rows as they reach it."""
    model = getattr(model, "best_estimator_", model)
    if not isinstance(model, Pipeline):
        return model, rows
    return _last_step(model[-1], model[:-1].transform(rows) if len(model) > 1 else rows)


def _class_scores(model: BaseEstimator, rows: Any, shape: tuple[int, int]) -> Floats:
    scores = np.full(shape, np.nan)
    if hasattr(model, "predict_proba"):
        scores[:] = model.predict_proba(rows)
    elif hasattr(model, "decision_function"):
        margins = np.asarray(model.decision_function(rows))
        if margins.ndim == 1:
            scores[:] = np.column_stack([-margins, margins])
        elif margins.shape == shape and not _is_pairwise(model):
            scores[:] = margins
    return scores


def _is_pairwise(model: BaseEstimator) -> bool:
    """Three classes make three pairs, so the shape of the margins cannot tell."""
    return any(
        key.endswith("decision_function_shape") and value == "ovo"
        for key, value in model.get_params().items()
    )
