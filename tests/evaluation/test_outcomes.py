"""``evaluate`` and ``validate`` for survival, numbers and grades."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge
from sklearn.metrics import cohen_kappa_score, mean_absolute_error, r2_score

from hdlss import (
    DataWarning,
    HDLSSClassifier,
    HDLSSRegressor,
    HDLSSSurvival,
    evaluate,
    validate,
)
from hdlss.datasets import (
    make_latent_grades,
    make_latent_regression,
    make_latent_survival,
)
from hdlss.plot import transfer_matrix
from hdlss.report import write_figures, write_report

QUICK = {"n_repeats": 1, "verbose": False}
BARE = QUICK | {"signature_size": None}
MODELS = {"number": HDLSSRegressor, "survival": HDLSSSurvival}
either = pytest.mark.parametrize("outcome", MODELS)


def study(outcome, n_samples=120, is_noise=False, seed=1):
    if outcome == "number":
        X, y = make_latent_regression(
            n_samples, 250, r2=0 if is_noise else 0.8, random_state=seed
        )
    else:
        X, y = make_latent_survival(
            n_samples, 250, hazard_ratio=1 if is_noise else 5, random_state=seed
        )
    names = [f"patient{row}x" for row in range(n_samples)]
    return pd.DataFrame(X, names).add_prefix("g"), y


def size_of(y):
    return y if y.dtype.names is None else -np.log(y["time"])


@either
def test_every_question_is_answered_and_reported(outcome, tmp_path):
    X, y = study(outcome)
    rng = np.random.default_rng(0)
    info = pd.DataFrame({"stage": size_of(y) + rng.normal(size=120)}, X.index)
    result = evaluate(
        X.assign(age=rng.normal(60, 9, 120)),
        y,
        outcome=outcome,
        covariates=["age"],
        sample_info=info,
        learning_curve=True,
        n_permutations=2,
        **QUICK,
    )
    assert "'stage' is associated with the outcome" in result.notes[0]
    scores = result.summary.xs(result.methods[0])
    assert (scores["low"] < scores["estimate"]).all()
    assert (scores["estimate"] < scores["high"]).all()
    assert result.added_value["low"][result.headline] > 0
    assert "The features add to age" in result.verdict
    assert abs(result.permutation["null_mean"].iloc[0] - result.chance) < 0.12
    trusted = result.signature.query("fdr <= 0.1")["feature"].str[1:].astype(int)
    assert len(trusted) >= 8
    assert (trusted < 20).mean() > 0.8
    assert result.panel.size <= 50
    assert getattr(result.panel, result.headline) > result.chance + 0.2
    assert result.confounders.loc["stage", "low"] > result.chance
    assert (
        json.loads(json.dumps(result.to_dict(), allow_nan=False))["outcome"] == outcome
    )
    assert "class" not in str(result) + result.methods_paragraph
    write_report(result, tmp_path / "report.html")
    for _ in range(2):  # An earlier run's files are known as such.
        files = write_figures(result, tmp_path)
    assert not any(
        re.search(r"patient\d", f.read_text())
        for f in [*files, tmp_path / "report.html"]
    )


@either
def test_a_batch_that_follows_the_outcome_earns_nothing(outcome):
    gains = []
    for seed in range(5):
        X, y = study(outcome, is_noise=True, seed=1 + seed)
        rng = np.random.default_rng(seed)
        batch = pd.qcut(size_of(y) + 0.6 * rng.normal(size=120), 3, labels=False)
        X += rng.normal(size=(3, 250))[batch]
        naive = evaluate(X, y, outcome=outcome, **BARE)
        assert naive.summary["low"].iloc[0] > naive.chance
        info = pd.DataFrame({"batch": batch}, X.index)
        with pytest.warns(DataWarning, match="processed"):
            result = evaluate(X, y, outcome=outcome, sample_info=info, **BARE)
        assert "do not show" in result.verdict
        gains.append(result.summary["estimate"].iloc[0] - result.chance)
    assert np.mean(gains) < 0.08


@either
def test_each_study_is_left_out_and_adapted_to(outcome, tmp_path):
    X, y = study(outcome, 150)
    studies = np.arange(150) % 3
    X += np.random.default_rng(0).normal(size=(3, 250))[studies]
    result = evaluate(X, y, outcome=outcome, cohorts=studies, **BARE)
    adapted = result.cohorts.query("adapted")
    assert len(adapted) == 3
    assert (adapted[f"{result.headline}_low"] > result.chance).all()
    assert len(result.transfer) == 6
    drawn = transfer_matrix(result).images[0].get_array().compressed()
    assert_allclose(np.sort(drawn), np.sort(result.transfer[result.headline]))
    assert "on each study" in str(result)
    write_report(result, tmp_path / "report.html")


def test_a_numbers_measures_are_scikit_learns_and_another_method_is_compared():
    X, y = study("number")
    result = evaluate(X, y, [Ridge(), HDLSSRegressor()], outcome="number", **QUICK)
    predicted = result.held_out().predicted[0]
    scores = result.summary["estimate"].xs("Ridge")
    assert scores["r2"] == pytest.approx(r2_score(y, predicted))
    assert scores["mae"] == pytest.approx(mean_absolute_error(y, predicted))
    assert result.intervals.empty
    assert result.signature_method == "Ridge"
    assert result.comparisons["difference"].item() < 0


@either
def test_validation_scores_new_samples_only(outcome, tmp_path):
    X, y = study(outcome, 260)
    model = MODELS[outcome](max_features=15).fit(X[:100], y[:100])
    with pytest.warns(DataWarning, match="training set"):
        result = validate(model, X[90:], y[90:])
    estimate, low, high, _ = result.summary.iloc[0]
    assert estimate == pytest.approx(model.score(X[100:], y[100:]))
    assert low < estimate < high
    assert "predicts the outcome" in result.verdict
    assert result.signature["kept"].mean() > 0.7
    if outcome == "number":
        assert 0.82 < result.intervals["estimate"]["coverage"] < 0.98
    else:
        table = result.calibration()
        assert (table["predicted"] - table["observed"]).abs().mean() < 0.1
        assert result.risk_groups.query("time == 0")["at_risk"].sum() == 160
    json.dumps(result.to_dict(), allow_nan=False)
    write_report(result, tmp_path / "report.html")
    assert "does not show" in validate(model, X[100:], y[:99:-1]).verdict


def test_a_model_whose_numbers_are_all_off_is_not_called_good():
    X, y = study("number", 200)
    result = validate(HDLSSRegressor().fit(X[:100], y[:100]), X[100:], y[100:] + 3)
    assert result.verdict.startswith("The ranking transfers, but the values do not.")


def test_grades_get_kappa_and_a_confusion_matrix_in_their_order():
    X, ranks = make_latent_grades(180, 250, n_grades=3, random_state=0)
    order = ["low", "medium", "high"]
    y = np.array(order)[ranks]
    result = evaluate(X[:90], y[:90], order=order, **BARE)
    fitted = validate(HDLSSClassifier(order=order).fit(X[:90], y[:90]), X[90:], y[90:])
    for own, summary in (result, result.summary.droplevel(0)), (fitted, fitted.summary):
        calls = own.predictions
        kappa = cohen_kappa_score(
            calls["label"], calls["prediction"], labels=order, weights="quadratic"
        )
        assert summary["estimate"]["weighted_kappa"] == pytest.approx(kappa)
        assert 0 < summary["low"]["weighted_kappa"] < kappa
        assert (
            own.confusion().index.tolist() == own.confusion().columns.tolist() == order
        )
        assert "kappa" in own.verdict


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"outcome": "class"}, "outcome='survival'"),
        ({"outcome": "survival", "horizon": 1000}, "Choose another `horizon=`"),
        ({"outcome": "survival", "order": [0, 1]}, "is for classes"),
        ({"outcome": "survival", "positive": 1}, "for classes only"),
    ],
)
def test_a_question_that_the_outcome_cannot_answer_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        evaluate(*study("survival"), **options)


def test_depth_that_follows_the_time_earns_nothing():
    scores = []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        depths = np.exp(rng.normal(size=100))
        X = rng.poisson(np.outer(depths, np.exp(1.5 * rng.normal(size=500))))
        y = pd.DataFrame({"event": True, "time": rng.exponential(depths**-1.5)})
        with pytest.warns(DataWarning, match="downsampled"):
            scores.append(evaluate(X, y, outcome="survival", **BARE).summary.iloc[0, 0])
    assert np.mean(scores) < 0.58


@either
def test_studies_whose_outcomes_hardly_overlap_are_compared_within(outcome):
    X, y = study(outcome, 150, is_noise=outcome == "survival")
    studies = np.arange(150) % 3
    X += np.random.default_rng(0).normal(size=(3, 250))[studies]
    if outcome == "number":
        y = y + 6 * studies
    else:
        y["time"] *= 5.0**studies
    result = evaluate(
        X, y, outcome=outcome, cohorts=studies, overrule="time-units", **BARE
    )
    assert "differ in their mix of outcomes" in result.notes[-1]
    if outcome == "number":
        assert result.summary["low"].iloc[0] > 0.2
    else:
        at_horizon = result.risk_groups[result.risk_groups["time"] == result.horizon]
        assert np.ptp(at_horizon["survival"]) < 0.2


def test_a_cohort_timed_in_other_units_is_not_called_good():
    X, y = study("survival", 260)
    model = HDLSSSurvival().fit(X[:100], y[:100])
    y["time"] *= 30
    result = validate(model, X[100:], y[100:], overrule="time-units")
    assert "survival is off" in result.verdict
