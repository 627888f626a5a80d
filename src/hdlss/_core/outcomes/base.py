"""What preparation, folds, the ridge and evaluation may ask of any outcome."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from hdlss._utils.arrays import Floats, Indices


class Link(Protocol):
    """A fitted map from a rule's scores to an answer."""

    def answer(self, scores: Floats) -> Floats:
        """Log probabilities or numbers, from scores as [sample, target]."""

    def tempered(self, scores: Floats, trust: Floats) -> Floats:
        """Shrink each row's scores by its factor, toward those that say nothing."""


@dataclass(frozen=True)
class Answers:
    """One repeat's held-out answers, and the fold that gave each.

    ``predicted`` has class numbers, or the numbers themselves. ``scores`` has a
    classifier's probabilities, else its decision values, else NaN.
    """

    predicted: NDArray[Any]
    scores: Floats
    folds: Indices
    has_probabilities: bool


@dataclass(frozen=True)
class Metric:
    """A measure of held-out answers, and the best that guessing could expect.

    ``score`` takes weights as [draw, sample], and gives a value for each draw. The
    ``scale`` decides the form of its interval.
    """

    title: str
    score: Callable[[Floats, Any, Answers], Floats]
    chance: Callable[[Any], float]
    scale: Literal["share", "balanced share", "correlation", "loss", "explained"]


class Outcome(ABC):
    """The outcome of each sample. Its ``metrics`` run from the headline to a loss."""

    metrics: ClassVar[dict[str, Metric]]

    @abstractmethod
    def values(self) -> NDArray[Any]:
        """The outcome as an estimator's ``fit`` takes it."""

    @abstractmethod
    def encode(self, predicted: NDArray[Any]) -> NDArray[Any]:
        """Turn an estimator's predictions into what the metrics read."""

    @abstractmethod
    def decode(self, predicted: NDArray[Any]) -> NDArray[Any]:
        """Undo ``encode``."""

    @abstractmethod
    def strata(self) -> Indices:
        """Number the samples that are alike in outcome. Folds share these out."""

    @abstractmethod
    def stratum_names(self) -> list[str]:
        """Each stratum, as a message would call it."""

    @abstractmethod
    def targets(self) -> tuple[Floats, Floats]:
        """What to regress on the features, and the rows' weights, which average one.

        The columns have a weighted mean of zero and, if there are several, sum to zero.
        """

    @abstractmethod
    def take(self, rows: NDArray[Any]) -> Self:
        """The outcome of these rows, with the same strata."""

    @abstractmethod
    def fit_link(self, held_out: Floats | None, n_units: int) -> Link:
        """Fit the link to held-out scores, of ``n_units`` independent subjects."""

    def permuted(self, order: Indices) -> Self:
        """Give each row the outcome of the row that ``order`` names."""
        return self.take(order)

    def regressors(self) -> Floats:
        """The targets, without the last if the others imply it."""
        targets = self.targets()[0]
        return targets[:, : max(targets.shape[1] - 1, 1)]

    def weighted_headlines(self, weights: Floats, predicted: NDArray[Any]) -> Floats:
        """The first metric as [repeat, draw], of predictions as [repeat, sample]."""
        metric, none = next(iter(self.metrics.values())), np.empty(0)
        repeats = [Answers(row, none, self.strata(), False) for row in predicted]
        return np.array([metric.score(weights, self, own) for own in repeats])

    def headline(self, predicted: NDArray[Any]) -> float:
        """The first metric's mean over the repeats."""
        alike = np.ones((1, predicted.shape[1]))
        return float(self.weighted_headlines(alike, predicted).mean())
