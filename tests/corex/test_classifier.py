import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import log_loss

from hdlss import CorExClassifier
from hdlss.datasets import make_latent_classification

PUBLISHED = {
    "priors": "uniform",
    "rule": "thesis",
    "calibrate": False,
    "max_features": None,
    "label_weight": 1,
    "anchor": False,
    "significance": 1,
    "init": "random",
    "squash": False,
}


def test_label_factor_holds_the_planted_features():
    X, y, truth = make_latent_classification(
        600, 2000, label_noise=0.0, shuffle=True, return_truth=True, random_state=0
    )
    model = CorExClassifier(max_features=100).fit(X[:100], y[:100])
    assert model.score(X[100:], y[100:]) > 0.95
    assert np.sum(model.clusters_[truth.informative] == model.label_alpha_.argmax()) > 7
    assert model.support_.sum() == 100


@pytest.mark.parametrize("n_states", [2, 3])
def test_thesis_rule_is_equation_3_14_summed_over_all_joint_states(n_states):
    X, y = make_latent_classification(70, 12, n_factors=4, separation=1, random_state=0)
    y[:15] = 2
    model = CorExClassifier(4, n_states=n_states, **PUBLISHED).fit(X, y)
    assert np.count_nonzero(model.label_alpha_) > 1
    training = model._factors.solution.posterior.transpose(1, 0, 2)
    state_given_class = np.stack([training[..., y == c].mean(2) for c in range(3)], 2)
    ratio = state_given_class * np.bincount(y) / 70 / training.mean(2, keepdims=True)
    posterior, factors = model.factor_probabilities(X), np.arange(4)
    expected = sum(
        np.outer(
            posterior[:, factors, states].prod(axis=1),
            (ratio[factors, states] ** model.label_alpha_[:, None]).prod(axis=0),
        )
        for states in itertools.product(range(n_states), repeat=4)
    )
    assert_allclose(model.predict_proba(X), expected / expected.sum(1)[:, None], 1e-6)


def test_posterior_rule_counts_the_prior_once():
    X, y = make_latent_classification(200, 30, n_factors=3, random_state=0)
    y[:100] = 0
    options = {**PUBLISHED, "rule": "posterior", "priors": "empirical"}
    model = CorExClassifier(3, **options).fit(X, y)
    unknown = model.predict_proba(np.full((1, 30), np.nan))[0]
    assert_allclose(unknown, model.priors_, atol=0.02)


@pytest.mark.parametrize(
    "options", [{}, {"n_components": "auto"}, {"rule": "posterior"}, {"n_states": 3}]
)
def test_probabilities_are_accurate_and_calibrated(options):
    results = []
    for seed in range(6):
        X, y = make_latent_classification(600, random_state=seed)
        model = CorExClassifier(**options).fit(X[:100], y[:100])
        probabilities = model.predict_proba(X[100:])
        confidence, loss = probabilities.max(1).mean(), log_loss(y[100:], probabilities)
        results.append((model.score(X[100:], y[100:]), confidence, loss))
    accuracy, confidence, loss = np.mean(results, axis=0)
    assert accuracy > 0.88
    # Flipped labels, 5% here, make one temperature err on the side of caution.
    assert accuracy - 0.07 < confidence < accuracy + 0.02
    assert loss < 0.3


def test_learns_a_label_caused_by_the_features():
    X, _ = make_latent_classification(
        1200, 30, n_factors=3, separation=4, random_state=0
    )
    # A contrast inside one group: the factor's state says nothing of it.
    y = X[:, 0] > np.sign(np.corrcoef(X[:, :2].T)[0, 1]) * X[:, 1]
    mixed, factors_alone = (
        CorExClassifier(3, direct_weight=weight)
        .fit(X[:200], y[:200])
        .score(X[200:], y[200:])
        for weight in (0.5, 0.0)
    )
    assert mixed > 0.85
    assert mixed > factors_alone


def test_the_published_probabilities_add_no_prior_to_equation_3_14():
    X, y = make_latent_classification(200, 40, random_state=0)
    rows = np.append(np.flatnonzero(y == 0)[:80], np.flatnonzero(y == 1)[:20])
    published, unweighted = (
        CorExClassifier.published(3, **changes).fit(X[rows], y[rows])
        for changes in ({}, {"priors": "uniform"})
    )
    assert_allclose(published.predict_proba(X), unweighted.predict_proba(X))
