import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from hdlss.evaluation.running._baselines import with_penalty
from hdlss.stats._calibration import fit_softmax, fit_temperature
from hdlss.stats._folds import inner_folds


@given(st.lists(st.integers(2, 12), min_size=2, max_size=6))
def test_every_training_part_has_every_class(counts):
    codes = np.repeat(np.arange(len(counts)), counts)
    folds = inner_folds(codes, np.random.RandomState(0))
    for fold in np.unique(folds):
        assert set(codes[folds != fold]) == set(codes)


def test_recovers_a_planted_temperature():
    rng = np.random.default_rng(0)
    logit = 2 * rng.standard_normal(20_000)
    codes = (rng.uniform(size=len(logit)) < expit(logit)).astype(int)
    scores = np.column_stack([np.zeros_like(logit), 30 * logit])
    assert fit_temperature(scores, codes, np.full(2, 0.5)) == pytest.approx(
        30, rel=0.05
    )


def test_few_rows_without_error_do_not_claim_certainty():
    codes = np.arange(20) % 2
    temperature = fit_temperature(1000.0 * np.eye(2)[codes], codes, np.full(2, 0.5))
    assert expit(1000 / temperature) == pytest.approx(0.97, abs=0.01)
    codes = codes[:8]
    temperature = fit_temperature(1000.0 * np.eye(2)[codes], codes, np.full(2, 0.5))
    assert 0.6 < expit(1000 / temperature) < 0.8


def test_the_softmax_fit_is_a_balanced_logistic_regression():
    rng, y = np.random.default_rng(0), np.arange(70) % 4 % 3
    X = rng.normal(size=(70, 2)) + np.eye(3)[y, :2]
    design = np.kron(X, np.eye(3)).reshape(70, 3, 6)
    slopes = fit_softmax(design, y, np.full(6, 0.5)).reshape(2, 3).T
    peer = LogisticRegression(fit_intercept=False, class_weight="balanced", tol=1e-9)
    peer = with_penalty(peer, 2)
    np.testing.assert_allclose(slopes, peer.fit(X, y).coef_, atol=1e-4)
