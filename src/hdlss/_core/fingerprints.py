"""Recognises a training sample by a sketch, and the whole table by a digest."""

import hashlib
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hdlss._core.assay import Assay
from hdlss._core.samples import Samples
from hdlss._soundness.recurring import are_namesakes, strangers_for
from hdlss._soundness.subjects import LEAST_SUBJECTS
from hdlss._utils.arrays import Floats, Indices, Mask
from hdlss._utils.scales import LARGEST_LOG
from hdlss._utils.text import label_key
from hdlss._utils.threads import split_range
from hdlss.preprocessing._squash import Squash, fit_squash
from hdlss.preprocessing.normalizing._base import Normalizer
from hdlss.preprocessing.normalizing._intensities import IntensityNormalizer

# Among fewer columns strangers look alike by chance; more would only cost time.
_LEAST_COLUMNS = 10
_MOST_COLUMNS = 400
# Strangers in whom a short panel detects only one or two features normalise alike.
_LEAST_DETECTED = 3
# Of counts, the most abundant third is taken, but no fewer than this.
_LEAST_ABUNDANT = 100
# They give an angle to about 3% of a half turn.
_N_BITS = 256
# A match is nearer than this share of the way to the nearest other training sample.
_REACH = 0.45
# With columns missing, it leads each other subject by this many standard errors.
_LEAST_LEAD = 3.0
# In an unaltered table, all matches but a few replicates are plain ones.
_LEAST_PLAIN = 0.9
# Of the logarithms in common use.
_BASES = 2.0, math.e, 10.0
# Fewer rows give a column's mean to no better than a third of its standard deviation.
_LEAST_SELF_SCALED = 8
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

    def recognise(self, values: Floats) -> Mask:
        """Mark the rows that were in training, as they were or in another form.

        A table that lacks columns or is on another scale hides some of those rows. So
        if most of such a table is recognised, all of it is marked. A row with hardly
        a detected feature counts only if most of the others are recognised.
        """
        chosen = values[:, self.columns]
        is_plain, is_known = self._matches(self._scaled(chosen))
        for scaled in self._other_forms(chosen):
            is_known |= self._matches(scaled)[1]
        is_distinctive = (np.abs(chosen) > 0).sum(axis=1) >= _LEAST_DETECTED
        if 2 * (is_known & is_distinctive).sum() <= is_distinctive.sum():
            is_plain &= is_distinctive
            is_known &= is_distinctive
        is_altered = is_plain.sum() < _LEAST_PLAIN * is_known.sum()
        return is_known | (is_altered and 2 * is_known.sum() > len(values))

    def _other_forms(self, chosen: Floats) -> Iterator[Floats]:
        """The scaled values, had they been logged or adjusted since the training."""
        is_small = not (np.abs(chosen) > LARGEST_LOG).any()
        if is_small and isinstance(self.normalizer, IntensityNormalizer):
            # Only its own normaliser puts the undetected values where they were.
            for base in _BASES:
                yield self._scaled(base**chosen)
        if len(chosen) >= _LEAST_SELF_SCALED:
            yield _scaled_by_itself(chosen)

    def _scaled(self, chosen: Floats) -> Floats:
        """Scale as in training. A column that no row has stays missing."""
        scaled = self.squash.apply(_normalized(chosen, self.normalizer))
        return np.where(np.isnan(chosen).all(axis=0), np.nan, scaled)

    def _known_signs(self) -> Floats:
        return 2.0 * np.unpackbits(self.bits, axis=1) - 1

    def _matches(self, scaled: Floats) -> tuple[Mask, Mask]:
        """Mark the rows far nearer to a training sample than another subject is.

        With only a share f of the columns, every cosine shrinks by sqrt(f). So does
        that of the limit. As the angles are then alike, a match that needs this wider
        limit must also be clearly nearer than the next subject. The first mask has the
        matches within the plain limit, and the second has all.
        """
        signs = 2.0 * _signs(scaled) - 1
        known = self._known_signs()
        shrinkage = np.sqrt(1 - np.isnan(scaled).all(axis=0).mean())
        # With few features a neighbour may be far by luck, so it must be closer.
        reach = _REACH * min(len(self.columns) / 40, 1)
        is_plain = np.zeros(len(signs), dtype=bool)
        is_near = np.zeros(len(signs), dtype=bool)
        for part in split_range(len(signs), 512):
            angles = _angles(signs[part], known)
            nearest = angles.argmin(axis=1)
            angle = angles.min(axis=1)
            apart = _angles(known[nearest], known)
            is_same = (self.subjects[nearest, None] == self.subjects) | (apart == 0)
            apart[is_same] = np.pi / 2
            limit = reach * apart.min(axis=1)
            wider_limit = np.arccos(shrinkage * np.cos(limit))
            # Were two samples equally near, each sign that parts them is a coin's toss.
            errors = np.sqrt(apart * np.pi / _N_BITS)
            leads = np.where(is_same, np.inf, (angles - angle[:, None]) / errors)
            is_clear = leads.min(axis=1) > _LEAST_LEAD
            is_plain[part] = angle < limit
            is_near[part] = is_plain[part] | ((angle < wider_limit) & is_clear)
        has_values = np.count_nonzero(np.nan_to_num(scaled), axis=1) > 1
        return is_plain & has_values, is_near & has_values

    def has_names(self, names: list[str]) -> Mask:
        """Mark the rows whose subject's name was also given in training."""
        return pd.Index(names).isin(self.names)

    def are_namesakes(self, values: Floats, names: list[str], strata: Indices) -> bool:
        """Whether the subjects with a name from training are other people.

        Two studies that number their own subjects share many names. A few are too few
        to test, and so are taken to be the same people.
        """
        subjects = pd.Index(self.names).get_indexer(pd.Index(names))
        is_first = ~pd.Index(names).duplicated()
        rows = np.flatnonzero((subjects >= 0) & is_first)
        if self.strata is None or len(rows) < min(LEAST_SUBJECTS, is_first.sum()):
            return False
        signs = 2.0 * _signs(self._scaled(values[:, self.columns])[rows]) - 1
        known = self._known_signs()
        earlier = np.unique(self.subjects, return_index=True)[1][subjects[rows]]
        agreement = (signs * known[earlier]).sum(axis=1)
        other = (signs * known[strangers_for(earlier, self.strata)]).sum(axis=2)
        return are_namesakes(
            strata[rows], self.strata[earlier], agreement, other.ravel()
        )


def _angles(signs: Floats, others: Floats) -> Floats:
    """The angle between each pair of rows, from their signs as 1 and -1."""
    return np.pi / 2 * (1 - signs @ others.T / _N_BITS)


def _scaled_by_itself(values: Floats) -> Floats:
    """Standardise a cohort's columns by its own rows; amounts on a log scale.

    Logs, z-scores or a shift of each feature leave the result much the same.
    """
    is_amount = not (values < 0).any() and (values > LARGEST_LOG).any()
    if is_amount:
        values = np.log1p(values)
    if not (values < 0).any():
        values = _centred(values)
    return fit_squash(values, may_be_constant=True)[1]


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
    # Samples of one depth would otherwise look alike.
    return np.nan_to_num(_centred(scaled)) @ _planes()[: scaled.shape[1]] > 0


def _centred(values: Floats) -> Floats:
    """Each row less the mean of its known values."""
    n_known = np.maximum((~np.isnan(values)).sum(axis=1, keepdims=True), 1)
    return values - np.nansum(values, axis=1, keepdims=True) / n_known


@lru_cache
def _planes() -> Floats:
    # Saved models rely on these, and NumPy has frozen this generator's stream.
    return np.random.RandomState(0).standard_normal((_MOST_COLUMNS, _N_BITS))
