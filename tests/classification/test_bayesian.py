import numpy as np
from numpy.testing import assert_allclose
from scipy.special import log_softmax
from scipy.stats import zscore

from hdlss import BayesianBlockClassifier
from hdlss.datasets import make_block_gaussian
from reference.predictive import log_evidence


def test_exact_posterior_is_a_ratio_of_evidences(simd_path):
    X, y = make_block_gaussian(90, 11, n_classes=3, block_size=4, random_state=0)
    X = zscore(X)
    new = np.random.default_rng(0).standard_normal((5, 11))
    model = BayesianBlockClassifier(
        prior_strength=7.0, selection="none", shrinkage=0, squash=False, calibrate=False
    ).fit(X, y)
    assert sorted(map(len, model.blocks_)) == [3, 4, 4]

    residuals = X - np.array([X[y == c].mean(axis=0) for c in range(3)])[y]
    expected = np.zeros((5, 3))
    for block in model.blocks_:
        k, r = len(block), residuals[:, block]
        prior = 0.01, k + 1 + 7.0, 7.0 * (r.T @ r / 87 + 1e-3 * np.eye(k))
        for row, c in np.ndindex(5, 3):
            seen = X[y == c][:, block]
            expected[row, c] += log_evidence(np.vstack([seen, new[row, block]]), *prior)
            expected[row, c] -= log_evidence(seen, *prior)
    assert_allclose(model.predict_log_proba(new), log_softmax(expected, 1), atol=1e-8)


def test_separates_classes_that_differ_only_in_spread():
    y = np.arange(400) % 2
    X = np.random.default_rng(0).standard_normal((400, 20)) * (1 + y[:, None])
    model = BayesianBlockClassifier(prior_strength=5.0, selection="none")
    assert model.fit(X[:200], y[:200]).score(X[200:], y[200:]) > 0.93


def test_row_of_gaps_gets_the_priors():
    X, y = make_block_gaussian(60, 30, weights=[2, 1], random_state=0)
    model = BayesianBlockClassifier(priors="empirical").fit(X, y)
    assert_allclose(model.predict_proba(np.full((1, 30), np.nan)), [[2 / 3, 1 / 3]])
