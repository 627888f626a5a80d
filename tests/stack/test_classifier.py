import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import balanced_accuracy_score

from hdlss import HDLSSClassifier
from hdlss._core.outcomes.classes import Classes
from hdlss.preprocessing import RobustSquash
from hdlss.stack._stacking import blend


def shifted(counts, n_features, n_informative, shift, seed=0):
    rng = np.random.default_rng(seed)
    y = np.repeat(np.arange(len(counts)), counts)
    X = rng.standard_normal((len(y), n_features))
    for code in range(1, len(counts)):
        X[y == code, (code - 1) * n_informative : code * n_informative] += shift
    return X, y


def test_blend_favours_the_member_that_predicts():
    rng, y = np.random.default_rng(0), np.arange(400) % 2
    margins = rng.standard_normal((3, 400)) + np.outer([0, 3, 0], y)
    outcome = Classes(np.arange(2), y, np.full(2, 0.5))
    weights, _, _ = blend(np.stack([-margins, margins], axis=2), outcome, len(y) / 5)
    assert weights[1] > 0.85
    assert weights.sum() == pytest.approx(1)


def test_weights_follow_the_sparsity():
    def mean_power(n_informative, shift):
        fits = [
            HDLSSClassifier().fit(*shifted([40, 40], 2000, n_informative, shift, seed))
            for seed in range(4)
        ]
        return np.mean([fit.member_weights_ @ fit.powers for fit in fits])

    assert mean_power(3, 1.8) > 1.2
    assert mean_power(2000, 0.12) < 0.8


def test_importances_are_signed_shares():
    X, y = shifted([40, 40], 500, 4, 2.0)
    X[:, 1] *= -1000
    importances = HDLSSClassifier().fit(X, y).feature_importances_
    assert set(np.argsort(-np.abs(importances))[:4]) == {0, 1, 2, 3}
    assert_array_equal(np.sign(importances[:4]), [1, -1, 1, 1])
    assert np.abs(importances).sum() == pytest.approx(1)


def test_each_of_several_classes_has_its_importances():
    importances = (
        HDLSSClassifier().fit(*shifted([20] * 3, 200, 1, 4.0)).feature_importances_
    )
    assert_array_equal(importances[1:].argmax(axis=1), [0, 1])


def test_max_features_needs_no_other_column():
    X, y = shifted([40, 40], 1000, 5, 2.0)
    model = HDLSSClassifier(max_features=5).fit(X, y)
    assert_array_equal(np.flatnonzero(model.support_), range(5))
    few = np.where(model.support_, X, np.nan)
    assert_array_equal(model.predict_proba(few), model.predict_proba(X))


def test_max_features_beyond_the_data_keeps_all():
    X, y = shifted([10, 10], 30, 5, 2.0)
    many, every = (HDLSSClassifier(max_features=k).fit(X, y) for k in (99, None))
    assert_array_equal(many.coef_, every.coef_)


def test_selection_on_noise_is_not_believed():
    errors = [
        HDLSSClassifier(max_features=10)
        .fit(*shifted([30, 30], 2000, 0, 0, seed))
        .estimated_error_
        for seed in range(8)
    ]
    assert np.mean(errors) > 0.4


def test_a_small_class_is_not_swamped():
    model = HDLSSClassifier().fit(*shifted([70, 10], 2000, 200, 0.7))
    X, y = shifted([100, 100], 2000, 200, 0.7, seed=1)
    assert balanced_accuracy_score(y, model.predict(X)) > 0.9


def test_priors_move_the_predictions():
    X, y = shifted([30, 30], 200, 10, 0.5)
    new, _ = shifted([100, 100], 200, 10, 0.5, seed=1)
    even, skewed = (
        HDLSSClassifier(priors=priors).fit(X, y).predict(new).mean()
        for priors in ("uniform", [0.2, 0.8])
    )
    assert skewed > even + 0.15


@pytest.mark.parametrize("squash", [False, True])
def test_coefficients_give_the_log_odds(squash):
    X, y = shifted([20, 30], 50, 5, 1.0)
    model = HDLSSClassifier(squash=squash, priors="empirical").fit(X, y)
    Z = RobustSquash().fit_transform(X) if squash else X
    usual = model.trust(X) == 1
    assert usual.mean() > 0.9
    odds = Z @ model.coef_[0] + model.intercept_
    assert_allclose(odds[usual], model.decision_function(X)[usual])


@pytest.mark.parametrize("powers", [[], [-1], [11], [np.nan], 2])
def test_bad_powers_are_refused(powers):
    with pytest.raises(ValueError, match="powers"):
        HDLSSClassifier(powers=powers).fit(*shifted([5, 5], 4, 1, 1.0))


@pytest.mark.parametrize(("n_classes", "n_informative"), [(3, 50), (4, 50), (3, 1)])
def test_middle_classes_are_not_masked(n_classes, n_informative):
    y = np.arange(360) % n_classes
    X = np.random.default_rng(0).standard_normal((360, 300))
    X[:, :n_informative] += 8 / np.sqrt(n_informative) * y[:, None]
    assert HDLSSClassifier().fit(X[:60], y[:60]).score(X[60:], y[60:]) > 0.95


def test_a_series_of_priors_is_matched_by_name():
    y = pd.Series(["b"] * 18 + ["a"] * 6)
    model = HDLSSClassifier(priors=y.value_counts(normalize=True))
    assert model.fit(np.arange(24.0)[:, None], y).priors_.tolist() == [0.25, 0.75]


def test_panels_are_the_fits_of_each_size():
    X, y = shifted([15, 15, 15], 90, 3, 1.5)
    groups, model = np.arange(45) // 3, HDLSSClassifier()
    for panel in model.fit_panels(X, y, [7, 2, 500], groups=groups):
        alone = HDLSSClassifier(max_features=panel.max_features).fit(
            X, y, groups=groups
        )
        assert_allclose(panel.predict_proba(X), alone.predict_proba(X), rtol=1e-11)
    assert not hasattr(model, "classes_")
