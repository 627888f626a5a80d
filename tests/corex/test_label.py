"""The label's factor shows its own features, and claims no more than they tell."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import entropy

import hdlss
from hdlss import CorExClassifier, plot
from hdlss.corex import CorEx, CorExC, CorExSelector
from hdlss.datasets import make_latent_classification

MODELS = [CorExC(8), CorExSelector(8), CorExClassifier(8, max_features=150)]


def grouped_study(shift, seed=0):
    """One marker hides in each of twelve tight groups, which it resembles most."""
    rng = np.random.default_rng(seed)
    y = np.arange(100) % 2
    X = 1.5 * np.repeat(rng.normal(size=(100, 12)), 40, axis=1)
    X += rng.normal(size=X.shape)
    X[:, ::40] += shift * y[:, None]
    return X, y


@pytest.mark.parametrize("model", MODELS)
def test_the_table_lists_the_markers_with_their_direction(model):
    X, y = grouped_study(2.2)
    X[:, 0] *= -1
    table = model.fit(X, y).factor_table(15)
    own = table[table["factor"] == model.label_factors_[0]].set_index("feature")
    assert len(own) >= 10
    assert np.mean(own.index % 40 == 0) >= 0.8
    assert own["direction"][[0, 40]].tolist() == [-1, 1]
    assert len(plot.top_features(model).patches) == len(own)


@pytest.mark.parametrize("model", [*MODELS, CorExC(8, anchor=False)])
def test_shuffled_labels_leave_no_information(model):
    information = [
        model.fit(*grouped_study(0, seed)).label_mutual_information_.max()
        for seed in range(4)
    ]
    assert np.mean(information) < 0.04


def test_a_label_that_no_feature_follows_has_no_features_and_little_correlation():
    model = CorExC(8).fit(*grouped_study(0))
    (factor,) = model.label_factors_
    assert factor not in model.factor_table()["factor"].to_numpy()
    assert model.total_correlation_[factor] < 1
    assert (np.diff(model.total_correlation_) <= 0).all()


def test_information_nears_that_of_a_channel_of_known_noise():
    X, _, truth = make_latent_classification(
        600, 100, return_truth=True, random_state=0
    )
    state = truth.states[:, 0]
    y = np.where(np.arange(600) % 10 == 0, 1 - state, state)
    expected = entropy(np.bincount(y)) - entropy([0.1, 0.9])
    model = CorExC(10).fit(X, y)
    assert_allclose(model.label_mutual_information_.max(), expected, atol=0.06)


@pytest.mark.parametrize("ranking", ["alpha", "mi", "alpha_nonzero"])
def test_a_weak_factor_that_follows_the_label_outranks_strong_ones_that_do_not(ranking):
    rng = np.random.default_rng(0)
    states = rng.integers(2, size=(200, 4))
    y = np.where(rng.random(200) < 0.25, 1 - states[:, 3], states[:, 3])
    X = 2.5 * np.repeat(states, [40, 40, 40, 8], axis=1) + rng.normal(size=(200, 128))
    model = CorExC(5, ranking=ranking, label_weight=1000).fit(X, y)
    weak = np.argmax(model.alpha_[:, -1] * (np.arange(5) != model.label_factors_[0]))
    assert_array_equal(model.selected_factors_[:2], [model.label_factors_[0], weak])


def test_the_chosen_number_keeps_its_scores_and_no_empty_factor():
    X, _ = make_latent_classification(90, 400, n_factors=4, random_state=0)
    model = CorEx().fit(X)
    assert np.median((model.sizing_scores_ > np.log(20)).sum(axis=1)) == 4
    assert len(plot.factor_count(model).lines) == len(model.sizing_scores_) + 1
    with pytest.raises(ValueError, match="was given"):
        plot.factor_count(CorEx(2).fit(X))


def test_factors_that_the_final_fit_leaves_empty_are_dropped(monkeypatch):
    X, _ = make_latent_classification(90, 400, n_factors=4, random_state=0)
    too_many = 9, np.zeros((3, 16))
    monkeypatch.setattr("hdlss.corex._learner.choose_n_factors", lambda *_: too_many)
    model = CorEx().fit(X)
    assert model.transform(X).shape == (90, 4)
    assert_array_equal(np.unique(model.clusters_), [-1, 0, 1, 2, 3])


def test_the_table_is_saved(tmp_path):
    model = CorExClassifier(8).fit(*grouped_study(2.2))
    hdlss.save(model, tmp_path / "model.hdlss")
    assert (
        hdlss.load(tmp_path / "model.hdlss").factor_table().equals(model.factor_table())
    )
