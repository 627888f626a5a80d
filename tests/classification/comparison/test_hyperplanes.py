import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import log_loss

from hdlss.classification import DWD, MaximalDataPiling, ShrunkenCentroids
from hdlss.datasets import make_block_gaussian


@st.composite
def problems(draw, features=(2, 60), classes=(2, 4)):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    n_classes, p = draw(st.integers(*classes)), draw(st.integers(*features))
    y = np.append(np.arange(draw(st.integers(12, 25))) % n_classes, [0] * 5)
    return rng.standard_normal((len(y), p)) + rng.random((n_classes, p))[y] + 3, y


@given(
    problems(),
    st.sampled_from([0.5, 1, 20]),
    st.sampled_from([1e-6, 1e-3, 10]),
    st.booleans(),
)
def test_dwd_has_a_zero_gradient_in_all_p_dimensions(problem, q, alpha, balanced):
    X, y = problem
    model = DWD(alpha, q=q, balanced=balanced, standardize=False).fit(X, y)
    for c, w, b in zip(
        model.classes_[::-1], model.coef_[::-1], model.intercept_[::-1], strict=False
    ):
        sign = np.where(y == c, 1, -1)
        weight = 1 / np.where(y == c, 2 * sum(y == c), 2 * sum(y != c))
        margin = np.maximum(sign * (X @ w + b), q / (q + 1))
        pull = sign * (q / (q + 1) / margin) ** (q + 1)
        pull *= weight if balanced else 1 / len(y)
        assert abs(pull.sum()) < 1e-7
        assert_allclose(pull @ X, alpha * X.var(axis=0).sum() * w, atol=1e-6)


def test_dwd_warns_when_stopped_early():
    with pytest.warns(ConvergenceWarning):
        DWD(max_iter=1).fit(*make_block_gaussian(30, 50, random_state=0))


@given(problems(classes=(2, 2)))
def test_piling_direction_is_the_pseudoinverse(problem):
    X, y = problem
    difference = X[y == 1].mean(axis=0) - X[y == 0].mean(axis=0)
    expected = np.linalg.pinv(np.cov(X.T), 1e-11) @ difference
    found = MaximalDataPiling(standardize=False).fit(X, y).coef_[0]
    unit = np.linalg.norm
    assert_allclose(found / unit(found), expected / unit(expected), atol=1e-6)


@given(problems(features=(40, 60), classes=(3, 4)))
def test_each_class_piles_on_one_point(problem):
    X, y = problem
    model = MaximalDataPiling().fit(X, y)
    scores = model.decision_function(X)
    assert_allclose(scores, scores[y], atol=1e-9)
    assert_array_equal(model.predict(X), y)


def test_piling_is_fisher_with_few_features():
    X, y = make_block_gaussian(100, 10, random_state=0)
    fisher = LinearDiscriminantAnalysis(priors=[0.5, 0.5]).fit(X, y)
    assert_array_equal(MaximalDataPiling().fit(X, y).predict(X), fisher.predict(X))


@given(problems(), st.sampled_from([0, 0.3, 0.99]), st.sampled_from([0, 0.2]))
def test_centroids_match_the_dense_formula(problem, alpha, threshold):
    X, y = problem
    model = ShrunkenCentroids(
        alpha, threshold, priors="empirical", calibrate=False, standardize=False
    ).fit(X, y)
    centred = X - X.mean(axis=0)
    means = np.array([centred[y == c].mean(axis=0) for c in model.classes_])
    residuals = centred - means[y]
    pooled = residuals.T @ residuals / (len(y) - len(means))
    w = means @ np.linalg.inv(alpha * pooled + (1 - alpha) * np.eye(len(pooled)))
    w = np.sign(w) * np.maximum(np.abs(w) - threshold, 0)
    scores = centred @ w.T - (w * means).sum(axis=1) / 2 + np.log(np.bincount(y))
    assert_allclose(model.predict_proba(X), softmax(scores, axis=1), atol=1e-8)
    assert_array_equal(model.support_, w.any(axis=0))


def test_centroids_tune_themselves_to_a_sparse_signal():
    y = np.arange(400) % 2
    X = np.random.default_rng(0).standard_normal((400, 1000))
    X[:, :5] += 1.5 * y[:, None]
    model = ShrunkenCentroids().fit(X[:80], y[:80])
    assert model.support_[:5].all()
    assert model.support_.sum() < 100
    assert log_loss(y[80:], model.predict_proba(X[80:])) < 0.25


@pytest.mark.parametrize("make", [DWD, MaximalDataPiling, ShrunkenCentroids])
def test_coefficients_apply_to_raw_values(make):
    X, y = make_block_gaussian(400, 300, n_classes=3, separation=9.0, random_state=0)
    X = X * np.geomspace(0.01, 100, 300) + 5
    model = make().fit(X[:90], y[:90])
    expected = X @ model.coef_.T + model.intercept_
    assert_allclose(model.decision_function(X), expected, atol=1e-8)
    assert model.score(X[90:], y[90:]) > 0.8
