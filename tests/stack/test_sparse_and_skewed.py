"""Regression on a few features, on a log scale, and as coefficients."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LassoCV, Ridge
from sklearn.pipeline import make_pipeline

import hdlss
from hdlss import HDLSSRegressor, HDLSSSurvival
from hdlss.datasets import make_counts, make_latent_regression, make_latent_survival

pytestmark = pytest.mark.filterwarnings("ignore::hdlss.DataWarning")


def correlated(rng, n, p):
    return rng.normal(size=(n, p)) + rng.normal(size=(n, 10)) @ rng.normal(
        0, 0.3, (10, p)
    )


@pytest.mark.parametrize("is_skewed", [False, True])
def test_ten_true_features_are_fitted_as_well_as_by_the_lasso(is_skewed):
    rng = np.random.default_rng(0)
    X = correlated(rng, 900, 1500)
    X = np.exp(0.6 * X) if is_skewed else X
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    y = X[:, :10] @ rng.choice([-1, 1], 10) + rng.normal(0, 1.5, 900)
    lasso = LassoCV(eps=0.03).fit(X[:300], y[:300]).score(X[300:], y[300:])
    with_nets, without = (
        HDLSSRegressor(sparse=sparse).fit(X[:300], y[:300]).score(X[300:], y[300:])
        for sparse in (True, False)
    )
    assert with_nets > lasso - 0.02
    assert with_nets > without + 0.03


@pytest.mark.parametrize("given", ["nothing", "cohorts", "covariates"])
def test_a_feature_is_found_that_shows_only_given_another(given):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 4000))
    y = X[:, 0] + rng.normal(0, 0.3, 600)
    X[:, 0] += X[:, 1]  # The second measures what contaminates the first.
    model = HDLSSRegressor(covariates=[5] if given == "covariates" else None)
    cohorts = np.arange(200) % 3 if given == "cohorts" else None
    model.fit(X[:200], y[:200], cohorts=cohorts)
    assert abs(np.corrcoef(X[:200, 1], y[:200])[0, 1]) < 0.1
    assert np.argmin(model.feature_importances_) == 1
    assert model.score(X[200:], y[200:]) > 0.7  # The first alone explains 0.46.


def test_counts_with_an_unseen_gene_keep_their_nets():
    X, _ = make_counts(60, 300, n_informative=0, random_state=0)
    X[:, 0] = 0
    y = np.log1p(X[:, X.mean(axis=0).argmax()] / X.sum(axis=1))
    weights = (
        HDLSSRegressor(overrule=["leak", "possible-leak"]).fit(X, y).member_weights_
    )
    assert weights[4:].sum() > 0.2


def log_normal(seed, n=700):
    rng = np.random.default_rng(seed)
    z, X = rng.normal(size=n), rng.normal(size=(n, 300))
    X[:, :30] += z[:, None]
    return X, np.exp(1.2 * z + 0.5 * rng.normal(size=n))


def test_intervals_of_a_log_normal_outcome_hold_in_every_fifth():
    shares, ratios = [], []
    for seed in range(12):
        X, y = log_normal(seed)
        model = HDLSSRegressor().fit(X[:100], y[:100])
        predicted = model.predict(X[100:])
        low, high = model.predict_interval(X[100:]).T
        assert model.log_scale_
        assert low.min() > 0
        is_held = (low <= y[100:]) & (y[100:] <= high)
        shares.append(is_held[np.argsort(predicted)].reshape(5, -1).mean(axis=1))
        ratios.append(np.mean(y[100:] / predicted))
    assert_allclose(np.mean(shares, axis=0), 0.9, atol=0.05)
    assert np.mean(ratios) == pytest.approx(1, abs=0.06)  # The median would give 1.15.


def test_a_linear_law_keeps_its_scale_though_the_outcome_is_skewed():
    rng = np.random.default_rng(0)
    amounts = rng.lognormal(0, 0.8, 100) + 0.5
    X = np.outer(amounts, rng.random(200)) + rng.normal(0, 0.1, (100, 200))
    assert not HDLSSRegressor().fit(X, amounts + rng.normal(0, 0.05, 100)).log_scale_


def test_the_log_scale_can_be_asked_for_or_forbidden():
    X, y = log_normal(0, 60)
    assert not HDLSSRegressor(log_scale=False).fit(X, y).log_scale_
    assert not HDLSSRegressor().fit(X, np.log(y) + 10).log_scale_
    assert HDLSSRegressor(log_scale=True).fit(X, np.log(y) + 10).log_scale_
    with pytest.raises(ValueError, match="takes a positive outcome"):
        HDLSSRegressor(log_scale=True).fit(X, y - 1)


def test_a_logged_model_is_saved_explained_and_validated(tmp_path):
    X, y = log_normal(0, 200)
    model = HDLSSRegressor(covariates=[0]).fit(X[:100], y[:100])
    hdlss.save(model, tmp_path / "m")
    loaded = hdlss.load(tmp_path / "m")
    assert_array_equal(loaded.predict_interval(X), model.predict_interval(X))
    explained = model.explain(X)
    assert_allclose(
        explained.values.sum(axis=1) + explained.base_values, model.predict(X)
    )
    result = hdlss.validate(loaded, X[100:], y[100:])
    assert result.added_value["estimate"]["r2"] > 0


@pytest.mark.parametrize("is_logged", [True, False])
def test_a_covariate_has_its_say_in_the_scale(is_logged):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150, 100))
    if is_logged:
        y = np.exp(X[:, 0] + rng.normal(0, 0.2, 150))
    else:
        X[:, 0] = 1 + np.exp(X[:, 0])
        y = X[:, 0] + rng.normal(0, 0.3, 150)
    assert HDLSSRegressor(covariates=[0]).fit(X, y).log_scale_ == is_logged
    result = hdlss.evaluate(X, y, HDLSSRegressor(), covariates=[0], verbose=False)
    assert abs(result.added_value["estimate"]["r2"]) < 0.02


@pytest.mark.parametrize("size", [None, 10])
@pytest.mark.parametrize("squash", [True, False])
@pytest.mark.parametrize("outcome", ["plain", "logged", "floored", "survival"])
def test_the_coefficients_give_the_predictions(outcome, squash, size):
    is_survival = outcome == "survival"
    X, y = make_latent_survival(150, 200, random_state=0)
    if not is_survival:
        rng = np.random.default_rng(1)
        y = rng.uniform(-2, 2, 150)
        X[:, -20:] += y[:, None]
        y += rng.normal(0, 0.4, 150)
        y = {"plain": y, "logged": np.exp(y), "floored": np.maximum(y, 0)}[outcome]
    X = 5 + 3 * X
    kind = HDLSSSurvival if is_survival else HDLSSRegressor
    model = kind(squash=squash, max_features=size).fit(X, y)
    usual = X[model.trust(X) == 1]
    linear = model.prepare(usual) @ model.coef_ + model.intercept_
    expected = model.predict(usual)
    assert np.count_nonzero(model.coef_) == (size or 200)
    if not is_survival:
        assert_allclose(model.inverse_link(linear), expected, atol=1e-8)
    # Where the line bends, the linear predictor is only near the prediction.
    is_bent = not is_survival and model._link.bends.any()
    assert is_bent == (outcome == "floored")
    if not is_bent:
        found = np.exp(linear) if outcome == "logged" else linear
        assert_allclose(found, expected, atol=1e-8)


def test_evaluate_takes_the_kind_of_outcome_from_the_estimator():
    X, y = make_latent_regression(40, 60, random_state=0)
    quick = {"n_repeats": 1, "signature_size": None, "verbose": False}
    for given in HDLSSRegressor(), [Ridge()], {"mine": make_pipeline(Ridge())}:
        assert hdlss.evaluate(X, y, given, **quick).outcome == "number"
    X, y = make_latent_survival(40, 60, random_state=0)
    for given in HDLSSSurvival(), None:
        assert hdlss.evaluate(X, y, given, **quick).outcome == "survival"
