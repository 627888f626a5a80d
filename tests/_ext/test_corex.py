import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from hdlss._ext import _corex
from hdlss._utils.threads import Workers
from hdlss.corex._solver import iterate
from reference import corex as twin


def assert_matches_twin(n, p, m, gaps, seed):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n, p))
    X[rng.uniform(size=X.shape) < gaps] = np.nan
    labels = np.where(rng.uniform(size=n) < gaps, -1, rng.integers(3, size=n))
    on = rng.uniform(size=(m, n))
    least = (np.arange(m) == 0).astype(float)
    step = iterate(X.T.copy(), labels.astype(np.int32), on, least, Workers())
    q = np.stack([1 - on.T, on.T], axis=2)
    alpha, q, correlation = twin.iterate(X, labels, q, least)
    assert_allclose(step.alpha(p).toarray(), alpha[:-1].T)
    assert_allclose(step.label_alpha, alpha[-1])
    assert_allclose(step.posterior, q[..., 1].T, atol=1e-9)
    assert_allclose(step.total_correlation, correlation, atol=1e-9)


@given(
    n=st.sampled_from([7, 8, 9, 63, 64, 65, 130]),
    p=st.integers(1, 70),
    m=st.integers(1, 19),
    gaps=st.sampled_from([0.0, 0.1]),
    seed=st.integers(0, 2**31),
)
def test_iteration_matches_twin(simd_path, n, p, m, gaps, seed):
    assert_matches_twin(n, p, m, gaps, seed)


@pytest.mark.parametrize(("n", "p"), [(20, 1100), (2100, 4)])
def test_iteration_matches_twin_across_chunks(simd_path, n, p):
    assert_matches_twin(n, p, 3, 0.02, 0)


def test_mismatched_shapes_are_refused():
    factors = _corex.Factors(np.full((2, 5), 0.5), 0.5)
    with pytest.raises(ValueError, match="column for each sample"):
        _corex.explain_features(
            factors, np.zeros((3, 4)), 0.25, np.zeros((2, 5)), np.zeros(2)
        )
