"""Removes from one sample the ways in which the training studies differed."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hdlss._utils.arrays import Floats, Indices

_FEATURES_PER_DIRECTION = 10
_MOST_DIRECTIONS = 10
_LEAST_FOR_PLATFORMS = 50


@dataclass(frozen=True)
class StudyFilter:
    """A sample is ``centre + a @ directions``, plus noise of deviation ``1 / weights``.

    Under a standard normal prior on a, the posterior mean of that offset is subtracted.
    With thousands of features, one sample is enough to find it.
    """

    centre: Floats
    weights: Floats
    directions: Floats  # [direction, feature]

    @classmethod
    def fit(cls, locations: Floats, deviation: Floats) -> Self:
        """From each study's location, which is NaN where it lacks a feature."""
        centre = mean_of_known(locations)
        known = ~np.isnan(centre) & (deviation > 0)
        centre = np.nan_to_num(centre)
        weights = np.divide(1, deviation, out=np.zeros(len(centre)), where=known)
        room = min(known.sum() // _FEATURES_PER_DIRECTION, _MOST_DIRECTIONS)
        directions = []
        if known.sum() >= _LEAST_FOR_PLATFORMS:
            # A new platform may have another zero, or give ratios and not levels.
            level = np.median(np.abs(centre[known]) + deviation[known])
            directions = [level * known, centre * known]
        offsets = np.nan_to_num(locations - centre) * known
        mixes = np.linalg.svd(offsets * weights, full_matrices=False)[0].T
        n_mixes = min(len(offsets) - 1, room - len(directions))
        directions += list(mixes[:n_mixes] @ offsets)
        return cls(centre, weights, np.reshape(directions, (-1, len(centre))))

    def apply(self, Z: Floats) -> Floats:
        read = np.flatnonzero(self.weights)
        basis = self.directions[:, read] * self.weights[read]
        rows = (Z[:, read] - self.centre[read]) * self.weights[read]
        seen = ~np.isnan(rows)
        grams = np.empty((len(Z), len(basis), len(basis)))
        for at, direction in enumerate(basis):
            grams[:, at] = seen @ (basis * direction).T
        # The first two directions may be all but parallel.
        grams += np.eye(len(basis)) * (1 + 1e-10 * grams)
        products = np.where(seen, rows, 0.0) @ basis.T
        return Z - np.linalg.solve(grams, products[..., None])[..., 0] @ self.directions

    def placed(self, columns: Indices, n_features: int) -> "StudyFilter":
        """For a wider table, in which it reads and changes only these columns."""
        wide = np.zeros((2 + len(self.directions), n_features))
        wide[:, columns] = np.vstack([self.centre, self.weights, self.directions])
        return StudyFilter(wide[0], wide[1], wide[2:])


def mean_of_known(rows: Floats) -> Floats:
    """Of each column; NaN where it has no value."""
    count = (~np.isnan(rows)).sum(axis=0)
    return np.nansum(rows, axis=0) / np.where(count, count, np.nan)
