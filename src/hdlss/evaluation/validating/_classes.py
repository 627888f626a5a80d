"""The validation of a classifier."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from hdlss._core.outcomes.base import Answers
from hdlss._core.outcomes.classes import Classes
from hdlss._core.state import (
    answer_table,
    fitted_of,
)
from hdlss._core.threshold import log_odds
from hdlss._utils.arrays import Floats, Indices
from hdlss._utils.labels import class_codes, one_per_sample, positive_code
from hdlss.evaluation.measuring._clinical import calibration_bins
from hdlss.evaluation.measuring._signature import directions_of
from hdlss.evaluation.measuring._validation import Answered, effect_table
from hdlss.evaluation.validating._cohort import (
    Cohort,
    with_effects,
)


class ClassCohort(Cohort[Classes]):
    @classmethod
    def read(
        cls, model: Any, y: ArrayLike, X: Any, overruled: frozenset[str]
    ) -> Classes:
        codes = class_codes(one_per_sample(y, "y", X, X.shape), model.classes_, "y")
        classes = Classes(model.classes_, codes, model.priors_)
        order = getattr(model, "order", None)
        return classes if order is None else classes.ordered(order)

    def ranking(self, answers: Floats) -> Answers:
        # The AUC compares the samples of one fold, so a batch stands for a fold.
        batches = self.samples.studies
        within = self.bootstrap.folds[0] if batches is None else batches
        return Answers(within, log_odds(answers), within, has_probabilities=False)

    def of_covariates(self, answers: Answers) -> dict[str, Any]:
        return {"covariate_log_odds": answers.scores}

    def tables(self) -> dict[str, Any]:
        model = self.model
        outcome = self.outcome
        codes = outcome.codes
        labels = outcome.labels.tolist()
        chosen = positive_code(self.positive, outcome.labels)
        if self.positive is None and model.threshold_ is not None:
            chosen = model.threshold_.positive
        log_probabilities = fitted_of(model).answer(self.batch)
        predictions = answer_table(model, self.batch)
        called = outcome.encode(predictions["prediction"].to_numpy())
        predictions.insert(0, "label", outcome.values())

        batches = self.samples.studies
        level = self.level
        weights = self.design.outcome.weights()
        answered = Answered(codes, called, log_probabilities, batches, level, weights)
        summary = answered.overall()
        if self.samples.matched is not None:
            ranked = [self.ranking(log_probabilities)]
            summary.loc["roc_auc"] = self.bootstrap.measure("roc_auc", ranked)
        order = None
        if "weighted_kappa" in outcome.metrics:
            order = tuple(outcome.labels[outcome.display_order].tolist())
            summary.loc["weighted_kappa"] = (
                self._kappa(called) if np.ptp(codes) else np.nan
            )
        by_class = list(map(answered.of_class, range(len(labels))))
        shown = list(range(len(labels)))
        if chosen is not None:
            summary = pd.concat([summary, by_class[chosen]])
            shown = [chosen]
        probabilities = np.exp(log_probabilities)
        return {
            "summary": summary,
            "by_class": pd.concat(by_class, keys=labels, names=["class"]),
            "_calibration": partial(
                calibration_bins, codes, probabilities, shown, level
            ),
            "signature": _class_directions(self, codes, chosen, level),
            "predictions": predictions,
            "classes": outcome.labels,
            "positive": None if chosen is None else labels[chosen],
            "order": order,
        }

    def _kappa(self, called: Indices) -> tuple[float, ...]:
        answers = Answers(called, np.empty(0), 0 * called, has_probabilities=False)
        return self.bootstrap.measure("weighted_kappa", [answers])


def _class_directions(
    cohort: ClassCohort, codes: Indices, positive: int | None, confidence: float
) -> pd.DataFrame:
    """Set each leading marker's effect here beside the same contrast in training.

    The contrast is of one class with the rest, in this cohort's mix of the rest.
    """
    model = cohort.model
    (marginals, table) = cohort.markers()
    prepared = cohort.batch.rows[:, marginals.columns]
    is_member = np.eye(len(model.classes_))[codes]
    # As [class, marker]. A class that the cohort lacks counts only if all others do.
    counts = is_member.T @ ~np.isnan(prepared) + 1e-9
    means = marginals.effects
    others = 1 - np.eye(len(means))
    n_others = others @ (counts * ~np.isnan(means))
    rest = (
        others @ (counts * np.nan_to_num(means)) / np.where(n_others, n_others, np.nan)
    )
    contrasts = means - rest
    if positive is not None:
        which = np.full(len(table), positive)
    elif len(means) == 2:
        which = np.ones(len(table), dtype=np.intp)
    else:
        which = np.abs(np.nan_to_num(contrasts)).argmax(axis=0)
    table["direction"] = directions_of(contrasts[which, np.arange(len(table))])
    table["class"] = model.classes_[which]
    return with_effects(
        table, effect_table(prepared, codes[:, None] == which, confidence)
    )
