"""Keeps a classifier from learning how deeply each class was measured.

Scaling cannot undo depth: a shallow sample has more zeros, and a dim one more gaps. So
where size follows the class, deep training samples are thinned, and intensities are
cut off at a level that every class could detect.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.stats import kruskal, mannwhitneyu, rankdata

from hdlss._utils.arrays import Floats, Indices, groups_of
from hdlss._utils.chunks import over_rows
from hdlss.preprocessing.normalizing._base import Normalizer
from hdlss.preprocessing.normalizing._counts import CountNormalizer, least_positive
from hdlss.preprocessing.normalizing._fitting import fit_normalizer
from hdlss.preprocessing.normalizing._intensities import (
    IntensityNormalizer,
    log_of_positive,
)

_LEVEL = 0.02
_LEAST_RATIO = 1.25
_N_LIMITS, _MOST_CUT, _ALIKE = 31, 0.6, 0.2
# NumPy's binomial takes 64-bit integers, and doubles are whole beyond this anyway.
_MOST_READS = 2.0**53


def follows_class(numbers: Floats, codes: Indices) -> float:
    """The p-value for equal classes, by ranks. NaN is left out."""
    known = ~np.isnan(numbers)
    if len(np.unique(codes[known])) < 2 or not np.ptp(numbers[known]):
        return 1.0
    return float(kruskal(*(numbers[known][r] for r in groups_of(codes[known])))[1])


def evened(
    X: Floats,
    codes: Indices,
    studies: Indices | None,
    kind: str | None,
    normalizer: Normalizer | None,
    rng: np.random.RandomState,
) -> tuple[Floats, Normalizer | None] | None:
    """The values to train on, and their normaliser; None if the classes are alike."""
    if isinstance(normalizer, CountNormalizer):
        units = least_positive(X) if kind == "proportions" else np.ones(len(X))
        log_depths = within_studies(studies, np.log(normalizer.sizes(X) / units))
        if _differs(log_depths, X, codes):
            X = _thinned(X, units, _rates(log_depths, codes), rng)
            return X, fit_normalizer(X, kind)
    if isinstance(normalizer, IntensityNormalizer) and not X.min() > 0:
        log_sizes = over_rows(
            lambda rows: normalizer.log_sizes(log_of_positive(rows)), X
        )
        if _differs(relative := within_studies(studies, log_sizes), X, codes):
            limit = _common_limit(
                log_of_positive(X) - log_sizes[:, None], codes, relative
            )
            if limit is not None:
                return X, replace(normalizer, limit=limit)
    return None


def within_studies(studies: Indices | None, numbers: Floats) -> Floats:
    """Less each study's median, as the alignment deals with what a study shares."""
    keys = np.zeros(len(numbers)) if studies is None else studies
    return numbers - pd.Series(numbers).groupby(keys).transform("median").to_numpy()


def _differs(log_sizes: Floats, X: Floats, codes: Indices) -> bool:
    log_sizes = np.where(np.fmax.reduce(X, axis=1) > 0, log_sizes, np.nan)
    if follows_class(log_sizes, codes) > _LEVEL:
        return False
    known = ~np.isnan(log_sizes)
    medians = [np.median(log_sizes[known][rows]) for rows in groups_of(codes[known])]
    return bool(np.ptp(medians) > np.log(_LEAST_RATIO))


def _rates(log_depths: Floats, codes: Indices) -> Floats:
    """The share of its reads that takes a sample to the least depth of its rank."""
    log_depths = np.where(np.isnan(log_depths), np.nanmedian(log_depths), log_depths)
    classes, ranks = groups_of(codes), np.empty(len(codes))
    for rows in classes:
        ranks[rows] = (rankdata(log_depths[rows]) - 0.5) / len(rows)
    targets = [np.quantile(log_depths[rows], ranks, method="hazen") for rows in classes]
    return np.minimum(np.exp(np.min(targets, axis=0) - log_depths), 1)


def _thinned(
    X: Floats, units: Floats, rates: Floats, rng: np.random.RandomState
) -> Floats:
    thinned, generator = X.copy(), np.random.default_rng(rng.randint(2**31))
    for row in np.flatnonzero(rates < 1 - 1e-9):
        seen = X[row] > 0
        reads = np.minimum(X[row, seen] / units[row], _MOST_READS)
        whole = np.floor(reads + 1e-6)
        kept = generator.binomial(whole.astype(np.int64), rates[row]) + np.maximum(
            reads - whole, 0
        ) * (generator.random(len(reads)) < rates[row])
        # Proportions keep their total; counts stay counts.
        thinned[row, seen] = kept * (1 if units[row] == 1 else units[row] / rates[row])
    return thinned


def _common_limit(levels: Floats, codes: Indices, log_sizes: Floats) -> float | None:
    """The lowest level above which the dimmest class has as many values as others."""
    dimmest = np.argmin([np.median(log_sizes[rows]) for rows in groups_of(codes)])
    is_dim = codes == dimmest
    limits = np.quantile(
        levels[~np.isnan(levels)], np.linspace(0, _MOST_CUT, _N_LIMITS)
    )
    for limit in limits:
        found = (levels >= limit).sum(axis=1)
        test = mannwhitneyu(found[is_dim], found[~is_dim], alternative="less")
        if test.pvalue > _ALIKE:
            break
    return None if limit == limits[0] else float(limit)
