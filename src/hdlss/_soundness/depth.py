"""Keeps a model from learning how well each sample was measured.

Scaling cannot undo depth: a shallow sample has more zeros, and a dim one more missing
values. So where that goes with the outcome, the better samples are made as poor
as the others. Where that cannot be done, the features that it reaches are left out.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from hdlss._soundness.quality import SampleOutcomes, size_of, some_columns, totals_of
from hdlss._soundness.targets import Target
from hdlss._utils.arrays import Floats, Indices, Mask, groups_of, spaced_columns
from hdlss._utils.choices import LEAST_FEATURES
from hdlss._utils.chunks import over_rows
from hdlss._utils.findings import Finding, found, refusal
from hdlss._utils.scales import look_like_logs
from hdlss._utils.text import counted
from hdlss.preprocessing.normalizing._base import Normalizer
from hdlss.preprocessing.normalizing._counts import CountNormalizer, least_positive
from hdlss.preprocessing.normalizing._fitting import fit_normalizer
from hdlss.preprocessing.normalizing._intensities import (
    IntensityNormalizer,
    log_of_positive,
)
from hdlss.preprocessing.normalizing._logs import LogNormalizer
from hdlss.stats._association import association
from hdlss.stats._moments import column_moments

# Downsampling loses information, so it takes a difference that is both clear and large:
# a ratio of sizes, or a share of the values. The level is the share of sound studies
# that may be changed. At 0.01, random labels scored 0.01 more on real counts of very
# uneven depth, of which one class was thinned.
_LEVEL = 0.02
_LEAST_RATIO = 1.25
_LEAST_SHARE = 0.03
# The limits tried cut off up to 60% of the values, in steps of 2%.
_CUT_SHARES = np.linspace(0, 0.6, 31)
# A p-value at which nothing is left of a difference.
_ALIKE = 0.4
# NumPy's binomial takes 64-bit integers, and doubles are whole beyond this anyway.
_MOST_READS = 2.0**53
# If even the best class lacks more of the brightest quarter, their absence is biology,
# as it is in a microbiome.
_MOST_LOST = 0.15
# A feature is left out if more of any class is at the floor. On simulated noise in log
# counts, that takes the accuracy from 0.8 to chance.
_MOST_AT_FLOOR = 0.1
# A pseudo-count bends the lowest logs, so that no shift can level them. In any base,
# this share of their range holds counts of 0 to 4 if the greatest is 3,000. With zeros
# alone left out, random labels on log2(count + 1) scored 0.68 if one class was thinned.
_BENT_SHARE = 0.2
# Fewer features cannot tell a sample's level.
_LEAST_ABOVE_FLOOR = 10
# Features enough to tell logs, and a sample's level.
_MOST_SAMPLED = 500
# Logs of amounts have more values than this. Of imputed genotypes, so many are whole.
_MOST_CODES = 12
_LEAST_CALLED = 0.5


@dataclass(frozen=True)
class Equalised:
    """The values to train on, their normaliser, and what was done to them."""

    values: Floats
    normalizer: Normalizer | None
    findings: tuple[Finding, ...] = ()


def equalise(
    raw: Equalised,
    kind: str | None,
    layout: SampleOutcomes,
    rng: np.random.RandomState,
    overruled: frozenset[str],
) -> Equalised:
    """Apply each remedy that this kind of measurement needs. ``raw`` has had none."""
    if kind is None:
        return _equalised_logs(raw, layout, rng, overruled)
    if kind != "spectra" and "lost-values" not in overruled:
        raw = _with_equal_losses(raw, kind, layout, rng)
    if "depth" in overruled:
        return raw
    if isinstance(raw.normalizer, CountNormalizer):
        return _at_equal_depth(raw, raw.normalizer, kind, layout, rng)
    if isinstance(raw.normalizer, IntensityNormalizer):
        return _above_one_limit(raw, raw.normalizer, layout)
    return raw


def _equalised_logs(
    raw: Equalised,
    layout: SampleOutcomes,
    rng: np.random.RandomState,
    overruled: frozenset[str],
) -> Equalised:
    """Logs of amounts are small, and their features differ in level."""
    some = spaced_columns(raw.values, _MOST_SAMPLED)
    if some.shape[1] < LEAST_FEATURES or not look_like_logs(some):
        return raw
    if _are_discrete(some):
        return raw
    levels, variances, counts = column_moments(some)
    is_positive = np.fmin.reduce(some, axis=None) >= 0
    are_amounts = levels[counts > 0].var() > np.median(variances[counts > 0]) / 2
    if are_amounts and is_positive and "lost-values" not in overruled:
        raw = _with_equal_losses(raw, None, layout, rng)
    # Log ratios lie on both sides of zero, and have no floor.
    has_floor = "floor" not in overruled and bool(are_amounts or is_positive)
    may_shift = bool(are_amounts) and "depth" not in overruled
    uneven_level = _uneven_level(raw.values, layout) if may_shift else None
    floor = None
    if has_floor:
        floor = _telling_floor(raw.values, layout, bool(are_amounts), uneven_level)
    if uneven_level is None:
        above = _without_floor(raw, layout, floor, share=0)
        if may_shift and above is not raw:
            # In a centred log ratio, the floor has shifted the features that are left.
            is_left = ~np.isnan(above.values).all(axis=0)
            uneven_level = _uneven_level(above.values[:, is_left], layout)
        if uneven_level is None:
            return above
    above = _without_floor(raw, layout, floor, _BENT_SHARE)
    done = "Each sample is shifted to the typical level."
    findings = (*above.findings, found("depth", f"{uneven_level} {done}"))
    return Equalised(above.values, LogNormalizer.fit(above.values), findings)


def _uneven_level(X: Floats, layout: SampleOutcomes) -> str | None:
    """How the samples' median log ratios go with the outcome; None if they do not."""
    logs = spaced_columns(X, _MOST_SAMPLED)
    levels = column_moments(logs)[0]
    ratios = np.where(logs == np.fmin.reduce(logs, axis=None), np.nan, logs - levels)
    sizes = pd.DataFrame(ratios).median(axis=1).to_numpy()
    relative = layout.within_studies(sizes)
    if not _differs(relative, None, layout.target, np.log(_LEAST_RATIO)):
        return None
    return layout.describe("The level of a sample's logs", sizes, "+.2f")


def _are_discrete(values: Floats) -> bool:
    """Whether they are codes such as genotypes, of which a few may be imputed."""
    some = values[: _MOST_SAMPLED // 10]
    some = some[~np.isnan(some)]
    if len(np.unique(some)) <= _MOST_CODES:
        return True
    return bool(np.ptp(some) <= 2 and np.mean(some == np.round(some)) >= _LEAST_CALLED)


def _at_equal_depth(
    raw: Equalised,
    normalizer: CountNormalizer,
    kind: str,
    layout: SampleOutcomes,
    rng: np.random.RandomState,
) -> Equalised:
    X = raw.values
    one_read = least_positive(X) if kind == "proportions" else np.ones(len(X))
    # Passing over dropouts would pass over a shallow sample's true zeros too.
    plain = replace(normalizer, drops_out=np.zeros_like(normalizer.drops_out))
    log_depths = layout.within_studies(np.log(plain.sizes(X) / one_read))
    if not _differs(log_depths, X, layout.target, np.log(_LEAST_RATIO)):
        return raw
    # A size factor also moves with the sample's composition, which is biology.
    reads = np.maximum(totals_of(X) / one_read, 1)
    log_reads = layout.within_studies(np.log(reads))
    if not _differs(log_reads, X, layout.target, np.log(_LEAST_RATIO)):
        return raw
    fewer = _downsampled(X, one_read, _rates(log_depths, layout.fine_strata), rng)
    done = "For training, the deeper samples were downsampled to match."
    finding = found("depth", f"{layout.describe(*size_of(X, kind))} {done}")
    return Equalised(fewer, fit_normalizer(fewer, kind), (*raw.findings, finding))


def _above_one_limit(
    raw: Equalised, normalizer: IntensityNormalizer, layout: SampleOutcomes
) -> Equalised:
    X = raw.values
    if X.min() > 0:
        return raw
    log_sizes = over_rows(lambda x: normalizer.log_sizes(log_of_positive(x)), X)
    relative = layout.within_studies(log_sizes)
    if not _differs(relative, X, layout.target, np.log(_LEAST_RATIO)):
        return raw
    levels = log_of_positive(X) - log_sizes[:, None]
    limit = _common_limit(levels, layout.strata, relative)
    if limit is None:
        return raw
    done = "Faint values are cut off at a level that every sample could detect."
    finding = found("depth", f"{layout.describe(*size_of(X, 'intensities'))} {done}")
    return Equalised(X, replace(normalizer, limit=limit), (*raw.findings, finding))


def _with_equal_losses(
    raw: Equalised, kind: str | None, layout: SampleOutcomes, rng: np.random.RandomState
) -> Equalised:
    """Random losses show in the features that are too bright to go undetected."""
    X = raw.values
    some = some_columns(raw.values)
    if some.shape[1] < LEAST_FEATURES or some.min() > 0:
        return raw
    levels = np.fmax(some, 0).sum(axis=0) / np.maximum((some > 0).sum(axis=0), 1)
    bright = some[:, levels >= np.quantile(levels, 0.75)]
    members = groups_of(layout.strata)
    best = max(np.median((bright[rows] > 0).mean(axis=1)) for rows in members)
    # A feature that most of a class lacks is a marker.
    rates = [(bright[rows] > 0).mean(axis=0) for rows in members]
    bright = bright[:, np.min(rates, axis=0) > 0.5]
    if best < 1 - _MOST_LOST or not bright.size:
        return raw
    kept = (bright > 0).mean(axis=1)
    log_kept = layout.within_studies(np.log(np.maximum(kept, 1 / bright.shape[1])))
    if not _differs(log_kept, X, layout.target, _LEAST_SHARE):
        return raw
    as_lost = np.nan if np.isnan(bright).sum() > (bright == 0).sum() else 0.0
    fewer = X.copy()
    generator = np.random.default_rng(rng.randint(2**31))
    for row, rate in enumerate(_rates(log_kept, layout.fine_strata)):
        fewer[row, (generator.random(X.shape[1]) > rate) & (X[row] > 0)] = as_lost
    lost = layout.describe(
        "The share of missing values in the brightest features", 1 - kept, ".1%"
    )
    text = f"{lost} For training, the other samples lost as many values at random."
    normalizer = fit_normalizer(fewer, kind, layout.studies)
    return Equalised(fewer, normalizer, (*raw.findings, found("lost-values", text)))


@dataclass(frozen=True)
class _Floor:
    """How a floor goes with the outcome, and whether missing values are part of it."""

    cause: str
    holds_missing: bool


def _telling_floor(
    X: Floats, layout: SampleOutcomes, missing_are_low: bool, uneven_level: str | None
) -> _Floor | None:
    """The floor of these logs, if its share or its height goes with the outcome.

    Where the samples' levels do, shifting them would make the floor's height do so.
    """
    cause = _uneven_floor(X, layout, missing_are_low)
    if cause is not None:
        return _Floor(cause, holds_missing=missing_are_low)
    if not _has_zero_counts(X):
        return None
    heights = np.fmin.reduce(some_columns(X), axis=1)
    cause = uneven_level
    relative = layout.within_studies(heights)
    if _differs(relative, None, layout.target, np.log(_LEAST_RATIO)):
        cause = layout.describe("The floor of a sample's logs", heights, "+.2f")
    return None if cause is None else _Floor(cause, holds_missing=False)


def _has_zero_counts(logs: Floats) -> bool:
    """Whether more values are their sample's least than chance or rounding explains."""
    some = some_columns(logs)
    return bool(np.mean(some == np.fmin.reduce(some, axis=1)[:, None]) >= _LEAST_SHARE)


def _has_floor(logs: Floats) -> Mask:
    """Mark the samples whose least value is tied."""
    return (logs == np.fmin.reduce(logs, axis=1)[:, None]).sum(axis=1) > 1


def _uneven_floor(
    X: Floats, layout: SampleOutcomes, missing_are_low: bool
) -> str | None:
    """How the share of values at the floor goes with the outcome; None if it does not.

    In logs, a zero count is its sample's least value; a zero intensity is NaN. Depth
    shows in the faint features, and a marker that is off in one class does not.
    """
    some = some_columns(X)
    at_floor = some == np.fmin.reduce(some, axis=1)[:, None]
    at_floor &= _has_floor(some)[:, None]
    at_floor |= np.isnan(some) & missing_are_low
    if at_floor.any(axis=1).mean() < 0.1:
        return None
    above = np.where(at_floor, 0, np.nan_to_num(some)).sum(axis=0)
    levels = above / np.maximum((~at_floor & ~np.isnan(some)).sum(axis=0), 1)
    shares = at_floor[:, levels <= np.median(levels)].mean(axis=1)
    relative = layout.within_studies(shares)
    if not _differs(relative, None, layout.target, _LEAST_SHARE / 3):
        return None
    return layout.describe("The share of faint values at the floor", shares, ".1%")


def _without_floor(
    raw: Equalised, layout: SampleOutcomes, floor: _Floor | None, share: float
) -> Equalised:
    """Leave out the features often at the floor, or in the lowest ``share`` of logs."""
    if floor is None:
        return raw
    X = raw.values
    least = np.fmin.reduce(X, axis=1)
    tops = least + share * np.fmax.reduce(np.fmax.reduce(X, axis=1) - least)
    at_floor = (tops[:, None] >= X) & _has_floor(X)[:, None]
    at_floor |= np.isnan(X) & floor.holds_missing
    rates = [at_floor[rows].mean(axis=0) for rows in groups_of(layout.strata)]
    is_reached = np.max(rates, axis=0) > _MOST_AT_FLOOR
    if not is_reached.any():
        return raw
    cause = f"{floor.cause} In logs, that comes from depth or loading."
    if (~is_reached).sum() < _LEAST_ABOVE_FLOOR:
        raise refusal(
            "floor",
            f"{cause} The floor reaches nearly every feature. Pass the raw values.",
        )
    text = (
        f"{cause} The floor reaches {counted(is_reached.sum(), 'feature')}, "
        "which we left out. Raw values would lose none."
    )
    return Equalised(
        np.where(is_reached, np.nan, X), None, (*raw.findings, found("floor", text))
    )


def _differs(numbers: Floats, X: Floats | None, target: Target, least: float) -> bool:
    """Whether the strata's medians clearly differ by ``least``; empty samples aside."""
    known = ~np.isnan(numbers)
    if X is not None:
        known &= np.fmax.reduce(some_columns(X), axis=1) > 0
    if not known.any():
        return False
    numbers = numbers[known]
    target = target.take(known)
    medians = [np.median(numbers[rows]) for rows in groups_of(target.strata)]
    return bool(np.ptp(medians) > least and target.test(numbers).pvalue < _LEVEL)


def _rates(log_depths: Floats, strata: Indices) -> Floats:
    """The share of its reads that takes a sample to the least depth of its rank."""
    log_depths = np.where(np.isnan(log_depths), np.nanmedian(log_depths), log_depths)
    members = groups_of(strata)
    ranks = np.empty(len(strata))
    for rows in members:
        ranks[rows] = (rankdata(log_depths[rows]) - 0.5) / len(rows)
    targets = [np.quantile(log_depths[rows], ranks, method="hazen") for rows in members]
    return np.minimum(np.exp(np.min(targets, axis=0) - log_depths), 1)


def _downsampled(
    X: Floats, one_read: Floats, rates: Floats, rng: np.random.RandomState
) -> Floats:
    """Keep each read with its sample's rate; a fraction of a read goes as one."""
    fewer = X.copy()
    generator = np.random.default_rng(rng.randint(2**31))
    for row in np.flatnonzero(rates < 1 - 1e-9):
        seen = X[row] > 0
        reads = np.minimum(X[row, seen] / one_read[row], _MOST_READS)
        whole = np.floor(reads + 1e-6)
        kept = 1.0 * generator.binomial(whole.astype(np.int64), rates[row])
        keeps_fraction = generator.random(len(reads)) < rates[row]
        kept += np.maximum(reads - whole, 0) * keeps_fraction
        # Proportions keep their total; counts stay counts.
        unit = 1 if one_read[row] == 1 else one_read[row] / rates[row]
        fewer[row, seen] = kept * unit
    return fewer


def _common_limit(levels: Floats, strata: Indices, log_sizes: Floats) -> float | None:
    """The lowest level above which the dimmest stratum has as many values as others."""
    medians = [np.median(log_sizes[rows]) for rows in groups_of(strata)]
    is_dim = strata == np.argmin(medians)
    limits = np.quantile(levels[~np.isnan(levels)], _CUT_SHARES)
    for limit in limits:
        n_values = 1.0 * (levels >= limit).sum(axis=1)
        has_fewer = n_values[is_dim].mean() < n_values[~is_dim].mean()
        if not has_fewer or association(n_values, 1 * is_dim).pvalue > _ALIKE:
            break
    return None if limit == limits[0] else float(limit)
