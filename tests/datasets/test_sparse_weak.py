import numpy as np
import pytest
from numpy.testing import assert_allclose

from hdlss.datasets import make_sparse_weak


@pytest.mark.parametrize("size", [1, 4])
def test_share_and_non_centrality_are_as_stated(size):
    X, y, truth = make_sparse_weak(
        41,
        400 * size,
        sparsity=0.5,
        strength=0.7,
        block_size=size,
        return_truth=True,
        random_state=0,
    )
    gaps = np.diff(truth.means, axis=0).reshape(400, size)
    precision = np.linalg.inv(0.6 + 0.4 * np.eye(size))
    non_centrality = 21 * 20 / 41 * np.einsum("bi,ij,bj->b", gaps, precision, gaps)
    informative = truth.informative[::size]
    assert informative.sum() == 20
    assert_allclose(non_centrality, 1.4 * np.log(400) * informative)
    assert np.std(X - truth.means[y]) == pytest.approx(1, abs=0.03)
