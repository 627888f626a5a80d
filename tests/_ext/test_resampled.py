"""The graphical lasso on resamples, against one exact solution for each."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from hdlss._ext._resampled import MAX_GROUP_SIZE, resampled_edges
from hdlss.covariance import BlockStructure, graphical_lasso
from hdlss.covariance.blocks import _skeleton


def problem(sizes, n_resamples, seed=0, n_samples=30):
    rng, codes = np.random.default_rng(seed), np.arange(n_samples) % 3
    features = rng.normal(size=(sum(sizes), n_samples))
    features += rng.normal(size=(len(sizes), n_samples)).repeat(sizes, axis=0)
    features /= np.linalg.norm(features, axis=1, keepdims=True)
    draws = rng.poisson(1.0, (n_resamples, n_samples)) + (np.arange(n_samples) < 6)
    return features, np.cumsum([0, *sizes], dtype=np.intp), codes, draws.astype(float)


def twin(features, bounds, codes, draws, alpha):
    """Partial correlations as [resample, feature, feature], above the diagonal."""
    groups = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
    found = []
    for times in draws.astype(int):
        X, y = features.T.repeat(times, axis=0), codes.repeat(times)
        X = X - np.array([X[y == c].mean(axis=0) for c in range(3)])[y]
        S = np.atleast_2d(np.corrcoef(X.T)) * (groups[:, None] == groups)
        precision = graphical_lasso(S, alpha, tol=1e-9).precision.toarray()
        scale = precision.diagonal() ** -0.5
        found.append(np.triu(precision * scale * scale[:, None], 1))
    return np.array(found)


def check(arguments, alpha):
    ends, counts, squares, unsolved = resampled_edges(*arguments, alpha, 1e-5)
    partial = twin(*arguments, alpha)
    found = np.zeros((2, *partial.shape[1:]))
    found[:, ends[0], ends[1]] = counts, squares
    assert not unsolved.any()
    assert_allclose(found[1], np.square(partial).sum(axis=0), atol=2e-4)
    assert (found[0] >= (np.abs(partial) > 1e-4).sum(axis=0)).all()
    assert found[0].sum() <= 1.002 * np.count_nonzero(partial) + 1


@pytest.mark.usefixtures("simd_path")
@pytest.mark.parametrize("n_resamples", [1, 16, 19])
def test_edges_are_those_of_the_exact_solutions(n_resamples):
    check(problem([2, 37, 1, 5], n_resamples), 0.3)


@settings(max_examples=15)
@given(st.lists(st.integers(1, 12), min_size=1, max_size=3), st.integers(0, 99))
def test_any_groups(sizes, seed):
    check(problem(sizes, 3, seed), 0.2 + seed / 150)


def test_a_feature_that_is_constant_in_a_resample_has_no_edge_there():
    features, bounds, codes, draws = problem([3], 2)
    features[:2] = 0.1 * (1 + codes)
    features[:2, -1], draws[:, -1] = 1, [0, 2]
    ends, counts, *_ = resampled_edges(features, bounds, codes, draws, 0.9, 1e-4)
    assert (ends.tolist(), counts.tolist()) == ([[0], [1]], [1])


@pytest.mark.parametrize(
    ("place", "change"),
    [
        (1, lambda bounds: bounds + 1),
        (1, lambda bounds: bounds[:1]),
        (1, lambda bounds: bounds[[0, 2, 1, 2]]),
        (2, lambda codes: codes - 1),
        (2, lambda codes: codes[1:]),
        (3, lambda draws: draws[:0]),
        (3, lambda draws: 0 * draws),
        (3, lambda draws: np.nan * draws),
    ],
)
def test_arguments_that_do_not_fit_are_refused(place, change):
    arguments = list(problem([2, 3], 2))
    arguments[place] = change(arguments[place])
    with pytest.raises(ValueError, match="do not fit"):
        resampled_edges(*arguments, 0.3, 1e-3)
    with pytest.raises(ValueError, match="do not fit"):
        resampled_edges(*problem([MAX_GROUP_SIZE + 1], 1), 0.3, 1e-3)


@pytest.mark.parametrize("cause", ["too large", "not solved"])
def test_groups_that_the_kernel_leaves_get_the_same_blocks(cause, monkeypatch):
    features, _, codes, _ = problem([6] * 5, 1, n_samples=300)
    expected = BlockStructure(0.25).fit(features.T, codes)
    if cause == "too large":
        monkeypatch.setattr(_skeleton, "MAX_GROUP_SIZE", 3)
    else:
        # No descent meets a negative tolerance.
        monkeypatch.setattr(
            _skeleton, "resampled_edges", lambda *a: resampled_edges(*a[:-1], -1.0)
        )
    found = BlockStructure(0.25).fit(features.T, codes)
    assert_array_equal(found.labels_, expected.labels_)
    assert len(found.blocks_) == 5
    assert abs(found.edge_frequencies_ - expected.edge_frequencies_).max() <= 0.05
