import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import norm

from hdlss.datasets import make_latent_classification


def test_features_follow_their_own_factor_alone():
    X, y, truth = make_latent_classification(
        20_000, 40, n_factors=3, shuffle=True, return_truth=True, random_state=0
    )
    assert_allclose(truth.states.mean(axis=0), truth.probabilities, atol=0.02)
    tied = np.abs(np.corrcoef(X.T, truth.states.T)[:40, 40:]) > 0.05
    assert_array_equal(tied, truth.clusters[:, None] == np.arange(3))
    flipped = np.mean(y != truth.states[:, 0])
    assert flipped == pytest.approx(norm.cdf(-0.5 / 0.3), abs=0.005)


def test_observed_label_is_the_documented_function_of_the_features():
    X, y = make_latent_classification(
        200, process="observed", label_noise=0.0, random_state=0
    )
    drive = sum(np.tanh(X[:, i]) + X[:, i] * X[:, (i + 1) % 10] / 4 for i in range(10))
    assert_array_equal(y, drive > drive.mean())


def test_seed_repeats_the_data():
    first, second = (make_latent_classification(random_state=3)[0] for _ in range(2))
    assert_array_equal(first, second)


def test_too_few_features_are_refused():
    with pytest.raises(ValueError, match="at least 50"):
        make_latent_classification(20, 30, features_per_factor=5)
