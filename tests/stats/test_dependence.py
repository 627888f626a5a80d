import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from hdlss.stats._dependence import dependence_pvalues


def test_one_target_gives_the_regression_f_test():
    x, target = np.random.default_rng(0).standard_normal((2, 40))
    _, (residual, *_) = np.polynomial.polynomial.polyfit(x, target, 2, full=True)
    statistic = (40 * target.var() / residual - 1) * 37 / 2
    gappy, padded = np.append(x, np.nan), np.append(target, 9.0)
    found = dependence_pvalues(gappy[None], np.int32([0]), padded[None, None])
    assert_allclose(found, stats.f.sf(statistic, 2, 37))


def test_levels_give_the_analysis_of_variance():
    x, target = np.arange(30.0) % 3, np.random.default_rng(0).standard_normal(30)
    expected = stats.f_oneway(*(target[x == level] for level in range(3))).pvalue
    found = dependence_pvalues(x[None], np.int32([5]), target[None, None])
    assert_allclose(found, expected)


@pytest.mark.parametrize("n_levels", [0, 4])
def test_several_targets_are_uniform_on_noise(n_levels):
    rng = np.random.default_rng(0)
    x = rng.integers(4, size=(2000, 50)).astype(float)
    targets = rng.standard_normal((3, 2000, 50))
    pvalues = dependence_pvalues(x, np.full(2000, n_levels, np.int32), targets)
    assert stats.kstest(pvalues, "uniform").pvalue > 0.01
