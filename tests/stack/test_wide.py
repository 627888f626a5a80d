"""A wide table's shortlist, single precision and threads, against the plain fit."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from hdlss import HDLSSClassifier, HDLSSRegressor
from hdlss.stack import _ridge
from hdlss.stats._span import ridge_path


@pytest.mark.parametrize("size", [None, 7, 2000])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_shortlist_changes_little_and_threads_nothing(monkeypatch, size, n_classes):
    rng, y = np.random.default_rng(0), np.arange(241) % 5 % n_classes
    X = rng.normal(size=(241, 4000)) + y[:, None] * (np.arange(4000) < 20)
    X[rng.random(X.shape) < 0.02], X[:, 5] = np.nan, 1
    given, new = (X[:41], y[:41]), X[41:]
    short = HDLSSClassifier(max_features=size).fit(*given)
    threaded = HDLSSClassifier(max_features=size, n_jobs=2).fit(*given)
    assert_array_equal(threaded.coef_, short.coef_)
    monkeypatch.setattr(_ridge, "SHORTLIST", 4000)
    exact = HDLSSClassifier(max_features=size).fit(*given)
    scores = [model.decision_function(new).ravel() for model in (short, exact)]
    assert np.corrcoef(scores)[0, 1] > 0.995


def test_an_exact_linear_law_survives_single_precision():
    rng = np.random.default_rng(0)
    amounts = rng.random((90, 5))
    X = amounts @ rng.normal(size=(5, 3000))
    model = HDLSSRegressor().fit(X[:60], amounts[:60, 0])
    assert model.score(X[60:], amounts[60:, 0]) > 0.9999


@pytest.mark.parametrize("size", [1, 2, 3, 40, 150])
def test_the_path_of_penalties_solves_each_system(size):
    rng, penalties = np.random.default_rng(size), np.array([1e-3, 1, 50])
    rows, vector = rng.normal(size=(size, 30)), rng.normal(size=size)
    gram = rows @ rows.T
    expected = [np.linalg.solve(gram + own * np.eye(size), vector) for own in penalties]
    assert_allclose(ridge_path(gram, vector, penalties).T, expected, rtol=1e-6)
