"""A marginal for features that are mostly zero, which no Gaussian fits."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hdlss._utils.arrays import Floats, Indices, Mask

_LEAST_ZEROS = 0.5
# Values on each side of a second cut.
_LEAST_IN_LEVEL = 5


@dataclass(frozen=True)
class ZeroLevels:
    """Makes levels of some columns: zero and, given enough others, low and high."""

    columns: Indices
    cuts: Floats  # [cut, column] in prepared units; infinity where there is none

    @classmethod
    def fit(cls, raw: Floats, prepared: Floats, allowed: Mask) -> "ZeroLevels":
        n_seen = np.count_nonzero(~np.isnan(raw), axis=0)
        is_heavy = np.count_nonzero(raw == 0, axis=0) > _LEAST_ZEROS * n_seen
        columns = np.flatnonzero(allowed & is_heavy & ~(raw < 0).any(axis=0))
        X = prepared[:, columns]
        # A new sample's zero may differ from these in its last digit.
        zero = np.fmin.reduce(X) + 1e-9
        others = np.sort(np.where(raw[:, columns] > 0, X, np.nan), axis=0)
        n_others = np.count_nonzero(~np.isnan(others), axis=0)
        middle = others[(n_others - 1) // 2, np.arange(len(columns))] + 1e-9
        n_high = np.count_nonzero(middle < X, axis=0)
        return cls(
            columns,
            np.array([zero, np.where(n_high >= _LEAST_IN_LEVEL, middle, np.inf)]),
        )

    def counted_in(self, n_levels: NDArray[np.int32]) -> NDArray[np.int32]:
        n_levels = n_levels.copy()
        n_levels[self.columns] = 1 + np.isfinite(self.cuts).sum(axis=0)
        return n_levels

    def code(self, prepared: Floats) -> Floats:
        """In place."""
        X = prepared[:, self.columns]
        levels = (self.cuts[:, None] < X).sum(axis=0)
        prepared[:, self.columns] = np.where(np.isnan(X), np.nan, levels)
        return prepared
