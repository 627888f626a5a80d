"""``explain``, ``prepare`` and the rules' sensitivities."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from hdlss import (
    BayesianBlockClassifier,
    BlockLDA,
    CohortPredictor,
    CorExClassifier,
    HDLSSClassifier,
)
from hdlss.datasets import make_block_gaussian
from hdlss.preprocessing import RobustSquash

MODELS = [
    HDLSSClassifier(),
    HDLSSClassifier(max_features=5, squash=False, priors="empirical"),
    CorExClassifier(),
    CorExClassifier(3, n_states=3, direct_weight=0, marginals={"g0": "discrete"}),
    BlockLDA(),
    BlockLDA(covariance="graphical_lasso", alpha=0.3, weighting="stacked"),
    BayesianBlockClassifier(),
    BayesianBlockClassifier(prior_strength=2, selection="none", calibrate=False),
]


def study(n_classes=2):
    X, y = make_block_gaussian(90, 40, n_classes=n_classes, random_state=0)
    X[:, 0] = X[:, 0] > 0
    X = pd.DataFrame(X).add_prefix("g").rename(index="s{}".format)
    return X[:70], np.array(list("abc"))[y[:70]], X[70:]


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
def test_contributions_sum_to_the_decision(model, n_classes):
    X, y, new = study(n_classes)
    gaps = np.random.default_rng(0).random(new.shape) < np.linspace(-1, 1, 20)[:, None]
    new = new.mask(gaps)
    found = model.fit(X, y).explain(new)
    total = found.values.sum(axis=1) + found.base_values
    assert_allclose(total, model.decision_function(new), atol=1e-9)
    assert found.values.shape == (20, 40, *[3] * (n_classes - 2))
    assert not found.values[gaps].any()
    assert not found.values[:, ~model.support_].any()
    assert_array_equal(found.data.astype(float), new)
    assert found.feature_names == list(X)
    if n_classes == 2:
        assert np.ptp(found.base_values[:10][model.trust(new[:10]) == 1]) < 1e-9
    by_sample = found.to_frame().groupby("sample")["contribution"].sum()
    assert_allclose(
        by_sample, total if n_classes == 2 else total.max(axis=1), atol=1e-9
    )


def test_the_planted_feature_explains_most(make):
    y = np.arange(80) % 2
    X = np.random.default_rng(0).standard_normal((80, 50))
    X[:, 7] -= 3 * y
    values = make().fit(X, y).explain(X).values
    assert np.abs(values).mean(axis=0).argmax() == 7
    assert np.corrcoef(values[:, 7], X[:, 7])[0, 1] < -0.95


def test_bayesian_shares_are_integrated_gradients():
    X, y, new = (np.asarray(part) for part in study())
    model = BayesianBlockClassifier(
        blocks=[range(4), range(4, 10)],
        selection="none",
        squash=False,
        prior_strength=3,
    ).fit(X[:, :10], y)
    centres = model._rule.reference()[np.argsort(model._rule.columns)]
    start = X[:, :10].mean(axis=0) + centres * X[:, :10].std(axis=0)
    step = new[0, :10] - start
    nodes, weights = np.polynomial.legendre.leggauss(30)
    path = start + (nodes[:, None] + 1) / 2 * step
    slopes = [
        (model.decision_function(path + nudge) - model.decision_function(path - nudge))
        / 2e-5
        for nudge in 1e-5 * np.eye(10)
    ]
    expected = step * (slopes @ weights) / 2
    assert_allclose(model.explain(new[:1, :10]).values[0], expected, atol=1e-6)


@pytest.mark.parametrize("rule", ["thesis", "posterior"])
def test_a_vote_refuses_to_be_explained(rule):
    X, y, new = study()
    with pytest.raises(ValueError, match=r"no sum over features.*discriminant"):
        CorExClassifier(3, rule=rule, calibrate=False).fit(X, y).explain(new)


@pytest.mark.parametrize("squash", [False, True])
@pytest.mark.parametrize("make", [HDLSSClassifier, BlockLDA])
def test_coefficients_apply_to_the_prepared_values(make, squash):
    X, y, new = study()
    model = make(squash=squash).fit(X, y)
    prepared = model.prepare(new)
    assert_allclose(prepared, RobustSquash().fit(X).transform(new) if squash else new)
    assert_allclose(
        (prepared @ model.coef_[0] + model.intercept_) * model.trust(new),
        model.decision_function(new),
    )


def test_weights_are_what_one_deviation_moves(make):
    # A shared factor, which a block of negative weight learns to cancel.
    rng, y = np.random.default_rng(0), np.arange(80) % 2
    X = rng.standard_normal((80, 30)) + 2 * rng.standard_normal((80, 1))
    X += np.outer(y, np.linspace(4, 1, 30))
    X = pd.DataFrame(X).add_prefix("g")
    blocks = {"max_block_size": 2, "selection": "none"}
    model = make(squash=False, **blocks if "k" in make().get_params() else {}).fit(X, y)
    if hasattr(model, "block_weights_"):
        assert model.block_weights_.min() < 0
    centre, steps = X.mean().to_frame().T, np.diag(X.std(ddof=0))
    score = model.decision_function
    moved = sum(
        abs(
            score(pd.DataFrame(centre.to_numpy() + s, columns=X.columns))
            - score(centre)
        )
        for s in (steps, -steps)
    )
    assert_allclose(CohortPredictor(model).weights_, moved / moved.sum(), atol=1e-9)


def test_the_other_class_has_the_opposite_contributions():
    X, y, new = study()
    found = HDLSSClassifier().fit(X, y).explain(new)
    assert_array_equal(found.toward("a")[0], -found.values)
    with pytest.raises(ValueError, match=r"one of \['a', 'b'\]"):
        found.toward("z")
