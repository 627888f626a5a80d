"""A number as the outcome, on the classes' preparation and folds."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import r2_score

import hdlss
from hdlss import HDLSSRegressor
from hdlss.datasets import make_counts


def doses(n_samples=200):
    rng = np.random.default_rng(0)
    counts, _ = make_counts(n_samples, 400, n_informative=0, random_state=0)
    dose = rng.normal(size=n_samples)
    markers = np.argsort(-counts.mean(axis=0))[50:70]
    effects = np.exp(np.outer(dose, rng.choice([-0.4, 0.4], 20)))
    counts[:, markers] = rng.poisson(counts[:, markers] * effects)
    return counts, 500 + 100 * dose, markers


@pytest.mark.parametrize("size", [None, 12])
def test_it_predicts_from_raw_counts_and_is_saved(size, tmp_path):
    X, y, markers = doses()
    model = HDLSSRegressor(max_features=size).fit(X[:80], y[:80])
    assert model.normalization_.kind == "counts"
    assert model.score(X[80:], y[80:]) > 0.75
    assert model.support_[markers].sum() >= 9
    hdlss.save(model, tmp_path / "m")
    assert_array_equal(hdlss.load(tmp_path / "m").predict(X), model.predict(X))


def test_the_outcomes_units_change_nothing():
    X, y, _ = doses(80)
    plain, scaled = (HDLSSRegressor().fit(X, own) for own in (y, 3 - y / 1000))
    assert np.corrcoef(plain.predict(X), -scaled.predict(X))[0, 1] > 0.99
    assert_allclose(HDLSSRegressor().fit(X, y / 8).predict(X), plain.predict(X) / 8)


def test_a_signal_is_learnt_through_the_studies_offsets():
    rng, studies = np.random.default_rng(0), np.arange(200) // 40
    X, y = rng.normal(size=(200, 300)), rng.normal(size=200) + studies % 4 / 2
    X[:, :20] += y[:, None] / 2
    X += 3 * rng.normal(size=(5, 300))[studies] * (studies < 4)[:, None]
    old = studies < 4
    aligned = HDLSSRegressor().fit(X[old], y[old], cohorts=studies[old])
    assert np.corrcoef(aligned.predict(X[~old]), y[~old])[0, 1] > 0.8
    assert aligned.cohorts_ == [0, 1, 2, 3]


def test_it_is_evaluated():
    X, y, _ = doses(60)
    options = {"outcome": "number", "n_repeats": 1, "verbose": False}
    result = hdlss.evaluate(X, y, n_permutations=4, **options)
    r2 = result.summary.loc["HDLSSRegressor", "r2"]
    held_out = result.held_out().predicted[0]
    assert r2["estimate"] == pytest.approx(r2_score(y, held_out))
    assert 0 < r2["low"] < r2["estimate"] < r2["high"] <= 1
    assert result.permutation["null_mean"].item() < 0.05
    assert "R squared" in str(result)
    noise = hdlss.evaluate(X, y[::-1], **options).summary
    assert noise.loc[("HDLSSRegressor", "r2"), "low"] < 0


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (["a"] * 9, "finite numbers"),
        ([1] * 8 + [np.nan], "row 8"),
        ([2] * 9, "same|one"),
    ],
)
def test_a_bad_outcome_is_named(y, message):
    with pytest.raises(ValueError, match=message):
        HDLSSRegressor().fit(np.random.default_rng(0).normal(size=(9, 5)), y)
