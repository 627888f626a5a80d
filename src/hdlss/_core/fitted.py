"""A fitted preparation, rule and link, which admit new samples and answer for them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hdlss._core.admission import LEAST_COVERAGE, Admitted, Weighing, admit
from hdlss._core.expectation import Expectation
from hdlss._core.impossible import check_values
from hdlss._core.outcomes.base import Link
from hdlss._core.preparation import Preparation
from hdlss._core.rule import Rule
from hdlss._core.training import Training
from hdlss._utils.above_limit import cells_above_limit
from hdlss._utils.arrays import Floats, Indices
from hdlss._utils.threads import SERIAL, Workers
from hdlss.preprocessing.normalizing._faults import sample_names

FittedRule = TypeVar("FittedRule", bound=Rule)


@dataclass(frozen=True)
class Fit(Generic[FittedRule]):
    """A rule, the training set as it expects it, and its inner folds' scores.

    ``references`` are the rule's columns that are there to size a sample. The scores
    are [version, sample, target]. A method that can keep a given number of features
    gives its ``panels`` for any sizes, from the work that it has already done.
    """

    rule: FittedRule
    training: Training
    references: Indices
    held_out: Floats | None = None
    panels: "Callable[[Sequence[int]], list[Fit[FittedRule]]] | None" = None

    def predictions(self, scores: Floats) -> Floats:
        """What the outcome's headline metric reads, from new samples' scores."""
        samples = self.training.samples
        held_out = None if self.held_out is None else self.held_out[-1]
        return samples.outcome.predictions(scores, held_out, samples.groups)


@dataclass(frozen=True)
class Fitted:
    """All that a prediction needs. ``names`` label the columns."""

    preparation: Preparation
    expectation: Expectation
    rule: Any
    link: Any
    names: NDArray[Any]

    def within(self, sets: Indices | None) -> "Fitted":
        """For one batch of samples, which are in these matched sets."""
        return replace(self, preparation=self.preparation.within(sets))

    def admit(
        self, X: ArrayLike, values: Floats, least_coverage: float = LEAST_COVERAGE
    ) -> Admitted:
        """Check and prepare the new samples of X, whose numbers are ``values``.

        A sample with less than this share of the rule's weight gets no call.
        """
        ids = sample_names(X, len(values))
        checked = check_values(
            self.preparation, self.expectation, values, ids, cells_above_limit(X)
        )
        temperature = getattr(self.link, "temperature", 1.0)
        weighing = Weighing(self.rule, temperature, least_coverage, self.names)
        return admit(self.preparation, self.expectation, checked, X, weighing)

    def scores(self, batch: Admitted, workers: Workers | None = None) -> Floats:
        """The rule's scores as [sample, target], as far as they can be trusted."""
        scores = self.rule.scores(batch.rows, workers or SERIAL)
        link: Link = self.link
        return link.tempered(scores, batch.trust)

    def answer(self, batch: Admitted, workers: Workers | None = None) -> Floats:
        """Log probabilities as [sample, class]; or each sample's value or risk."""
        link: Link = self.link
        return link.answer(self.scores(batch, workers))

    @property
    def support(self) -> NDArray[np.bool_]:
        """The columns that the rule reads."""
        support = np.zeros(self.preparation.n_features, dtype=bool)
        support[self.rule.columns] = True
        return support
