import numpy as np
from numpy.testing import assert_array_equal

from hdlss.corex import CorExSelector
from hdlss.datasets import make_block_gaussian, make_latent_classification

X, y, TRUTH = make_latent_classification(
    100, 1000, shuffle=True, return_truth=True, random_state=1
)


def test_keeps_the_features_of_the_labels_factor():
    selector = CorExSelector().fit(X, y)
    support = selector.get_support()
    assert_array_equal(support, selector.alpha_[selector.label_alpha_.argmax()] > 0)
    assert support[TRUTH.informative].all()
    assert support.sum() < 30


def test_top_features_are_the_planted_ones_and_can_pass_the_factor():
    top = CorExSelector(n_features=10).fit(X, y)
    assert_array_equal(top.transform(X), X[:, TRUTH.informative])
    assert CorExSelector(n_features=500).fit_transform(X, y).shape == (100, 500)
    assert sorted(top.ranking_) == list(range(1, 1001))


def test_every_class_contributes():
    labels = np.arange(90) % 3
    noise = make_block_gaussian(90, 300, separation=0, random_state=0)[0]
    noise[:, [0, 100, 200]] += 4 * np.eye(3)[labels]
    selector = CorExSelector(n_features=3).fit(noise, labels)
    assert selector.get_support(indices=True).tolist() == [0, 100, 200]
