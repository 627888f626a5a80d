import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import block_diag
from scipy.stats import norm

from hdlss import BlockLDA
from hdlss.datasets import make_block_gaussian


def test_is_fishers_rule_with_a_block_diagonal_covariance():
    X, y = make_block_gaussian(200, 12, block_size=4, weights=[3, 1], random_state=0)
    model = BlockLDA(
        priors="empirical",
        selection="none",
        shrinkage=0.0,
        squash=False,
        calibrate=False,
    )
    model.fit(X, y)
    assert sorted(map(sorted, model.blocks_)) == np.arange(12).reshape(3, 4).tolist()
    means = np.array([X[y == c].mean(axis=0) for c in (0, 1)])
    blocks = np.split(X - means[y], 3, axis=1)
    covariance = block_diag(*(r.T @ r / 198 for r in blocks)) + 1e-3 * np.diag(X.var(0))
    direction = np.linalg.solve(covariance, means[1] - means[0])
    expected = (X - means.mean(axis=0)) @ direction + np.log(1 / 3)
    assert_allclose(model.decision_function(X), expected, atol=1e-8)


def test_nears_the_bayes_error_and_beats_the_diagonal_rule():
    X, y, truth = make_block_gaussian(
        3300, 500, separation=3.5, shuffle=True, return_truth=True, random_state=0
    )
    model = BlockLDA().fit(X[:300], y[:300])
    diagonal = BlockLDA(max_block_size=1).fit(X[:300], y[:300])
    accuracy = model.score(X[300:], y[300:])
    assert accuracy == pytest.approx(norm.cdf(3.5 / 2), abs=0.03)
    assert accuracy > diagonal.score(X[300:], y[300:]) + 0.03
    assert np.mean(model.support_ == truth.informative) > 0.97
