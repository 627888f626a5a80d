import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import block_diag
from scipy.special import softmax
from scipy.stats import norm

from hdlss import BlockLDA
from hdlss.covariance import graphical_lasso
from hdlss.datasets import make_block_gaussian
from hdlss.preprocessing import RobustSquash


def test_is_fishers_rule_with_a_block_diagonal_covariance():
    X, y = make_block_gaussian(200, 12, block_size=4, weights=[3, 1], random_state=0)
    model = BlockLDA(
        priors="empirical",
        selection="none",
        shrinkage=0.0,
        squash=False,
        calibrate=False,
    )
    model.fit(X, y)
    assert sorted(map(sorted, model.blocks_)) == np.arange(12).reshape(3, 4).tolist()
    means = np.array([X[y == c].mean(axis=0) for c in (0, 1)])
    blocks = np.split(X - means[y], 3, axis=1)
    covariance = block_diag(*(r.T @ r / 198 for r in blocks)) + 1e-3 * np.diag(X.var(0))
    direction = np.linalg.solve(covariance, means[1] - means[0])
    expected = (X - means.mean(axis=0)) @ direction + np.log(1 / 3)
    assert_allclose(model.decision_function(X), expected, atol=1e-8)


def test_nears_the_bayes_error_and_beats_the_diagonal_rule():
    X, y, truth = make_block_gaussian(
        3300, 500, separation=3.5, shuffle=True, return_truth=True, random_state=0
    )
    model = BlockLDA().fit(X[:300], y[:300])
    diagonal = BlockLDA(max_block_size=1).fit(X[:300], y[:300])
    accuracy = model.score(X[300:], y[300:])
    assert accuracy == pytest.approx(norm.cdf(3.5 / 2), abs=0.03)
    assert accuracy > diagonal.score(X[300:], y[300:]) + 0.03
    assert np.mean(model.support_ == truth.informative) > 0.97


@pytest.mark.parametrize("squash", [False, True])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_coefficients_and_contributions_give_the_predictions(squash, n_classes):
    X, y = make_block_gaussian(60, 200, n_classes=n_classes, random_state=0)
    X = 5 + X * np.linspace(1, 9, 200)
    priors = softmax(np.arange(n_classes))
    model = BlockLDA(squash=squash, priors=priors).fit(X, y)
    linear = (RobustSquash().fit_transform(X) if squash else X) @ model.coef_.T
    shares, bias = model.block_contributions(X), np.log(priors)
    bias = np.diff(bias) if n_classes == 2 else bias
    linear = (linear + model.intercept_ - bias) * model.trust(X)[:, None] + bias
    if n_classes == 2:
        assert_allclose(linear[:, 0], model.decision_function(X))
        assert_allclose(shares.sum(axis=1) + 1, model.decision_function(X))
    else:
        assert_allclose(softmax(linear, 1), model.predict_proba(X))
        assert_allclose(
            softmax(shares.sum(1) + np.log(priors), 1), model.predict_proba(X)
        )
    assert not shares[:, ~model.block_support_].any()
    assert not model.coef_[:, ~model.support_].any()


def test_gaps_give_the_model_fitted_without_those_features():
    X, y = make_block_gaussian(80, 8, n_classes=3, block_size=4, random_state=0)
    blocks, options = np.arange(8) // 4, {"selection": "none", "calibrate": False}
    model = BlockLDA(blocks=blocks, **options).fit(X, y)
    for seen in (np.arange(8) % 3 > 0, np.arange(8) > 4):
        reduced = BlockLDA(blocks=blocks[seen], **options).fit(X[:, seen], y)
        assert_allclose(
            model.predict_proba(np.where(seen, X, np.nan)),
            reduced.predict_proba(X[:, seen]),
        )


@pytest.mark.parametrize("seen", [np.ones(12, dtype=bool), np.arange(12) % 3 > 0])
def test_plain_graphical_lasso_rule(seen):
    X, y = make_block_gaussian(100, 12, block_size=4, random_state=0)
    means = np.array([X[y == c].mean(axis=0) for c in (0, 1)])
    S = (X - means[y]).T @ (X - means[y]) / 98 + 1e-3 * np.diag(X.var(axis=0))
    penalty = 0.2 * np.sqrt(np.outer(S.diagonal(), S.diagonal()))
    covariance = np.linalg.inv(graphical_lasso(S, penalty).precision.toarray())
    direction = np.linalg.solve(
        covariance[np.ix_(seen, seen)], np.diff(means, axis=0)[0, seen]
    )
    model = BlockLDA(
        covariance="graphical_lasso",
        alpha=0.2,
        selection="none",
        squash=False,
        calibrate=False,
    ).fit(X, y)
    assert_allclose(
        model.decision_function(np.where(seen, X, np.nan)),
        (X - means.mean(axis=0))[:, seen] @ direction,
        atol=0.01,
    )


@pytest.mark.parametrize("n_classes", [2, 3])
def test_strengths_are_unbiased(n_classes):
    X, y, truth = make_block_gaussian(
        30,
        20_000,
        n_classes=n_classes,
        block_size=5,
        n_informative_blocks=2000,
        separation=60,
        return_truth=True,
        random_state=0,
    )
    model = BlockLDA(blocks=truth.clusters, squash=False, calibrate=False).fit(X, y)
    assert model.block_strengths_[:2000].mean() == pytest.approx(60**2 / 2000, abs=0.1)
    assert model.block_strengths_[2000:].mean() == pytest.approx(0, abs=0.04)


def test_strengths_of_learnt_blocks_are_corrected():
    learnt, nominal, y = [], [], np.arange(30) % 2
    for X in np.random.default_rng(0).standard_normal((4, 30, 1500)):
        model = BlockLDA(alpha=0.45, calibrate=False).fit(X, y)
        learnt.append(model.block_strengths_.sum())
        nominal.append(BlockLDA(blocks=model.blocks_).fit(X, y).block_strengths_.sum())
    assert abs(np.mean(learnt)) < np.mean(nominal) / 3


def test_estimated_error_is_near_the_test_error():
    X, y = make_block_gaussian(5000, 200, bayes_error=0.1, random_state=0)
    model = BlockLDA().fit(X[:1000], y[:1000])
    assert model.estimated_error_ == pytest.approx(
        1 - model.score(X[1000:], y[1000:]), abs=0.025
    )


def test_stacking_cancels_an_effect_that_blocks_share():
    rng, y = np.random.default_rng(0), np.arange(1200) % 2
    X = 0.3 * rng.standard_normal((1200, 10)) + 3 * rng.standard_normal((1200, 1))
    X += y[:, None] * np.linspace(1, 3, 10)
    stacked, equal = (
        BlockLDA(max_block_size=1, selection="none", weighting=weighting)
        .fit(X[:200], y[:200])
        .score(X[200:], y[200:])
        for weighting in ("stacked", "equal")
    )
    assert stacked > 0.9 > 0.75 > equal


@pytest.mark.parametrize(
    "rule", ["higher_criticism", "fdr", "local_fdr", "bonferroni", "top_k"]
)
def test_every_rule_finds_the_planted_blocks(rule):
    X, y, truth = make_block_gaussian(
        200, 1000, separation=7, return_truth=True, random_state=0
    )
    model = BlockLDA(blocks=truth.clusters, selection=rule, k=5).fit(X, y)
    assert model.block_support_[:5].all()
    assert model.block_support_.sum() <= 6
