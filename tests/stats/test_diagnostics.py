import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from scipy.stats import chi2

from hdlss.classification import DWD, MaximalDataPiling
from hdlss.datasets import make_block_gaussian
from hdlss.stats import (
    data_piling,
    dependence_change,
    distance_concentration,
    identity_test,
    sphericity_test,
)

matrices = st.builds(
    lambda n, p, seed: 1.2 * np.random.default_rng(seed).standard_normal((n, p)) + 4,
    st.integers(4, 25),
    st.integers(2, 40),
    st.integers(0, 99),
)


@given(matrices)
def test_statistics_match_the_full_covariance(X):
    n, p, S = len(X) - 1, X.shape[1], np.cov(X.T)
    u = p * np.trace(S @ S) / np.trace(S) ** 2 - 1
    w = np.square(S - np.eye(p)).sum() / p - p / n * (np.trace(S) / p) ** 2 + p / n
    for test, value, dof in [(sphericity_test, u, -1), (identity_test, w, 0)]:
        statistic = n * p * value / 2
        pvalue = chi2.sf(statistic, p * (p + 1) / 2 + dof)
        assert test(X) == pytest.approx((statistic, pvalue))


@pytest.mark.parametrize("test", [sphericity_test, identity_test])
@pytest.mark.parametrize("shape", [(20, 200), (40, 40), (100, 10)])
def test_level_holds_under_the_null(test, shape):
    rng = np.random.default_rng(0)
    pvalues = np.array([test(rng.standard_normal(shape)).pvalue for _ in range(1000)])
    assert 0.03 < np.mean(pvalues < 0.05) < 0.075


@pytest.mark.parametrize("test", [sphericity_test, identity_test])
def test_blocks_are_detected(test):
    X, _ = make_block_gaussian(30, 300, correlation=0.4, random_state=0)
    assert test(X).pvalue < 1e-4


@pytest.mark.parametrize(
    "test", [sphericity_test, identity_test, distance_concentration]
)
@pytest.mark.parametrize(
    ("X", "message"),
    [
        (np.ones((5, 3)), "constant"),
        (np.eye(2), "minimum of 3"),
        (np.eye(3) * np.nan, "NaN"),
    ],
)
def test_bad_input_is_named(test, X, message):
    with pytest.raises(ValueError, match=message):
        test(X)


@given(matrices)
def test_concentration_matches_scipy(X):
    distances = pdist(X)
    angles = np.degrees(np.arccos(1 - pdist(X - X.mean(axis=0), "cosine")))
    mean = distances.mean()
    spread, contrast = distances.std() / mean, np.ptp(distances) / mean
    expected = mean, spread, contrast, angles.mean(), angles.std()
    assert distance_concentration(X) == pytest.approx(expected)


def test_piling_by_hand_and_by_method():
    X, y = [[0, 5], [0, 6], [1, 7], [3, 8], [4, 9], [4, 1]], list("aaabbb")
    assert data_piling(X, y, [2, 0]) == pytest.approx((4 / 6, 25 / 27))
    X, y = make_block_gaussian(40, 100, random_state=0)
    assert data_piling(X, y, MaximalDataPiling().fit(X, y)) == pytest.approx((1, 1))
    assert data_piling(X, y, DWD().fit(X, y)).piled_share < 0.2
    with pytest.raises(ValueError, match="3 weights"):
        data_piling(X, y, [1, 2, 3])


@given(matrices)
def test_dependence_change_matches_the_full_correlations(X):
    bins = np.rint(X / 3)
    bins[:, 0] = 1
    with np.errstate(invalid="ignore", divide="ignore"):
        change = np.corrcoef(X.T) - np.nan_to_num(np.corrcoef(bins.T))
    np.fill_diagonal(change, 0)
    result = dependence_change(X, bins, n_permutations=2)
    assert result.statistic == pytest.approx(np.linalg.norm(change))


def test_dependence_change_holds_its_level_and_has_power():
    rng = np.random.default_rng(0)
    noise = rng.standard_normal((200, 15, 30))
    pvalues = [dependence_change(X, X > 0, n_permutations=19).pvalue for X in noise]
    assert 0.04 < np.mean(np.array(pvalues) <= 0.1) < 0.17
    X, _ = make_block_gaussian(300, 30, correlation=0.6, random_state=0)
    assert dependence_change(X, X > 0).pvalue == 0.01
    assert dependence_change(X, X).pvalue == 1
