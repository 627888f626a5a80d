"""The small ridges, against their normal equations in NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from hdlss._ext._ridges import (
    adjusted_rows,
    nested_ridges,
    rank_forward,
    shortlist_duals,
)

PROBLEMS = {
    "shape": st.tuples(st.integers(1, 60), st.integers(1, 25), st.integers(1, 3)),
    "seed": st.integers(0, 999),
    "dtype": st.sampled_from([np.float32, np.float64]),
}
PENALTIES = np.array([0.01, 0.1])


def drawn(shape, seed, dtype):
    (p, n, k), rng = shape, np.random.default_rng(seed)
    Z = rng.normal(size=(p, n)).astype(dtype)
    return Z, rng.normal(size=(k, n)), 0.1 + rng.random((2, p))


def solved(gram, right, penalty):
    ridge = (penalty * gram.trace() + 1e-12) * np.eye(len(gram))
    return np.linalg.solve(gram + ridge, right).T


def slopes_of(Z, targets, weights, penalty):
    weighted = Z * weights[:, None]
    return weights * solved(weighted @ weighted.T, weighted @ targets.T, penalty)


def assert_close(found, expected, dtype):
    tolerance = 1e-4 if dtype is np.float32 else 1e-10
    assert_allclose(found, expected, atol=tolerance * max(np.abs(expected).max(), 1))


@given(**PROBLEMS)
def test_nested_ridges_are_those_of_each_size(simd_path, shape, seed, dtype):
    Z, targets, weights = drawn(shape, seed, dtype)
    sizes = np.unique(np.minimum([1, 2, 9, 20, 30, 60], len(Z))).astype(np.intp)
    found = nested_ridges(Z, targets, weights, PENALTIES, sizes)
    for of_size, size in zip(found, sizes, strict=True):
        assert not of_size[..., size:].any()
        for slopes, own, penalty in zip(of_size, weights, PENALTIES, strict=True):
            expected = slopes_of(Z[:size], targets, own[:size], penalty)
            assert_close(slopes[:, :size], expected, dtype)


@pytest.mark.parametrize("shape", [(128, 140, 2), (129, 140, 2), (400, 140, 1)])
def test_large_systems_are_solved_alike(shape):
    Z, targets, weights = drawn(shape, 0, np.float64)
    found = nested_ridges(Z, targets, weights, PENALTIES, np.array([len(Z)], np.intp))
    assert_close(found[0, 1], slopes_of(Z, targets, weights[1], 0.1), np.float64)


@given(**PROBLEMS)
def test_a_shortlists_duals_solve_the_joint_system(shape, seed, dtype):
    Z, targets, weights = drawn(shape, seed, dtype)
    weights[0, len(Z) // 2 :] = 0
    rest = np.random.default_rng(1).normal(size=(shape[1], 40))
    multiples = np.array([1.0, 0.03])
    found = shortlist_duals(Z, targets, weights, PENALTIES, rest @ rest.T, multiples)
    for member, duals in enumerate(found):
        weighted = Z * weights[member, :, None]
        gram = weighted.T @ weighted + multiples[member] * rest @ rest.T
        assert_close(duals, solved(gram, targets.T, PENALTIES[member]), dtype)


@given(shape=PROBLEMS["shape"], seed=PROBLEMS["seed"], is_implied=st.booleans())
def test_the_next_feature_is_the_strongest_given_those_before(shape, seed, is_implied):
    Z, targets, (weights, _) = drawn(
        (shape[0], shape[1] + 3, shape[2]), seed, np.float64
    )
    every = np.vstack([targets, -targets.sum(axis=0)]) if is_implied else targets
    order = []
    while len(order) < len(Z):
        chosen = Z[order] / np.linalg.norm(Z[order], axis=1, keepdims=True)
        gram = chosen @ chosen.T + 1.2 * np.eye(len(order))
        residuals = every - np.linalg.solve(gram, chosen @ every.T).T @ chosen
        left, alone = (np.linalg.norm(Z @ own.T, axis=1) for own in (residuals, every))
        strengths = weights * left / alone
        strengths[order] = -1
        step = 1 if len(order) < 10 else len(order) // 2
        order += np.argsort(-strengths)[: min(step, len(Z) - len(order))].tolist()
    for most in len(Z), (len(Z) + 1) // 2:
        found = rank_forward(Z, targets, weights, most, 1.2, is_implied)
        assert_array_equal(found, order[:most])


@given(**PROBLEMS)
def test_adjusted_rows_match_numpy(shape, seed, dtype):
    (p, n, k), rng = shape, np.random.default_rng(seed)
    block = rng.normal(size=(9, 7)).astype(dtype)
    lines, rows = (
        rng.integers(9, size=p, dtype=np.intp),
        rng.integers(7, size=n, dtype=np.intp),
    )
    coefficients, terms = rng.normal(size=(p, k)), rng.normal(size=(n, k))
    factors = rng.random(n)
    expected = (block[np.ix_(lines, rows)] - coefficients @ terms.T) * factors
    found = adjusted_rows(block, lines, rows, coefficients, terms, factors)
    assert_close(found, expected, dtype)


def test_input_that_would_overrun_memory_is_refused():
    Z, targets, weights = drawn((5, 4, 1), 0, np.float64)
    for sizes in [], [0], [6], [3, 3]:
        with pytest.raises(ValueError, match="sizes must rise"):
            nested_ridges(Z, targets, weights, PENALTIES, np.array(sizes, np.intp))
    with pytest.raises(ValueError, match="must suit Z"):
        shortlist_duals(Z, targets, weights, PENALTIES, np.eye(3), np.ones(2))
    with pytest.raises(ValueError, match="must suit Z"):
        rank_forward(Z, targets, np.ones(5), 6, 0.1, False)
    one, nine = np.ones((1, 1)), np.array([9], np.intp)
    with pytest.raises(ValueError, match="in the block"):
        adjusted_rows(Z, nine, nine, one, one, one[0])
