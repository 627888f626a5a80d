import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from hdlss.stats._separation import block_pvalues, class_means, explained_share


def pvalues_of(blocks, codes):
    """``blocks`` is [block, sample, k]."""
    means = np.array([class_means(block, codes)[0] for block in blocks])
    residuals = blocks - means[:, codes]
    scatter = residuals.transpose(0, 2, 1) @ residuals
    return block_pvalues(scatter, means, np.bincount(codes))


def test_two_classes_give_hotellings_test():
    X, codes = np.random.default_rng(0).standard_normal((40, 5)), np.arange(40) < 15
    gap = X[codes].mean(axis=0) - X[~codes].mean(axis=0)
    pooled = (14 * np.cov(X[codes].T) + 24 * np.cov(X[~codes].T)) / 38
    t2 = 15 * 25 / 40 * gap @ np.linalg.solve(pooled, gap)
    expected = stats.f.sf(34 / (38 * 5) * t2, 5, 34)
    assert_allclose(pvalues_of(X[None], codes.astype(int)), expected, rtol=1e-6)


def test_single_features_give_the_analysis_of_variance():
    X, codes = np.random.default_rng(0).standard_normal((30, 6)), np.arange(30) % 4
    anova = stats.f_oneway(*(X[codes == c] for c in range(4)))
    assert_allclose(pvalues_of(X.T[..., None], codes), anova.pvalue, rtol=1e-6)
    share = explained_share(X, codes)
    assert_allclose(share / (1 - share) * 26 / 3, anova.statistic, rtol=1e-6)


@pytest.mark.parametrize("n_classes", [2, 3, 5])
def test_pvalues_are_uniform_on_noise(n_classes):
    blocks = np.random.default_rng(0).standard_normal((2000, 30, 4))
    pvalues = pvalues_of(blocks, np.arange(30) % n_classes)
    assert stats.kstest(pvalues, "uniform").pvalue > 0.01


@pytest.mark.parametrize("correlation", [0.0, 0.5])
def test_blocks_wider_than_the_sample_hold_their_level_and_have_power(correlation):
    rng, codes = np.random.default_rng(0), np.arange(24) % 2
    blocks = (1 - correlation) ** 0.5 * rng.standard_normal((3000, 24, 40))
    blocks += correlation**0.5 * rng.standard_normal((3000, 24, 1))
    assert np.mean(pvalues_of(blocks, codes) < 0.05) == pytest.approx(0.05, abs=0.02)
    assert np.mean(pvalues_of(blocks + 1.5 * codes[:, None], codes) < 0.05) > 0.95
