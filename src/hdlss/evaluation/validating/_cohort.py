"""What the validation of any outcome has."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from hdlss._core.admission import Admitted
from hdlss._core.marginals import Marginals
from hdlss._core.outcomes.base import Answers, Outcome
from hdlss._core.outcomes.kinds import OUTCOMES
from hdlss._core.samples import Samples
from hdlss._core.state import (
    answers_without_features,
    fitted_of,
    marginals_of,
    outcome_of,
)
from hdlss._utils.arrays import Floats
from hdlss._utils.findings import Finding
from hdlss._utils.text import agreeing, listed
from hdlss.evaluation._design import Design, one_test
from hdlss.evaluation.measuring._intervals import for_subjects
from hdlss.evaluation.measuring._uncertainty import ENDS, Bootstrap

Truth = TypeVar("Truth", bound=Outcome)


@dataclass(frozen=True)
class Cohort(ABC, Generic[Truth]):
    """The rows that are scored, their outcome, and their subjects and batches."""

    model: Any
    batch: Admitted
    outcome: Truth
    samples: Samples
    weights: "pd.Series[float]"
    confidence: float
    positive: object
    covariates: pd.DataFrame

    # Whether it can be adjusted for covariates that the model does not have.
    takes_covariates: ClassVar[bool] = False

    @classmethod
    def read(
        cls, model: Any, y: ArrayLike, X: Any, overruled: frozenset[str]
    ) -> Outcome:
        """Read y as the outcome that the model predicts."""
        return OUTCOMES[outcome_of(model)].read(y, X, overruled)

    @abstractmethod
    def tables(self) -> dict[str, Any]:
        """The fields of a ``Validation`` that depend on the kind of outcome."""

    @abstractmethod
    def ranking(self, answers: Floats) -> Answers:
        """A link's answers, as the metric of the ranking reads them."""

    def findings(self) -> list[Finding]:
        """What this cohort cannot show."""
        blank = self.covariates.columns[self.covariates.isna().all()].tolist()
        if not blank:
            return self.outcome.absent()
        text = (
            f"The cohort has no value of the {agreeing(len(blank), 'covariate')} "
            f"{listed(blank)}. Where the model needs one, it takes a typical value, so "
            "the figures are those of a model that lacks it. No table is adjusted for "
            "it."
        )
        return [*self.outcome.absent(), Finding("absent-covariate", text)]

    def of_covariates(self, answers: Answers) -> dict[str, Any]:
        """The fields that keep the answers of the covariates alone."""
        return {}

    @cached_property
    def design(self) -> Design:
        samples = self.samples
        return one_test(self.outcome, samples.groups, samples.studies, samples.matched)

    @cached_property
    def bootstrap(self) -> Bootstrap:
        folds = np.zeros((1, len(self.batch.rows)), np.intp)
        return Bootstrap(self.design, folds, self.confidence)

    @property
    def level(self) -> float:
        """The confidence that, taken over rows, gives the wanted one over subjects."""
        rows_a_subject = len(self.batch.rows) / self.samples.n_units
        return for_subjects(self.confidence, rows_a_subject)

    def markers(self) -> tuple[Marginals, pd.DataFrame]:
        """The leading markers' effects in training; and their names and weights."""
        marginals = marginals_of(self.model)
        weights = self.weights.iloc[marginals.columns]
        table = {"feature": weights.index, "weight": weights.to_numpy()}
        return marginals, pd.DataFrame(table)

    def against_covariates(self) -> dict[str, Any]:
        """The fields that set the model's ranking beside its covariates' alone."""
        answers = answers_without_features(self.model, self.batch)
        if answers is None:
            return {}
        metric = self.outcome.words.ranking
        with_features = self.ranking(fitted_of(self.model).answer(self.batch))
        without = self.ranking(answers)
        whole = self.bootstrap.metric_draws(metric, [with_features])
        part = self.bootstrap.metric_draws(metric, [without])
        if np.isnan(whole[0, 0]):  # The cohort lacks a class.
            return {}
        row = *self.bootstrap.difference(whole, part), whole[0, 0], part[0, 0]
        columns = [*ENDS, "pvalue", "with_features", "covariates_alone"]
        table = pd.DataFrame([row], pd.Index([metric], name="metric"), columns)
        return self.of_covariates(without) | {"added_value": table}


def with_effects(table: pd.DataFrame, effects: pd.DataFrame) -> pd.DataFrame:
    kept = ((effects["effect"] > 0) == (table["direction"] == "up")).astype("boolean")
    is_unknown = effects["effect"].isna() | table["direction"].isna()
    return table.join(effects).assign(kept=kept.mask(is_unknown))
