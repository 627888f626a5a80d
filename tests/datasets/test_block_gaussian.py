import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist

from hdlss.datasets import make_block_gaussian


@pytest.mark.parametrize("shuffle", [False, True])
def test_covariance_and_distances_are_as_stated(shuffle):
    X, y, truth = make_block_gaussian(
        30_000,
        14,
        n_classes=3,
        block_size=4,
        n_informative_blocks=2,
        separation=3.0,
        shuffle=shuffle,
        return_truth=True,
        random_state=0,
    )
    same = truth.clusters[:, None] == truth.clusters
    covariance = 0.6 * same + 0.4 * np.eye(14)
    residuals = X - truth.means[y]
    assert_allclose(residuals.T @ residuals / len(X), covariance, atol=0.03)
    assert_allclose(pdist(truth.means, "mahalanobis", VI=np.linalg.inv(covariance)), 3)
    assert_array_equal(truth.means.any(axis=0), truth.informative)


@pytest.mark.parametrize("weights", [[1, 1], [4, 1], [1, 2, 3, 4]])
def test_the_best_rule_has_the_bayes_error_asked_for(weights):
    X, y, truth = make_block_gaussian(
        100_000,
        4,
        n_classes=len(weights),
        weights=weights,
        bayes_error=0.12,
        return_truth=True,
        random_state=0,
    )
    slopes = np.linalg.solve(0.6 + 0.4 * np.eye(4), truth.means.T)
    scores = X @ slopes - (truth.means.T * slopes).sum(axis=0) / 2 + np.log(weights)
    assert np.mean(scores.argmax(axis=1) != y) == pytest.approx(0.12, abs=0.004)


def test_weights_set_the_class_sizes():
    _, y = make_block_gaussian(40, 20, weights=[3, 1], random_state=0)
    assert np.bincount(y).tolist() == [30, 10]


@pytest.mark.parametrize(
    "bad",
    [
        {"correlation": 1.0},
        {"bayes_error": 0.5},
        {"weights": [1]},
        {"n_informative_blocks": 101},
    ],
)
def test_bad_arguments_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        make_block_gaussian(**bad)
