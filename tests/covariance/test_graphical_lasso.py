import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning

from hdlss.covariance import _graphical_lasso, graphical_lasso
from reference import glasso as twin


def correlation(n, p, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n, p)) + rng.standard_normal((n, 3)) @ rng.random((3, p))
    return np.atleast_2d(np.corrcoef(X.T))


def assert_optimal(S, alpha, penalize_diagonal=False):
    result = graphical_lasso(S, alpha, penalize_diagonal=penalize_diagonal)
    T = result.precision.toarray()
    assert_array_equal(T, T.T)
    breach = twin.violation(S, twin.penalty_matrix(alpha, len(S), penalize_diagonal), T)
    assert result.converged
    assert breach <= result.violation + 1e-7
    assert result.violation <= 1e-4


@pytest.mark.parametrize("penalize_diagonal", [False, True])
@pytest.mark.parametrize("alpha", [0.1, 0.5])
def test_matches_twin(simd_path, alpha, penalize_diagonal):
    S = correlation(12, 20)
    result = graphical_lasso(S, alpha, penalize_diagonal=penalize_diagonal, tol=1e-9)
    expected = twin.solve(S, twin.penalty_matrix(alpha, 20, penalize_diagonal))
    assert_allclose(result.precision.toarray(), expected, atol=1e-6)


@given(
    n=st.integers(3, 60),
    p=st.integers(1, 70),
    alpha=st.floats(0.01, 1.0),
    duplicated=st.booleans(),
    decades=st.sampled_from([0, 6]),
    penalize_diagonal=st.booleans(),
    seed=st.integers(0, 2**31),
)
def test_is_optimal(
    simd_path, n, p, alpha, duplicated, decades, penalize_diagonal, seed
):
    rng = np.random.default_rng(seed)
    columns = rng.integers(p, size=p) if duplicated else np.arange(p)
    scale = 10 ** rng.uniform(-decades, decades, p)
    scale = np.outer(scale, scale)
    S = correlation(n, p, seed)[np.ix_(columns, columns)] * scale
    assert_optimal(S, alpha * scale if decades else alpha, penalize_diagonal)


def test_scalar_penalty_on_unscaled_covariance():
    scale = np.geomspace(0.1, 10, 30)
    assert_optimal(correlation(20, 30) * np.outer(scale, scale), 0.5)


def test_tiny_penalty_with_more_features_than_samples():
    assert_optimal(correlation(10, 25), 1e-4)


def test_large_active_sets():
    assert_optimal(correlation(300, 150), 0.005)


def test_no_penalty_gives_the_inverse():
    S = correlation(50, 8)
    precision = graphical_lasso(S, 0.0, tol=1e-10).precision.toarray()
    assert_allclose(precision, np.linalg.inv(S), atol=1e-7)


@pytest.mark.parametrize("variances", [[4.0], [1.0, 2.0, 1e-9]])
def test_diagonal_covariance(variances):
    precision = graphical_lasso(np.diag(variances), 0.1).precision.toarray()
    assert_allclose(precision, np.diag(1 / np.array(variances)))


@pytest.mark.parametrize(
    ("S", "alpha", "max_iter"),
    [
        (correlation(10, 40), 0.01, 1),
        (correlation(5, 12), 0.0, 50),
        (np.array([[1.0, 2.0], [2.0, 1.0]]), 0.1, 50),
    ],
    ids=["too few sweeps", "no optimum", "indefinite"],
)
def test_failure_warns_and_stays_positive_definite(S, alpha, max_iter):
    with pytest.warns(ConvergenceWarning, match="violation of"):
        result = graphical_lasso(S, alpha, max_iter=max_iter)
    assert not result.converged
    assert np.linalg.eigvalsh(result.precision.toarray()).min() > 0


def test_threads_change_nothing():
    S = correlation(30, 120)
    one, two = (graphical_lasso(S, 0.72, n_jobs=n).precision.toarray() for n in (1, 2))
    assert_array_equal(one, two)


@pytest.mark.parametrize(
    ("S", "alpha", "message"),
    [
        ([[1, 0.5], [0.2, 1]], 0.1, r"S\[0, 1\] is 0.5"),
        ([[1, np.nan], [0, 1]], 0.1, r"S\[0, 1\] is nan"),
        ([[1, 0], [0, 0]], 0.1, r"S\[1, 1\] is 0"),
        ([[1, 0, 0], [0, 1, 0]], 0.1, "square"),
        (np.eye(2), -0.1, "alpha"),
        (np.eye(2), np.nan, "alpha"),
        (np.eye(2), np.ones((3, 3)), "alpha has shape"),
        (np.eye(2), [[0, -1], [-1, 0]], r"alpha\[0, 1\]"),
    ],
)
def test_bad_input_is_named(S, alpha, message):
    with pytest.raises(ValueError, match=message):
        graphical_lasso(S, alpha)


def test_component_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(_graphical_lasso, "MAX_COMPONENT_SIZE", 10)
    with pytest.raises(ValueError, match="30 features connected"):
        graphical_lasso(correlation(20, 30), 0.1)
