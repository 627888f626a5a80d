"""What every kind's normaliser answers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from hdlss._utils.arrays import Floats, Indices, Mask, groups_of
from hdlss._utils.chunks import doubles, empty_as, row_chunks

TINY = 1e-12


@dataclass(frozen=True)
class Normalizer(ABC):
    """Sizes each sample against the training profile, on the features that it has.

    Every array has an entry for each feature. Those that did not vary become zero.
    Only the ``used`` ones have a say in a sample's size. ``precision`` is how much each
    can tell of that size, and ``profile`` is the typical sample.
    """

    varying: Mask
    used: Mask
    precision: Floats
    profile: Floats

    @abstractmethod
    def _normalized(self, X: Floats) -> Floats:
        """A new array."""

    @abstractmethod
    def describe(self) -> str:
        """What it does to a sample, as a sentence."""

    def apply(self, X: Floats) -> Floats:
        normalized, fixed = empty_as(X), np.flatnonzero(~self.varying)
        for rows in row_chunks(X):
            normalized[rows] = self._normalized(doubles(X[rows]))
        normalized[:, fixed] = 0 * X[:, fixed]
        return normalized

    def apply_by_study(self, X: Floats, studies: Indices | None) -> Floats:
        """A feature of which a study has no value is one that it did not measure."""
        if studies is None:
            return self.apply(X)
        normalized = np.empty(X.shape)
        for rows in groups_of(studies):
            normalized[rows] = self.without(
                np.asarray(np.isnan(X[rows]).all(axis=0))
            ).apply(X[rows])
        return normalized

    def references(self) -> Indices:
        """The used features, from the best for sizing a panel to the worst."""
        columns = np.flatnonzero(self.used)
        return columns[np.argsort(-self.precision[columns], kind="stable")]

    def without(self, unmeasured: Mask) -> Self:
        """For samples in which these features were not measured."""
        return replace(self, used=self.used & ~unmeasured)

    def narrowed(self, columns: Indices) -> Self:
        """One that sizes a sample from these columns alone."""
        outside = np.ones(len(self.used), dtype=bool)
        outside[columns] = False
        return self.without(outside)

    def take(self, columns: Indices) -> Self:
        """The same for a table of these columns, which must include the used ones."""
        arrays = {
            field.name: value[columns]
            for field in fields(self)
            if isinstance(value := getattr(self, field.name), np.ndarray)
        }
        return replace(self, **arrays)


def weighted_sums(X: Floats, weights: Floats, profile: Floats) -> tuple[Floats, Floats]:
    """Each row's weighted sum, and the profile's over the values that the row has."""
    found, expected = X @ weights, np.full(len(X), profile @ weights)
    if (gappy := np.isnan(found)).any():
        gaps = np.isnan(X[gappy])
        found[gappy] = np.where(gaps, 0.0, X[gappy]) @ weights
        expected[gappy] = ~gaps @ (profile * weights)
    return found, expected
