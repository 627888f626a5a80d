import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse

from hdlss._ext._inverse import invert_factored
from hdlss.covariance._triangle import Triangle


@pytest.mark.parametrize("method", ["invert", "_invert_sparse"])
@given(size=st.integers(1, 60), shift=st.floats(-1, 1), seed=st.integers(0, 2**31))
def test_inverts_exactly_the_positive_definite(simd_path, method, size, shift, seed):
    rng = np.random.default_rng(seed)
    matrix = np.triu(
        rng.standard_normal((size, size)) * (rng.random((size, size)) < 0.1)
    )
    matrix += matrix.T
    least = np.copysign(0.01, shift) + shift
    matrix += (least - np.linalg.eigvalsh(matrix)[0]) * np.eye(size)
    inverse = getattr(Triangle.of(sparse.csr_array(matrix)), method)()
    if least < 0:
        assert inverse is None
    else:
        assert_allclose(inverse.in_order(), np.linalg.inv(matrix), atol=1e-8)
        assert_allclose(
            inverse.log_determinant, np.linalg.slogdet(matrix)[1], atol=1e-8
        )


def test_factor_with_a_row_outside_it_is_refused():
    with pytest.raises(ValueError, match="compressed columns"):
        invert_factored(
            np.int32([0, 2, 3]), np.int32([0, 2, 1]), np.ones(3), np.ones(2)
        )
