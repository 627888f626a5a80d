"""The one test of whether a fact about the samples follows their outcome."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from hdlss._utils.arrays import Floats, Indices, groups_of

# Cochran's rule: the chi-square law fails where a cell expects fewer than five.
_LEAST_EXPECTED = 5
_N_TABLES = 2000
# A larger p-value is no finding, and so is not worth checking by simulation.
_WORTH_CHECKING = 0.05


@dataclass(frozen=True)
class Association:
    """A p-value, and a strength that runs from 0, for unrelated, to 1."""

    pvalue: float
    strength: float


def association(
    column: NDArray[Any], strata: Indices, groups: Indices | None = None
) -> Association:
    """Test whether a column differs between the strata, such as the classes.

    Floats get the Kruskal-Wallis test, with NaN left out. Integers are levels, and get
    Pearson's chi-square test. The strength is Cramer's V less its bias (Bergsma 2013),
    or its counterpart for ranks. A group's rows of one stratum count once.
    """
    is_ordered = column.dtype.kind == "f"
    known = np.flatnonzero(~np.isnan(column))
    column, strata = column[known], strata[known]
    if groups is not None and len(known):
        units = groups_of(groups[known] * (strata.max() + 1) + strata)
        firsts = [rows[0] for rows in units]
        medians = np.array([np.median(column[rows]) for rows in units])
        column, strata = medians if is_ordered else column[firsts], strata[firsts]
    if len(np.unique(strata)) < 2 or not np.ptp(column):
        return Association(1.0, 0.0)
    return _of_ranks(column, strata) if is_ordered else _of_levels(column, strata)


def _of_ranks(numbers: Floats, strata: Indices) -> Association:
    parts = [numbers[rows] for rows in groups_of(strata)]
    statistic, pvalue = stats.kruskal(*parts)
    return Association(pvalue, _strength(statistic, len(parts) - 1, len(numbers) - 1))


def _of_levels(levels: Indices, strata: Indices) -> Association:
    table = stats.contingency.crosstab(levels, strata).count
    statistic, pvalue, dof, expected = stats.chi2_contingency(table, correction=False)
    if pvalue < _WORTH_CHECKING and expected.min() < _LEAST_EXPECTED:
        # Random tables with the same margins bound the p-value, as far as they reach.
        law = stats.random_table(table.sum(axis=1), table.sum(axis=0), seed=0)
        null = (np.square(law.rvs(_N_TABLES) - expected) / expected).sum(axis=(1, 2))
        pvalue = max(pvalue, np.mean(null >= statistic - 1e-9))
    most = len(levels) * (min(table.shape) - 1)
    return Association(pvalue, _strength(statistic, dof, most))


def _strength(statistic: float, dof: int, most: int) -> float:
    """How far a chi-square statistic is from its mean by chance toward its ``most``."""
    return float(np.sqrt(max(statistic - dof, 0) / max(most - dof, 1)))
