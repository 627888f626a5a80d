"""The discretisers on data with missing values."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from hdlss._ext._naive_bayes import CellTable
from hdlss.preprocessing import (
    ChiMergeDiscretizer,
    ErrorDiscretizer,
    MDLDiscretizer,
    OneRDiscretizer,
)


def gappy():
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    X = rng.normal(size=(60, 12)) + 3 * y[:, None]
    X[rng.random(X.shape) < np.linspace(0, 0.6, 12)] = np.nan
    return np.column_stack([X, np.full(60, np.nan), np.where(y, X[:, 0], np.nan)]), y


@pytest.mark.parametrize(
    "model",
    [
        MDLDiscretizer(),
        ChiMergeDiscretizer(),
        ChiMergeDiscretizer(min_bins=50),
        OneRDiscretizer(40),
    ],
)
def test_each_feature_is_cut_as_its_observed_values_would_be(model):
    X, y = gappy()
    found = clone(model).fit(X, y)
    for x, cuts in zip(X.T[:12], found.cut_points_, strict=False):
        seen = ~np.isnan(x)
        assert_array_equal(
            cuts, clone(model).fit(x[seen, None], y[seen]).cut_points_[0]
        )
    assert found.n_bins_[12] == 1
    assert_array_equal(np.isnan(found.transform(X)), np.isnan(X))


def test_shared_ranks_are_quantiles_of_the_observed_values():
    X, y = gappy()
    model = ErrorDiscretizer.published(n_candidates=1).fit(X, y)
    shares = np.nanmean(model.transform(X)[:, :12], axis=0)
    assert_allclose(shares, 0.5, atol=0.03)


def test_an_unseen_cell_drops_its_term():
    rng, y = np.random.default_rng(0), np.arange(30) % 3
    cells, seen = (
        rng.integers(3, size=(1, 30), dtype=np.uint8),
        rng.random((1, 30)) < 0.7,
    )
    arguments = np.arange(3, dtype=np.uint8), np.full((5, 1), 2.0)
    found, grades = CellTable(cells, y, seen).evidence(
        *arguments, np.arange(30)[:, None]
    )
    complete = CellTable(cells[seen][None], y[seen[0]])
    expected, own = complete.evidence(*arguments, np.arange(seen.sum())[:, None])
    assert_allclose(found[:, seen[0]], expected)
    assert not found[:, ~seen[0]].any()
    assert grades == own
