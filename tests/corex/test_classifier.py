import numpy as np

from hdlss import CorExClassifier
from hdlss.datasets import make_latent_classification


def test_label_factor_holds_the_planted_features():
    X, y, truth = make_latent_classification(
        600, 2000, label_noise=0.0, shuffle=True, return_truth=True, random_state=0
    )
    model = CorExClassifier(max_features=100).fit(X[:100], y[:100])
    assert model.score(X[100:], y[100:]) > 0.9
    strongest = model.alpha_[model.label_alpha_ == 1].max(axis=0)
    assert np.median(strongest[truth.clusters == 0]) == 1
