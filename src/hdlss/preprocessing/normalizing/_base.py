"""What every kind's normaliser answers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hdlss._utils.arrays import Floats, Indices, Mask, groups_of, largest, take_features
from hdlss._utils.chunks import empty_as, map_rows

TINY = 1e-12


@dataclass(frozen=True)
class Normalizer(ABC):
    """Sizes each sample against the training profile, on the features that it has.

    Every array has an entry for each feature. Those that did not vary become zero.
    Only the ``used`` ones have a say in a sample's size. ``precision`` is how much each
    can tell of that size, and ``profile`` is the typical sample. ``is_part`` says that
    these are only some of the features that were measured in training.
    """

    varying: Mask
    used: Mask
    precision: Floats
    profile: Floats
    is_part: bool

    @abstractmethod
    def _normalized(self, X: Floats) -> Floats:
        """A new array."""

    @abstractmethod
    def describe(self) -> str:
        """What it does to a sample, as a sentence."""

    def typical_sample(self) -> Floats:
        """The profile, in the units of the raw values."""
        return np.exp(self.profile)

    def undo(self, normalized: Floats) -> Floats:
        """The raw values that a sample of the typical size would have."""
        return normalized

    def apply(self, X: Floats, studies: Indices | None = None) -> Floats:
        """Normalise each row. A feature that a whole study lacks was not measured."""
        if studies is not None and np.isnan(X.sum()):
            normalized = empty_as(X)
            for rows in groups_of(studies):
                is_measured = ~np.isnan(X[rows]).all(axis=0)
                narrowed = replace(self, used=self.used & is_measured)
                normalized[rows] = narrowed.apply(X[rows])
            return normalized

        def of_rows(rows: Floats) -> Floats:
            values = self._normalized(rows)
            if not self.varying.all():
                values *= self.varying.astype(np.float64)
            return values

        return map_rows(of_rows, X)

    def references(self, count: int) -> Indices:
        """Up to so many used features, from the best for sizing a panel down."""
        columns = np.flatnonzero(self.used)
        return columns[largest(self.precision[columns], count)]

    def subset(self, columns: Indices) -> Self:
        """The same for a table of these columns, which alone then size a sample."""
        part = take_features(self, columns)
        is_part = self.is_part or np.count_nonzero(part.varying) < np.count_nonzero(
            self.varying
        )
        return replace(part, is_part=bool(is_part))

    def without(self, is_dropped: Mask) -> Self:
        """The same, with nothing known of these features, which become zero."""
        blanked = {
            name: np.where(is_dropped, np.zeros_like(value), value)
            for name, value in vars(self).items()
            if isinstance(value, np.ndarray)
        }
        return replace(self, **blanked)  # type: ignore[arg-type]

    def for_panel(self) -> Self:
        """Adjust a subset that is to be measured without the other features."""
        return self


def weighted_sums(X: Floats, weights: Floats, profile: Floats) -> tuple[Floats, Floats]:
    """Each row's weighted sum, and the profile's over the values that the row has."""
    found = X @ weights
    expected = np.full(len(X), profile @ weights)
    incomplete = np.isnan(found)
    if incomplete.any():
        is_missing = np.isnan(X[incomplete])
        found[incomplete] = np.where(is_missing, 0.0, X[incomplete]) @ weights
        expected[incomplete] = ~is_missing @ (profile * weights)
    return found, expected
