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
SHALLOWER = 4
LEAST_READS = 3
# Logs of raw values are smaller than those by far more than this, which takes a few
# features to tell.
SHRUNK = 10
LEAST_COMPARED = 3
MOST_COMPARED = 200
_NO_CELLS = np.empty((2, 0), dtype=np.intp)


@dataclass(frozen=True)
class CheckedValues:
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
    above_limit: Indices = _NO_CELLS,
) -> CheckedValues:
    """Normalise raw values, setting impossible ones missing and capping extremes.

    ``values`` is [sample, feature], and ``ids`` name its rows in the messages.
    The cells ``above_limit`` are raised to at least the top of the training range.
    """
    # 1. Faults of a whole sample, which its raw values show.
    sound, faults = preparation.screen(values, ids)
    is_other_scale = np.zeros(len(values), dtype=bool)
    is_empty = _are_all_zero(preparation, expectation, sound)
    set_aside = _NO_CELLS
    for fault in faults:
        if fault.is_other_scale:
            is_other_scale |= fault.rows
        elif not fault.is_empty:  # The fault is then of negative values.
            set_aside = np.argwhere(np.isnan(sound) & (values < 0)).T
        elif not preparation.by_assay:  # With several, the sample only lacks this one.
            is_empty |= fault.rows

    # 2. Logs that were given to a panel, and counts too shallow to be measured.
    is_shallow = np.zeros(len(values), dtype=bool)
    least_sizes = expectation.least_sizes
    for number, main in enumerate(preparation.mains):
        is_other_scale |= _are_logs_for_a_panel(main, sound)
        least_size = 0 if least_sizes is None else least_sizes[number]
        sound, has_few_reads = _with_enough_reads(main, least_size, sound)
        is_shallow |= has_few_reads

    # 3. Single values that lie outside the training range, once normalised.
    normalized = _raised(preparation.normalize(sound), above_limit, expectation)
    in_use = take_columns(normalized, expectation.columns)
    is_other_scale |= _are_shrunk(preparation, expectation, in_use)
    outside = _Outside.of(preparation, expectation, in_use)
    capped = _NO_CELLS
    if len(outside.rows):
        is_other_scale |= outside.are_mostly_far(preparation, expectation, in_use)
        is_impossible = outside.is_impossible(preparation, expectation)
        # A model that stored no ranges has only guesses, and caps nothing by those.
        is_capped = ~is_impossible & (least_sizes is not None)
        mended = np.where(is_capped, outside.capped, outside.values)
        mended[is_impossible] = np.nan
        if np.may_share_memory(normalized, values):
            normalized = normalized.copy()
        cells = np.array([outside.rows, expectation.columns[outside.places]])
        normalized[tuple(cells)] = mended
        set_aside = np.hstack([set_aside, cells[:, is_impossible]])
        capped = cells[:, is_capped]
    return CheckedValues(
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
    is_too_low: Mask

    @classmethod
    def of(
        cls, preparation: Preparation, expectation: Expectation, in_use: Floats
    ) -> Self:
        is_covariate = preparation.is_covariate[expectation.columns]
        floor, far_low = expectation.lower_limits(is_covariate)
        ceiling = expectation.caps[1]
        cells = np.flatnonzero((in_use < floor) | (in_use > ceiling))
        rows, places = np.divmod(cells, in_use.shape[1] or 1)
        values = in_use[rows, places]
        capped = np.clip(values, floor[places], ceiling[places])
        # A feature may go undetected. A height of 0, or one in metres, is a mistake.
        is_too_low = is_covariate[places] & (values < far_low[places])
        return cls(rows, places, values, capped, is_too_low)

    def is_impossible(self, preparation: Preparation, expectation: Expectation) -> Mask:
        """Normalised logs can reach any value; a fault has found what they cannot."""
        is_normalized = preparation.is_normalized[expectation.columns[self.places]]
        is_beyond = expectation.is_impossible(self.values, self.places)
        return (is_beyond & ~is_normalized) | self.is_too_low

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


def _raised(normalized: Floats, cells: Indices, expectation: Expectation) -> Floats:
    """With these cells at least at the top of their training range."""
    if not cells.size:
        return normalized
    tops = np.full(normalized.shape[1], -np.inf)
    tops[expectation.columns] = expectation.high
    rows, columns = cells
    raised = normalized.copy()
    raised[rows, columns] = np.maximum(normalized[rows, columns], tops[columns])
    return raised


def _are_all_zero(
    preparation: Preparation, expectation: Expectation, values: Floats
) -> Mask:
    """Mark the samples that hold zeros alone, as a failed one may be written."""
    are_zero = np.zeros(len(values), dtype=bool)
    if expectation.may_be_zero:
        return are_zero
    columns = expectation.columns[preparation.is_measured[expectation.columns]]
    # The first few columns rule out nearly every sample.
    is_cleared = (np.abs(values[:, columns[:LEAST_COMPARED]]) > 0).any(axis=1)
    suspects = np.flatnonzero(~is_cleared)
    sizes = np.abs(values[np.ix_(suspects, columns)])
    are_zero[suspects] = (sizes == 0).any(axis=1) & ~(sizes > 0).any(axis=1)
    return are_zero


def _are_logs_for_a_panel(main: Assay, values: Floats) -> Mask:
    """Mark the samples that give logs to a panel of counts or intensities.

    A few features cannot show the narrow range of logs, but show how small they are.
    """
    normalizer = main.normalizer
    is_amount = main.normalization.kind in ("counts", "intensities")
    if not (is_amount and normalizer and normalizer.is_part and len(main.columns)):
        return np.zeros(len(values), dtype=bool)
    raw = main.columns_of(values)
    is_detected = raw > 0
    expected_total = is_detected @ normalizer.typical_sample()
    is_small = SHALLOWER * np.nansum(raw, axis=1) < expected_total
    # One or two faint values are common in sparse intensities.
    has_enough = is_detected.sum(axis=1) >= min(LEAST_COMPARED, raw.shape[1])
    highest = np.fmax.reduce(raw, axis=1)
    is_in_range = (highest > 1) & (highest <= LARGEST_LOG)
    return is_small & has_enough & is_in_range & ~_are_whole(raw)


def _are_whole(values: Floats) -> Mask:
    """Mark the rows that hold reads: at least half of their positive values are whole.

    The others may be reads that a program has split between features.
    """
    is_positive = values > 0
    is_whole = is_positive & (values == np.floor(values))
    return 2 * is_whole.sum(axis=1) >= is_positive.sum(axis=1)


def _with_enough_reads(
    main: Assay, least_size: float, values: Floats
) -> tuple[Floats, Mask]:
    """Set missing the counts that a very shallow sample cannot measure.

    Returns the values, and marks those samples.
    """
    normalizer = main.normalizer
    if not (
        least_size and isinstance(normalizer, CountNormalizer) and len(main.columns)
    ):
        return values, np.zeros(len(values), dtype=bool)
    sizes = normalizer.sizes(main.columns_of(values))
    is_shallow = SHALLOWER * sizes < least_size
    # Counts that were only scaled down have lost nothing.
    is_shallow[is_shallow] = _are_whole(main.columns_of(values[is_shallow]))
    if not is_shallow.any():
        return values, is_shallow
    expected_reads = np.outer(sizes[is_shallow], normalizer.profile)
    cells = np.ix_(np.flatnonzero(is_shallow), main.columns)
    values = values.copy()
    values[cells] = np.where(expected_reads < LEAST_READS, np.nan, values[cells])
    return values, is_shallow


def _are_shrunk(
    preparation: Preparation, expectation: Expectation, in_use: Floats
) -> Mask:
    """Mark the samples that give logs for features that were not normalised.

    Logs lie inside the range of the raw values, but far below their medians.
    """
    columns = expectation.columns
    medians = preparation.squash.median[columns]
    is_raw = preparation.is_measured[columns] & ~preparation.is_normalized[columns]
    places = np.flatnonzero(is_raw & (medians > LARGEST_LOG))
    places = places[:: 1 + len(places) // MOST_COMPARED]
    if len(places) < LEAST_COMPARED:
        return np.zeros(len(in_use), dtype=bool)
    values = np.abs(in_use[:, places])
    n_seen = (values > 0).sum(axis=1)
    n_small = ((values > 0) & (values < medians[places] / SHRUNK)).sum(axis=1)
    has_fractions = (values > np.floor(values)).any(axis=1)
    could_be_logs = has_fractions & (np.fmax.reduce(values, axis=1) <= LARGEST_LOG)
    return could_be_logs & (n_seen >= LEAST_COMPARED) & (2 * n_small > n_seen)
