"""Recognises a training sample again, from a sketch of its values."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from hdlss._utils.arrays import Floats, Indices, Mask
from hdlss._utils.threads import split_range
from hdlss.preprocessing._squash import Squash, fit_squash

# Among fewer columns strangers look alike by chance; more would only cost time.
_LEAST_COLUMNS, _MOST_COLUMNS = 10, 400
# They give an angle to about 3% of a half turn.
_N_BITS = 256
# A match is nearer than this share of the way to the nearest other training sample.
_REACH = 0.45


@dataclass(frozen=True)
class Fingerprints:
    """For each sample, the signs of random projections of some of its raw values.

    The share of signs that two samples differ in is their angle over pi (Charikar
    2002), so rounding, or a few missing features, changes few.
    """

    columns: Indices
    squash: Squash
    bits: NDArray[np.uint8]

    def recognise(self, values: Floats) -> Mask:
        known = 2 * np.unpackbits(self.bits, axis=1).astype(np.float32) - 1
        known = np.unique(known, axis=0)
        scaled = self.squash.apply(values[:, self.columns])
        signs = 2 * _signs(scaled).astype(np.float32) - 1
        found = np.zeros(len(signs), dtype=bool)
        for part in split_range(len(signs), 512):
            agreement = signs[part] @ known.T
            others = np.sort(known[agreement.argmax(axis=1)] @ known.T, axis=1)
            # With few features a neighbour may be far by luck, so it must be closer.
            reach = _REACH * min(len(self.columns) / 40, 1)
            limit = reach * (_N_BITS - others[:, -min(2, len(known))])
            found[part] = _N_BITS - agreement.max(axis=1) < limit
        return found & (np.count_nonzero(np.nan_to_num(scaled), axis=1) > 1)


def fit_fingerprints(values: Floats, columns: Indices) -> Fingerprints | None:
    """None if the columns are too few."""
    if len(columns) < _LEAST_COLUMNS:
        return None
    columns = np.sort(columns)[:: math.ceil(len(columns) / _MOST_COLUMNS)]
    squash, scaled = fit_squash(values[:, columns], may_be_constant=True)
    return Fingerprints(columns, squash, np.packbits(_signs(scaled), axis=1))


def _signs(scaled: Floats) -> Mask:
    seen = ~np.isnan(scaled)
    # Samples of one depth would otherwise look alike.
    level = np.nansum(scaled, axis=1) / np.maximum(seen.sum(axis=1), 1)
    return np.where(seen, scaled - level[:, None], 0) @ _planes()[: scaled.shape[1]] > 0


@lru_cache
def _planes() -> Floats:
    # Saved models rely on these, and NumPy has frozen this generator's stream.
    return np.random.RandomState(0).standard_normal((_MOST_COLUMNS, _N_BITS))
