"""Finds the values of a new sample that training rules out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from hdlss._core.assay import Assay
from hdlss._core.expectation import Expectation
from hdlss._core.preparation import Preparation
from hdlss._utils.arrays import Floats, Indices, Mask, take_columns
from hdlss._utils.scales import LARGEST_LOG
from hdlss.preprocessing.normalizing._counts import CountNormalizer

# A sample this many times shallower than all in training is judged on the features in
# which it should have a few reads.
SHALLOWER, LEAST_READS = 4, 3
# Logs of raw values are smaller than those by far more than this, which takes a few
# features to tell.
SHRUNK, LEAST_COMPARED, MOST_COMPARED = 10, 3, 200


@dataclass(frozen=True)
class Checked:
    """New samples' values, the cells set aside and capped, and the unfit rows.

    ``sound`` has the raw ``values`` without those that a fault spoils.
    """

    values: Floats
    sound: Floats
    normalized: Floats
    set_aside: Indices  # [row and column, cell]
    capped: Indices
    is_other_scale: Mask
    is_empty: Mask
    is_shallow: Mask
    fault_messages: list[str]


def check_values(
    preparation: Preparation,
    expectation: Expectation,
    values: Floats,
    ids: Sequence[object],
) -> Checked:
    """Normalise raw values, with what cannot be as missing and extremes capped."""
    sound, faults = preparation.screen(values, ids)
    is_other_scale, is_empty, has_negatives, is_shallow = np.zeros(
        (4, len(values)), bool
    )
    for fault in faults:
        if fault.is_other_scale:
            is_other_scale |= fault.rows
        elif fault.is_empty:
            # With several assays, the sample only lacks this one.
            is_empty |= fault.rows & (not preparation.by_assay)
        else:
            has_negatives |= fault.rows
    set_aside = capped = np.empty((2, 0), dtype=np.intp)
    if has_negatives.any():
        set_aside = np.argwhere(np.isnan(sound) & (values < 0)).T
    is_empty |= _are_all_zero(preparation, expectation, sound)
    least_sizes = expectation.least_sizes
    for number, main in enumerate(preparation.mains):
        is_other_scale |= _are_logs_for_a_panel(main, sound)
        least_size = 0 if least_sizes is None else least_sizes[number]
        sound, has_few_reads = _with_enough_reads(main, least_size, sound)
        is_shallow |= has_few_reads

    normalized = preparation.normalize(sound)
    in_use = take_columns(normalized, expectation.columns)
    is_other_scale |= _are_shrunk(preparation, expectation, in_use)
    outside = _Outside.of(preparation, expectation, in_use)
    if len(outside.rows):
        is_other_scale |= outside.are_mostly_far(preparation, expectation, in_use)
        is_impossible = outside.is_impossible(preparation, expectation)
        # A model that stored no ranges has only guesses, and caps nothing by those.
        is_capped = ~is_impossible & (least_sizes is not None)
        mended = np.where(is_capped, outside.capped, outside.values)
        if np.may_share_memory(normalized, values):
            normalized = normalized.copy()
        cells = np.array([outside.rows, expectation.columns[outside.places]])
        normalized[tuple(cells)] = np.where(is_impossible, np.nan, mended)
        set_aside = np.hstack([set_aside, cells[:, is_impossible]])
        capped = cells[:, is_capped]
    return Checked(
        values,
        sound,
        normalized,
        set_aside,
        capped,
        is_other_scale,
        is_empty,
        is_shallow,
        [fault.message for fault in faults],
    )


@dataclass(frozen=True)
class _Outside:
    """The cells beyond their caps, by row and by place among the expected columns."""

    rows: Indices
    places: Indices
    values: Floats
    capped: Floats
    is_code: Mask

    @classmethod
    def of(
        cls, preparation: Preparation, expectation: Expectation, in_use: Floats
    ) -> Self:
        floor, ceiling = expectation.caps
        # No real covariate is negative where all in training were not; it is a code.
        is_amount = preparation.is_covariate[expectation.columns] & (
            expectation.low >= 0
        )
        floor = np.where(is_amount, np.maximum(floor, 0), floor)
        cells = np.flatnonzero((in_use < floor) | (in_use > ceiling))
        rows, places = np.divmod(cells, in_use.shape[1] or 1)
        values = in_use[rows, places]
        capped = np.clip(values, floor[places], ceiling[places])
        return cls(rows, places, values, capped, is_amount[places] & (values < 0))

    def is_impossible(self, preparation: Preparation, expectation: Expectation) -> Mask:
        """Normalised logs can reach any value; a fault has found what they cannot."""
        is_normalized = preparation.is_normalized[expectation.columns[self.places]]
        is_beyond = expectation.is_impossible(self.values, self.places)
        return (is_beyond & ~is_normalized) | self.is_code

    def are_mostly_far(
        self, preparation: Preparation, expectation: Expectation, in_use: Floats
    ) -> Mask:
        """Mark the samples in which most values of some assay are far out."""
        columns = expectation.columns
        is_far = expectation.is_far(self.values, self.places)
        is_far &= preparation.is_measured[columns[self.places]]
        are_far = np.zeros(len(in_use), dtype=bool)
        measured = np.flatnonzero(preparation.is_measured)
        for assay in preparation.by_assay.values() or [measured]:
            is_member = np.zeros(preparation.n_features, dtype=bool)
            is_member[assay] = True
            is_member = is_member[columns]
            far_rows = self.rows[is_far & is_member[self.places]]
            n_far = np.bincount(far_rows, minlength=len(in_use))
            several = np.flatnonzero(n_far > 1)
            n_seen = np.count_nonzero(~np.isnan(in_use[several]) & is_member, axis=1)
            are_far[several] |= 2 * n_far[several] > n_seen
        return are_far


def _are_all_zero(
    preparation: Preparation, expectation: Expectation, values: Floats
) -> Mask:
    """A failed sample may be written as zeros."""
    are_zero = np.zeros(len(values), dtype=bool)
    if not expectation.may_be_zero:
        columns = expectation.columns[preparation.is_measured[expectation.columns]]
        rows = np.flatnonzero(
            ~(np.abs(values[:, columns[:LEAST_COMPARED]]) > 0).any(axis=1)
        )
        own = values[np.ix_(rows, columns)]
        are_zero[rows] = (own == 0).any(axis=1) & ~(np.abs(own) > 0).any(axis=1)
    return are_zero


def _are_logs_for_a_panel(main: Assay, values: Floats) -> Mask:
    """A few features cannot show the evenness of logs, but show how small they are."""
    if main.normalization.kind not in ("counts", "intensities") or not (
        main.normalizer and main.normalizer.is_part and len(main.columns)
    ):
        return np.zeros(len(values), dtype=bool)
    own, typical = main.own(values), main.normalizer.typical_sample()
    highest = np.fmax.reduce(own, axis=1)
    is_small = SHALLOWER * np.nansum(own, axis=1) < (own > 0) @ typical
    # One or two faint values are common in sparse intensities.
    is_small &= (own > 0).sum(axis=1) >= min(LEAST_COMPARED, own.shape[1])
    return is_small & (highest > 1) & (highest <= LARGEST_LOG) & ~_are_whole(own)


def _are_whole(values: Floats) -> Mask:
    """Mark the rows that hold reads, of which some may have been split."""
    is_positive = values > 0
    return 2 * (is_positive & (values == np.floor(values))).sum(
        axis=1
    ) >= is_positive.sum(axis=1)


def _with_enough_reads(
    main: Assay, least_size: float, values: Floats
) -> tuple[Floats, Mask]:
    """Blank the counts that a far shallower sample cannot measure; mark its row."""
    is_shallow = np.zeros(len(values), dtype=bool)
    if (
        least_size
        and isinstance(main.normalizer, CountNormalizer)
        and len(main.columns)
    ):
        sizes = main.normalizer.sizes(main.own(values))
        is_shallow = SHALLOWER * sizes < least_size
        # Counts that were only scaled down have lost nothing.
        is_shallow[is_shallow] = _are_whole(main.own(values[is_shallow]))
        if is_shallow.any():
            is_faint = (
                np.outer(sizes[is_shallow], main.normalizer.profile) < LEAST_READS
            )
            values, cells = (
                values.copy(),
                np.ix_(np.flatnonzero(is_shallow), main.columns),
            )
            values[cells] = np.where(is_faint, np.nan, values[cells])
    return values, is_shallow


def _are_shrunk(
    preparation: Preparation, expectation: Expectation, own: Floats
) -> Mask:
    """Logs lie inside the range of raw values, but far under all that was usual."""
    columns, medians = (
        expectation.columns,
        preparation.squash.median[expectation.columns],
    )
    is_raw = preparation.is_measured[columns] & ~preparation.is_normalized[columns]
    places = np.flatnonzero(is_raw & (medians > LARGEST_LOG))
    if len(places := places[:: 1 + len(places) // MOST_COMPARED]) < LEAST_COMPARED:
        return np.zeros(len(own), dtype=bool)
    values = np.abs(own[:, places])
    is_small = (values > 0) & (values < medians[places] / SHRUNK)
    n_seen = (values > 0).sum(axis=1)
    has_fractions = (values > np.floor(values)).any(axis=1)
    are_logs = has_fractions & (np.fmax.reduce(values, axis=1) <= LARGEST_LOG)
    return are_logs & (n_seen >= LEAST_COMPARED) & (2 * is_small.sum(axis=1) > n_seen)
