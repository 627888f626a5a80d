import numpy as np
import pytest
from scipy import stats

from hdlss.stats._association import association

STRATA = np.arange(60) % 2


def test_numbers_get_the_rank_test_and_levels_the_chi_square():
    numbers = np.random.default_rng(0).normal(STRATA)
    expected = stats.kruskal(numbers[::2], numbers[1::2]).pvalue
    assert association(numbers, STRATA).pvalue == pytest.approx(expected)
    levels = 1 * (numbers > 0.5)
    table = stats.contingency.crosstab(levels, STRATA).count
    expected = stats.chi2_contingency(table, correction=False).pvalue
    assert association(levels, STRATA).pvalue == pytest.approx(expected)
    assert association(STRATA, STRATA).strength == pytest.approx(1)
    assert association(np.zeros(60), STRATA).pvalue == 1


def test_a_subjects_rows_count_once():
    numbers = np.random.default_rng(0).normal(STRATA / 2)
    thrice = np.repeat(numbers, 3), np.repeat(STRATA, 3), np.arange(180) // 3
    assert association(*thrice) == association(numbers, STRATA)


def test_rare_levels_keep_the_level_of_the_test():
    rng, strata = np.random.default_rng(0), 1 * (np.arange(40) < 4)
    columns = rng.choice(6, (400, 40), p=[0.7, 0.1, 0.1, 0.04, 0.03, 0.03])
    assert np.mean([association(c, strata).pvalue < 0.01 for c in columns]) < 0.02
