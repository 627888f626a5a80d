"""The validation of a survival model."""

from typing import Any

from numpy.typing import ArrayLike

from hdlss._core.outcomes.survival import Survival
from hdlss._core.state import (
    fitted_of,
)
from hdlss.evaluation.measuring._curves import risk_group_table, survival_calibration
from hdlss.evaluation.validating._scored import ScoredCohort


class SurvivalCohort(ScoredCohort[Survival]):
    @classmethod
    def read(
        cls, model: Any, y: ArrayLike, X: Any, overruled: frozenset[str]
    ) -> Survival:
        outcome = Survival.read(y, X, overruled)
        return outcome.judged_at(min(outcome.horizon, model.follow_up_))

    @property
    def horizon(self) -> float:
        return self.outcome.horizon

    def tables(self) -> dict[str, Any]:
        outcome, repeats, bootstrap = self.outcome, self.repeats, self.bootstrap
        within_batches = outcome.within(self.samples.studies)
        return super().tables() | {
            "time_name": outcome.time_name,
            "only_ranks": fitted_of(self.model).link.is_flat,
            "risk_groups": risk_group_table(within_batches, repeats, bootstrap),
            "calibration": survival_calibration(outcome, repeats, bootstrap),
        }
