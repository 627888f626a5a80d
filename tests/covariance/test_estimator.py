import inspect
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import covariance as peer
from sklearn.exceptions import ConvergenceWarning

from hdlss.covariance import (
    GraphicalLasso,
    GraphicalLassoCV,
    _estimator,
    graphical_lasso,
)
from hdlss.datasets import make_block_gaussian

X = 3 + make_block_gaussian(120, 12, block_size=3, random_state=0)[0] * np.linspace(
    1, 2, 12
)


@pytest.mark.parametrize("assume_centered", [False, True])
def test_agrees_with_scikit_learn_where_that_converges(assume_centered):
    options = {"alpha": 0.3, "assume_centered": assume_centered, "tol": 1e-9}
    ours = GraphicalLasso(**options).fit(X)
    theirs = peer.GraphicalLasso(enet_tol=1e-13, max_iter=10_000, **options).fit(X)
    assert sparse.issparse(ours.precision_)
    assert_allclose(ours.get_precision(), theirs.precision_, atol=1e-6)
    assert_allclose(ours.covariance_, theirs.covariance_, atol=1e-5)
    assert_allclose(ours.location_, theirs.location_)
    assert_allclose(ours.mahalanobis(X[:5]), theirs.mahalanobis(X[:5]), rtol=1e-5)
    assert_allclose(ours.score(X[:30]), theirs.score(X[:30]), rtol=1e-6)
    for norm in [(), ("spectral", False, False)]:
        expected = theirs.error_norm(np.eye(12), *norm)
        assert_allclose(ours.error_norm(np.eye(12), *norm), expected, rtol=1e-5)


@pytest.mark.parametrize("ours", [GraphicalLasso, GraphicalLassoCV])
def test_accepts_every_parameter_of_scikit_learns(ours):
    theirs = inspect.signature(getattr(peer, ours.__name__)).parameters
    assert theirs.keys() <= inspect.signature(ours).parameters.keys()


@pytest.mark.parametrize("alpha", [0.55, 0.55 + np.eye(600)])
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_data_and_their_covariance_give_one_result(alpha, n_jobs):
    wide = make_block_gaussian(50, 600, shuffle=True, random_state=0)[0]
    S = np.cov(wide.T, bias=True)
    expected = graphical_lasso(S, alpha, penalize_diagonal=True).precision.toarray()
    model = GraphicalLasso(alpha, penalize_diagonal=True, n_jobs=n_jobs)
    assert_allclose(model.fit(wide).get_precision(), expected, atol=1e-4)
    model.set_params(covariance="precomputed")
    assert_array_equal(model.fit(S).get_precision(), expected)


def test_no_square_matrix_is_formed():
    wide = make_block_gaussian(40, 6000, correlation=0.9, separation=0, random_state=0)[
        0
    ]
    tracemalloc.start()
    model = GraphicalLasso(0.95).fit(wide)
    model.score(wide)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert model.precision_.nnz > 7000
    assert peak < 6000**2  # one byte for each entry


@pytest.mark.parametrize(("scale", "offset"), [(1e-12, 0), (1e12, 0), (1, 1e8)])
def test_units_change_only_the_units(scale, offset):
    expected = GraphicalLasso(0.3).fit(X).get_precision()
    model = GraphicalLasso(0.3 * scale**2).fit(X * scale + offset)
    assert_allclose(model.get_precision() * scale**2, expected, atol=1e-4)


@pytest.mark.parametrize("model", [GraphicalLasso(0.3), GraphicalLassoCV()])
def test_constant_feature_is_counted_and_changes_nothing(model):
    expected = model.fit(X).get_precision()
    model.fit(np.column_stack([X, np.full(120, 0.1)]))
    assert model.n_constant_features_ == 1
    assert_allclose(
        model.get_precision()[:12], np.pad(expected, [(0, 0), (0, 1)]), atol=1e-6
    )


@pytest.mark.parametrize("model", [GraphicalLasso(), GraphicalLassoCV()])
@pytest.mark.parametrize(
    ("data", "message"),
    [
        (pd.DataFrame({"a": [1, 2], "b": [1, np.nan]}), "NaN in row 1, column 'b'"),
        (np.ones((9, 3)), "Every feature is constant"),
        (X * 1e200, "Column 0 .*Rescale"),
    ],
)
def test_bad_data_is_named(model, data, message):
    with pytest.raises(ValueError, match=message):
        model.fit(data)


def test_failure_to_converge_warns():
    with pytest.warns(ConvergenceWarning, match="violation of"):
        assert not GraphicalLasso(max_iter=1).fit(X[:8]).converged_


def test_dense_matrix_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(_estimator, "MAX_DENSE_SIZE", 11)
    with pytest.raises(ValueError, match="Use precision_"):
        _ = GraphicalLasso(0.3).fit(X).covariance_
