"""Recognises a training sample by a sketch, and the whole table by a digest."""

import hashlib
import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hdlss._core.assay import Assay
from hdlss._core.samples import Samples
from hdlss._soundness.recurring import are_namesakes, strangers_for
from hdlss._utils.arrays import Floats, Indices, Mask
from hdlss._utils.text import label_key
from hdlss._utils.threads import split_range
from hdlss.preprocessing._squash import Squash, fit_squash
from hdlss.preprocessing.normalizing._base import Normalizer

# Among fewer columns strangers look alike by chance; more would only cost time.
_LEAST_COLUMNS = 10
_MOST_COLUMNS = 400
# Of counts, the most abundant third is taken, but no fewer than this.
_LEAST_ABUNDANT = 100
# They give an angle to about 3% of a half turn.
_N_BITS = 256
# A match is nearer than this share of the way to the nearest other training sample.
_REACH = 0.45
# No other table shares this many columns by chance.
_MOST_DIGESTED = 16


@dataclass(frozen=True)
class Fingerprints:
    """For each sample, the signs of random projections of some of its values.

    The share of signs that two samples differ in is their angle over pi (Charikar
    2002), so rounding, or a few missing features, changes few. The values are first
    normalised, from these columns alone. Each sample has its stratum and the number of
    its subject, of which ``names`` are the declared ones.
    """

    columns: Indices
    normalizer: Normalizer | None
    squash: Squash
    bits: NDArray[np.uint8]
    strata: Indices | None
    subjects: Indices
    names: list[str]

    def _signs_of(self, values: Floats) -> tuple[Floats, Floats, Mask]:
        """These rows' signs and the stored ones, and the rows that have values."""
        scaled = self.squash.apply(
            _normalized(values[:, self.columns], self.normalizer)
        )
        new = _signs(scaled)
        known = np.unpackbits(self.bits, axis=1)
        has_values = np.count_nonzero(np.nan_to_num(scaled), axis=1) > 1
        return 2.0 * new - 1, 2.0 * known - 1, has_values

    def recognise(self, values: Floats) -> Mask:
        """Mark the rows far nearer to a training sample than another subject is."""
        signs, known, has_values = self._signs_of(values)
        is_known = np.zeros(len(signs), dtype=bool)
        # With few features a neighbour may be far by luck, so it must be closer.
        reach = _REACH * min(len(self.columns) / 40, 1)
        for part in split_range(len(signs), 512):
            agreement = signs[part] @ known.T
            nearest = agreement.argmax(axis=1)
            others = known[nearest] @ known.T
            others[
                (self.subjects[nearest, None] == self.subjects) | (others == _N_BITS)
            ] = 0
            limit = reach * (_N_BITS - others.max(axis=1))
            is_known[part] = _N_BITS - agreement.max(axis=1) < limit
        return is_known & has_values

    def same_subjects(self, values: Floats, names: list[str], strata: Indices) -> Mask:
        """Mark the rows whose subject was in training, and is no mere namesake."""
        subjects = pd.Index(self.names).get_indexer(pd.Index(names))
        rows = np.flatnonzero((subjects >= 0) & ~pd.Index(names).duplicated())
        if len(rows) and self.strata is not None:
            signs, known, _ = self._signs_of(values[rows])
            earlier = np.unique(self.subjects, return_index=True)[1][subjects[rows]]
            agreement = (signs * known[earlier]).sum(axis=1)
            other = (signs * known[strangers_for(earlier, self.strata)]).sum(axis=2)
            if are_namesakes(
                strata[rows], self.strata[earlier], agreement, other.ravel()
            ):
                subjects[:] = -1
        return subjects >= 0


def fit_fingerprints(
    values: Floats, columns: Indices, main: Assay, samples: Samples
) -> Fingerprints | None:
    """None if the columns are too few."""
    if main.normalizer is not None:
        columns = columns[np.isin(columns, main.columns, kind="table")]
    if len(columns) < _LEAST_COLUMNS:
        return None
    if (
        main.normalization.kind in ("counts", "proportions")
        and main.normalizer is not None
    ):
        # The most abundant features look alike at any depth.
        levels = main.normalizer.profile[np.searchsorted(main.columns, columns)]
        columns = columns[
            np.argsort(-levels, kind="stable")[
                : max(min(len(columns) // 3, _MOST_COLUMNS), _LEAST_ABUNDANT)
            ]
        ]
    columns = np.sort(columns)[:: math.ceil(len(columns) / _MOST_COLUMNS)]
    places = np.searchsorted(main.columns, columns)
    normalizer = main.normalizer and main.normalizer.subset(places)
    normalized = _normalized(values[:, columns], normalizer)
    squash, scaled = fit_squash(normalized, may_be_constant=True)
    return Fingerprints(
        columns,
        normalizer,
        squash,
        np.packbits(_signs(scaled), axis=1),
        samples.strata,
        np.arange(len(values)) if samples.groups is None else samples.groups,
        subject_keys(samples.group_names) if samples.are_named else [],
    )


@dataclass(frozen=True)
class TableDigest:
    """The SHA-256 digest of some ``columns`` of the training table, in any row order.

    It tells nothing of one sample to someone who lacks the others, so it can be shared.
    """

    columns: Indices
    digest: str

    def describes(self, values: Floats) -> bool:
        return _digest(values[:, self.columns]) == self.digest


def digest_table(values: Floats, choices: list[Indices]) -> TableDigest | None:
    """Digest the first of these sets of columns in which most rows differ."""
    for columns in choices:
        columns = np.sort(columns)[:: max(len(columns) // _MOST_DIGESTED, 1)]
        chosen = values[:, columns]
        if len(columns) and 2 * len(set(map(bytes, _rounded(chosen)))) > len(chosen):
            return TableDigest(columns, _digest(chosen))
    return None


def _rounded(values: Floats) -> NDArray[np.float32]:
    """In single precision, which survives a text file; 0 and NaN have one spelling."""
    largest = float(np.finfo(np.float32).max)
    known = np.clip(np.nan_to_num(values, nan=largest), -largest, largest)
    return np.ascontiguousarray(known + 0.0, dtype="<f4")


def _digest(values: Floats) -> str:
    return hashlib.sha256(b"".join(sorted(map(bytes, _rounded(values))))).hexdigest()


def subject_keys(names: list[Any]) -> list[str]:
    """Names as they match between two studies; none, if that would merge some."""
    keys = [label_key(str(name)) for name in names]
    return keys if len(set(keys)) == len(keys) else []


def _normalized(values: Floats, normalizer: Normalizer | None) -> Floats:
    return values if normalizer is None else normalizer.apply(values)


def _signs(scaled: Floats) -> Mask:
    seen = ~np.isnan(scaled)
    # Samples of one depth would otherwise look alike.
    level = np.nansum(scaled, axis=1) / np.maximum(seen.sum(axis=1), 1)
    return np.where(seen, scaled - level[:, None], 0) @ _planes()[: scaled.shape[1]] > 0


@lru_cache
def _planes() -> Floats:
    # Saved models rely on these, and NumPy has frozen this generator's stream.
    return np.random.RandomState(0).standard_normal((_MOST_COLUMNS, _N_BITS))
