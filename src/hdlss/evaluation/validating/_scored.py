"""The validation of a model that gives one score: a number, or a risk."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from hdlss._core.outcomes.base import Answers
from hdlss._core.outcomes.numbers import Numbers
from hdlss._core.state import (
    answer_table,
)
from hdlss._utils.arrays import Floats
from hdlss.evaluation.measuring._errors import interval_table
from hdlss.evaluation.measuring._signature import directions_of
from hdlss.evaluation.running._answers import scores_of
from hdlss.evaluation.validating._cohort import (
    Cohort,
    Truth,
    with_effects,
)


class ScoredCohort(Cohort[Truth]):
    @property
    def horizon(self) -> float | None:
        return None

    @cached_property
    def predictions(self) -> pd.DataFrame:
        return answer_table(self.model, self.batch, self.horizon)

    @cached_property
    def repeats(self) -> list[Answers]:
        """The model's answers, as the one repeat of a cross-validation."""
        predicted = self.predictions["prediction"].to_numpy()
        scores = scores_of(self.model, self.batch, predicted, self.outcome)
        return [replace(self.ranking(predicted), scores=scores)]

    def ranking(self, answers: Floats) -> Answers:
        folds = self.bootstrap.folds[0]
        return Answers(answers, np.empty(0), folds, has_probabilities=False)

    def tables(self) -> dict[str, Any]:
        truth = pd.DataFrame(self.outcome.columns(), self.predictions.index)
        summary = self.bootstrap.summary(self.bootstrap.draws(self.repeats))
        return {
            "summary": summary.rename_axis("metric"),
            "by_class": pd.DataFrame(),
            "_calibration": None,
            "signature": self._directions(),
            "predictions": pd.concat([truth, self.predictions], axis=1),
            "classes": np.arange(0),
            "positive": None,
        }

    def _directions(self) -> pd.DataFrame:
        """Set each leading marker's own effect here beside that in training."""
        marginals, table = self.markers()
        table["direction"] = directions_of(marginals.effects[0])
        values = pd.DataFrame(self.batch.rows[:, marginals.columns])
        values = (values - values.mean()) / values.std()
        outcome = self.outcome.within(self.samples.studies)
        ends = outcome.effects(values.fillna(0).to_numpy(), self.level)
        effects = pd.DataFrame(ends, columns=["effect", "low", "high"])
        return with_effects(table, effects.where(values.notna().any(), axis=0))


class NumberCohort(ScoredCohort[Numbers]):
    def tables(self) -> dict[str, Any]:
        intervals = interval_table(self.outcome, self.repeats, self.bootstrap)
        return super().tables() | {"intervals": intervals}
