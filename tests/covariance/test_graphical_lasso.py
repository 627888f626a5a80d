import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse.csgraph import connected_components
from sklearn.exceptions import ConvergenceWarning

from hdlss.covariance import _component, _solver, graphical_lasso, graphical_lasso_path
from reference import glasso as twin


def correlation(n, p, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n, p)) + rng.standard_normal((n, 3)) @ rng.random((3, p))
    return np.atleast_2d(np.corrcoef(X.T))


def assert_optimal(S, alpha, penalize_diagonal=False, **options):
    result = graphical_lasso(S, alpha, penalize_diagonal=penalize_diagonal, **options)
    T = result.precision.toarray()
    assert_array_equal(T, T.T)
    penalty = twin.penalty_matrix(alpha, len(S), penalize_diagonal)
    assert result.converged
    assert_allclose(result.violation, twin.violation(S, penalty, T), atol=1e-7)
    assert result.violation <= options.get("tol", 1e-4)
    assert_allclose(result.objective, twin.objective(S, penalty, T), atol=1e-6)
    return result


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


@given(
    n=st.integers(2, 12),
    p=st.integers(13, 25),
    alpha=st.sampled_from([1e-2, 1e-3, 1e-4]),
    seed=st.integers(0, 2**31),
)
def test_tiny_penalty_with_more_features_than_samples(n, p, alpha, seed):
    assert_optimal(correlation(n, p, seed), alpha)


@given(p=st.integers(2, 30), free=st.floats(0, 0.3), seed=st.integers(0, 2**31))
def test_penalty_matrix_with_free_and_forbidden_pairs(p, free, seed):
    draws = np.triu(np.random.default_rng(seed).random((p, p)), 1)
    draws += draws.T
    alpha = np.select([draws < free, draws > 0.9], [0.0, 1e9], draws)
    result = assert_optimal(correlation(3 * p, p, seed), alpha)
    assert not result.precision.toarray()[alpha == 1e9].any()


def test_large_sparse_component(simd_path):
    noise = np.random.default_rng(0).standard_normal((200, 702))
    S = np.corrcoef((noise[:, 2:] + noise[:, 1:-1] + noise[:, :-2]).T)
    result = assert_optimal(S, 0.25)
    assert connected_components(result.precision)[0] == 1
    assert assert_optimal(S, 0.25, warm_start=result).n_iter == 1


@given(
    earlier=st.floats(0.05, 1.0),
    alpha=st.floats(0.05, 1.0),
    same_data=st.booleans(),
    seed=st.integers(0, 2**31),
)
def test_any_warm_start_reaches_the_optimum(earlier, alpha, same_data, seed):
    start = graphical_lasso(4 * correlation(15, 30, seed + (not same_data)), earlier)
    assert_optimal(4 * correlation(15, 30, seed), alpha, warm_start=start)


@pytest.mark.parametrize("start", [np.zeros((20, 20)), -np.eye(20), np.ones((20, 20))])
def test_useless_warm_start_does_no_harm(start):
    assert_optimal(correlation(15, 20), 0.2, warm_start=start)


def test_failed_over_relaxation_falls_back(monkeypatch):
    monkeypatch.setattr(_component, "_RELAXATION", 50.0)
    assert_optimal(correlation(15, 60), 0.05)


def test_path_matches_separate_fits_in_fewer_sweeps():
    S, alphas = correlation(30, 60), [0.2, 0.21, 0.6, 0.19, 0.2]
    path = graphical_lasso_path(S, alphas, tol=1e-7)
    apart = [graphical_lasso(S, alpha, tol=1e-7) for alpha in alphas]
    assert [result.alpha for result in path] == alphas
    for warm, cold in zip(path, apart, strict=True):
        assert_allclose(warm.precision.toarray(), cold.precision.toarray(), atol=1e-4)
    assert sum(r.n_iter for r in path) < sum(r.n_iter for r in apart)


def test_default_path_starts_where_the_first_edge_enters():
    S = correlation(30, 100)
    path = graphical_lasso_path(S, 4)
    assert_allclose(path[0].alpha, np.abs(S - np.eye(100)).max())
    assert path[0].n_edges == 0 < path[1].n_edges < path[3].n_edges


@pytest.mark.parametrize("alphas", [0, [], [-1.0], [np.nan], 0.5])
def test_bad_path_is_named(alphas):
    with pytest.raises(ValueError, match="alphas"):
        graphical_lasso_path(np.eye(2), alphas)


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


@pytest.mark.parametrize("alpha", [0.0, 0.1, np.full((30, 30), 0.1)])
def test_refusal_gives_the_size_and_a_penalty_that_works(monkeypatch, alpha):
    monkeypatch.setattr(_solver, "MAX_COMPONENT_SIZE", 10)
    S = correlation(20, 30)
    with pytest.raises(ValueError, match="30 features connected") as refusal:
        graphical_lasso(S, alpha)
    word, number = re.search(r"(alpha=|Adding )(\S+)", str(refusal.value)).groups()
    assert_optimal(S, float(number) + (alpha if word == "Adding " else 0))


def test_a_large_component_is_solved_aside(monkeypatch):
    monkeypatch.setattr(_solver, "_LEAST_ASIDE", 2)
    assert_optimal(correlation(30, 40), 0.3)


def test_a_change_at_rounding_level_does_not_use_up_the_sweeps():
    # Here a sweep changes next to nothing, and yet the check after it fails.
    rng = np.random.default_rng(2617)
    X = rng.multivariate_normal(np.zeros(3), 0.4 * np.eye(3) + 0.6, 100)
    assert assert_optimal(np.cov(X.T), 0.6).n_iter < 100
