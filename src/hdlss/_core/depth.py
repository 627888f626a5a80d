"""Keeps a model from learning how deeply each class was measured.

Scaling cannot undo depth: a shallow sample has more zeros, and a dim one more missing
values. So where size follows the outcome, deep training samples are downsampled, and
intensities are cut off at a level that every class could detect.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from hdlss._core.samples import Samples
from hdlss._utils.arrays import Floats, Indices, groups_of
from hdlss._utils.chunks import over_rows
from hdlss.preprocessing.normalizing._base import Normalizer
from hdlss.preprocessing.normalizing._counts import CountNormalizer, least_positive
from hdlss.preprocessing.normalizing._fitting import fit_normalizer
from hdlss.preprocessing.normalizing._intensities import (
    IntensityNormalizer,
    log_of_positive,
)
from hdlss.stats._association import association

# Evening out loses information, so it takes a difference that is both clear and large.
_LEVEL, _LEAST_RATIO = 0.02, 1.25
# The limits tried cut off up to 60% of the values, in steps of 2%.
_CUT_SHARES = np.linspace(0, 0.6, 31)
# A p-value at which nothing is left of a difference.
_ALIKE = 0.4
# NumPy's binomial takes 64-bit integers, and doubles are whole beyond this anyway.
_MOST_READS = 2.0**53


def evened(
    X: Floats,
    samples: Samples,
    kind: str | None,
    normalizer: Normalizer | None,
    rng: np.random.RandomState,
) -> tuple[Floats, Normalizer | None] | None:
    """The values to train on, and their normaliser; None if the strata are alike."""
    strata, studies = samples.strata, samples.studies
    if isinstance(normalizer, CountNormalizer):
        one_read = least_positive(X) if kind == "proportions" else np.ones(len(X))
        # Passing over dropouts would pass over a shallow sample's true zeros too.
        plain = replace(normalizer, drops_out=np.zeros_like(normalizer.drops_out))
        log_depths = within_studies(studies, np.log(plain.sizes(X) / one_read))
        if _differs(log_depths, X, strata):
            X = _downsampled(X, one_read, _rates(log_depths, strata), rng)
            return X, fit_normalizer(X, kind)
    if isinstance(normalizer, IntensityNormalizer) and not X.min() > 0:
        log_sizes = over_rows(lambda x: normalizer.log_sizes(log_of_positive(x)), X)
        if _differs(relative := within_studies(studies, log_sizes), X, strata):
            levels = log_of_positive(X) - log_sizes[:, None]
            if (limit := _common_limit(levels, strata, relative)) is not None:
                return X, replace(normalizer, limit=limit)
    return None


def within_studies(studies: Indices | None, numbers: Floats) -> Floats:
    """Subtract each study's median, as the alignment deals with what a study shares."""
    keys = np.zeros(len(numbers)) if studies is None else studies
    return numbers - pd.Series(numbers).groupby(keys).transform("median").to_numpy()


def _differs(log_sizes: Floats, X: Floats, strata: Indices) -> bool:
    known = (np.fmax.reduce(X, axis=1) > 0) & ~np.isnan(log_sizes)
    log_sizes, strata = log_sizes[known], strata[known]
    if association(log_sizes, strata).pvalue > _LEVEL:
        return False
    medians = [np.median(log_sizes[rows]) for rows in groups_of(strata)]
    return bool(np.ptp(medians) > np.log(_LEAST_RATIO))


def _rates(log_depths: Floats, strata: Indices) -> Floats:
    """The share of its reads that takes a sample to the least depth of its rank."""
    log_depths = np.where(np.isnan(log_depths), np.nanmedian(log_depths), log_depths)
    members, ranks = groups_of(strata), np.empty(len(strata))
    for rows in members:
        ranks[rows] = (rankdata(log_depths[rows]) - 0.5) / len(rows)
    targets = [np.quantile(log_depths[rows], ranks, method="hazen") for rows in members]
    return np.minimum(np.exp(np.min(targets, axis=0) - log_depths), 1)


def _downsampled(
    X: Floats, one_read: Floats, rates: Floats, rng: np.random.RandomState
) -> Floats:
    """Keep each read with its sample's rate; a fraction of a read goes as one."""
    fewer, generator = X.copy(), np.random.default_rng(rng.randint(2**31))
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
