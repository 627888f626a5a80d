import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse

from hdlss._ext._inverse import invert_factored
from hdlss.covariance._triangle import Triangle, _envelope, _invert_sparse


@pytest.mark.parametrize("by_lu", [False, True])
@given(size=st.integers(1, 60), shift=st.floats(-1, 1), seed=st.integers(0, 2**31))
def test_inverts_exactly_the_positive_definite(simd_path, by_lu, size, shift, seed):
    rng = np.random.default_rng(seed)
    matrix = np.triu(
        rng.standard_normal((size, size)) * (rng.random((size, size)) < 0.1)
    )
    matrix += matrix.T
    least = np.copysign(0.01, shift) + shift
    matrix += (least - np.linalg.eigvalsh(matrix)[0]) * np.eye(size)
    whole = sparse.csr_array(matrix)
    inverse = _invert_sparse(whole) if by_lu else Triangle.of(whole).invert()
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


def test_the_envelope_of_a_shuffled_chain_is_one_entry_a_row():
    chain = np.eye(50) + np.eye(50, k=1) + np.eye(50, k=-1)
    order = np.random.default_rng(0).permutation(50)
    assert _envelope(sparse.csr_array(chain[order][:, order])) == 2 * 49 / 50**2
    assert _envelope(sparse.csr_array(np.ones((50, 50)))) == 49 / 50
