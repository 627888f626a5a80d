import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm

from hdlss.stats import detection_boundary, jin_cai, meinshausen_rice


def pvalues(share, shift, seed=0, size=5000):
    z = np.random.default_rng(seed).standard_normal(size)
    z[: int(share * size)] += shift
    return 2 * norm.sf(np.abs(z))


@pytest.mark.parametrize("estimator", [meinshausen_rice, jin_cai])
@pytest.mark.parametrize("share", [0.0, 0.05, 0.4])
def test_recovers_the_share_of_strong_signals(estimator, share):
    assert estimator(pvalues(share, 6)) == pytest.approx(share, abs=0.02)


@pytest.mark.parametrize("share", [0.0, 0.1])
def test_meinshausen_rice_is_a_lower_bound(share):
    bounds = [meinshausen_rice(pvalues(share, 3, seed, 1000)) for seed in range(300)]
    assert np.mean(np.array(bounds) > share) < 0.08


def test_boundary_values():
    assert_allclose(detection_boundary([0.3, 0.6, 0.75, 0.84]), [0, 0.1, 0.25, 0.36])
    with pytest.raises(ValueError, match="sparsity"):
        detection_boundary(1.1)
