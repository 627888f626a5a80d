import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse.csgraph import connected_components

from hdlss._ext._screening import (
    Forests,
    chain_order,
    collect_neighbours,
    merge_up_to,
    square_of,
)


@given(size=st.integers(1, 300), alpha=st.floats(0.3, 0.9), seed=st.integers(0, 2**31))
def test_components_are_scipys(simd_path, size, alpha, seed):
    X = np.random.default_rng(seed).standard_normal((15, size))
    S = X.T @ X / 15
    offsets = np.array([0.0, 0.1, 0.3])
    given, even, odd = (
        Forests(np.full((1, size), alpha), offsets, size) for _ in range(3)
    )
    given.add_matrix(S)
    for number, start in enumerate(range(0, size, 50)):
        (odd if number % 2 else even).add_stripe(
            X.T.copy() / 15**0.5, start, min(start + 50, size)
        )
    even.merge(odd)
    assert_array_equal(given.labels(), even.labels())
    for offset, labels in zip(offsets, given.labels(), strict=True):
        _, expected = connected_components(np.abs(S) > alpha + offset)
        assert_array_equal(labels[:, None] == labels, expected[:, None] == expected)


def test_chain_follows_the_strongest_correlation():
    places = np.array([0, 3, 1, 4, 2])
    order = chain_order((-0.5) ** np.abs(places[:, None] - places))
    assert places[order].tolist() == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("size", [5, 256, 300])
def test_neighbours_are_the_strongest_correlations(simd_path, size):
    features = np.random.default_rng(0).standard_normal((size, 9))
    features /= np.linalg.norm(features, axis=1, keepdims=True)
    strengths, neighbours = np.full((size, 4), 0.7), np.full((size, 4), -1, np.int32)
    for start in range(0, size, 70):
        stop = min(start + 70, size)
        collect_neighbours(
            features, features.astype(np.float32), start, stop, strengths, neighbours
        )
    dense = np.abs(features @ features.T - np.eye(size))
    order = np.argsort(-dense, axis=1)[:, :4]
    best = np.take_along_axis(dense, order, axis=1)
    assert_array_equal(neighbours, np.where(best > 0.7, order, -1))
    assert_allclose(strengths, np.maximum(best, 0.7))


def test_merging_skips_edges_that_would_pass_the_cap():
    edges = np.array([[0, 1], [2, 3], [1, 2], [4, 3]], dtype=np.int32)
    assert merge_up_to(edges, 6, 3).tolist() == [0, 0, 2, 2, 2, 5]


def test_edges_outside_the_graph_are_refused():
    with pytest.raises(ValueError, match="below size"):
        merge_up_to(np.array([[0, 6]], dtype=np.int32), 6, 3)


def test_a_square_of_a_matrix():
    matrix, members = np.arange(25.0).reshape(5, 5), np.array([4, 0, 2])
    assert (square_of(matrix, members) == matrix[np.ix_(members, members)]).all()
    for wrong in members + 1, members - 1:
        with pytest.raises(ValueError, match="do not fit"):
            square_of(matrix, wrong)
