import numpy as np
import pytest
from numpy.testing import assert_allclose

from hdlss import plot


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("shape", [(60, 1500), (600, 60)])
def test_noise_follows_the_law(shape, standardize):
    X = 3 * np.random.default_rng(0).standard_normal(shape)
    sample, law, _ = plot.eigenvalues(X, standardize=standardize).lines
    assert_allclose(sample.get_ydata(), law.get_ydata(), rtol=0.1)


def test_a_factor_stands_above_the_edge():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((50, 800)) + 0.5 * rng.standard_normal((50, 1))
    assert plot.eigenvalues(X).lines[2].get_label() == "Upper edge: 1 above"
