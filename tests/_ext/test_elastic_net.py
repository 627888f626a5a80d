"""The elastic net meets its optimality conditions, and equals scikit-learn's."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.linear_model import ElasticNet

from hdlss._ext._elastic_net import elastic_net


def problem(p, n, seed):
    rng = np.random.default_rng(seed)
    Z = rng.normal(size=(p, n)) * rng.uniform(0.5, 2, (p, 1))
    return Z, Z[0] + rng.normal(size=n), rng.normal(size=p) * (rng.random(p) < 0.2)


@given(
    p=st.integers(1, 40),
    n=st.integers(10, 40),
    seed=st.integers(0, 999),
    dtype=st.sampled_from([np.float32, np.float64]),
)
def test_the_scaled_net_is_optimal_at_its_own_noise(p, n, seed, dtype):
    Z, target, start = problem(p, n, seed)
    slopes, penalty = elastic_net(Z.astype(dtype), target, start, 0.4, 1, 0.01, 1e-14)
    residuals = target - slopes @ Z
    assert penalty == pytest.approx(0.4 * np.sqrt(np.mean(residuals**2)), rel=1e-3)
    pulls = Z @ residuals / n / penalty - slopes
    assert_allclose(pulls[slopes != 0], np.sign(slopes[slopes != 0]), atol=1e-3)
    assert np.abs(pulls).max() < 1 + 1e-3


def test_a_fixed_penalty_gives_scikit_learns_slopes():
    Z, target, start = problem(60, 30, 0)
    slopes, penalty = elastic_net(Z, target, start, 0.1, 1, -1, 1e-18)
    peer = ElasticNet(0.2, l1_ratio=0.5, fit_intercept=False, tol=1e-12)
    assert penalty == 0.1
    assert_allclose(slopes, peer.fit(Z.T, target).coef_, atol=1e-6)


def test_input_that_would_overrun_memory_is_refused():
    Z, target, start = problem(5, 10, 0)
    for given_ in (
        (Z, target[:3], start),
        (Z, target, start[:3]),
        (Z[:0], target, start),
    ):
        with pytest.raises(ValueError, match="needs a feature"):
            elastic_net(*given_, 0.1, 1, -1, 1e-6)
