import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from hdlss._ext._columns import class_moments, squashed

SHAPES = st.tuples(st.integers(1, 20), st.sampled_from([1, 7, 8, 33, 513, 1030]))


def gappy(shape, seed):
    rng = np.random.default_rng(seed)
    X = rng.standard_cauchy(shape) + 1e4 * rng.normal(size=shape[1])
    return np.where(rng.random(shape) < 0.2, np.nan, X)


@given(shape=SHAPES, seed=st.integers(0, 999))
def test_moments_match_pandas(simd_path, shape, seed):
    X, codes = gappy(shape, seed), np.arange(shape[0]) % 3
    by_class = pd.DataFrame(X).groupby(codes)
    expected = (
        by_class.count(),
        by_class.mean(),
        by_class.var(ddof=0) * by_class.count(),
    )
    found = class_moments(X, codes, codes.max() + 1)
    assert_allclose(found, np.nan_to_num(expected), rtol=1e-7, atol=1e-12)


@given(
    shape=SHAPES, seed=st.integers(0, 999), scale=st.sampled_from([1e-200, 1e-3, 1e4])
)
def test_the_squash_matches_numpy(simd_path, shape, seed, scale):
    X, median, spread = (
        gappy(shape, seed),
        np.arange(shape[1]) / 2,
        np.full(shape[1], scale),
    )
    expected = np.arcsinh(np.clip((X - median) / spread, -1e100, 1e100))
    assert_allclose(
        squashed(X, median, spread, 1e100), expected, rtol=1e-13, atol=1e-14
    )


def test_input_that_would_overrun_memory_is_refused():
    for codes in [0, 2], [0, -1], [0]:
        with pytest.raises(ValueError, match="each row a class"):
            class_moments(np.zeros((2, 3)), np.array(codes, np.intp), 2)
    with pytest.raises(ValueError, match="Each column"):
        squashed(np.zeros((2, 3)), np.zeros(2), np.ones(3), 1.0)
