import json
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from scipy.stats import norm
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from hdlss import DataWarning, HDLSSClassifier, validate
from hdlss.datasets import make_counts, make_studies
from hdlss.evaluation.measuring import _intervals as intervals
from hdlss.evaluation.running._baselines import with_penalty
from hdlss.evaluation.wording._paragraph import validation_paragraph
from hdlss.report import write_report

_X, _y, _study = make_studies(
    [(40, 40), (50, 30)], 200, effect=0.7, shift=0, random_state=0
)
_X, _y = pd.DataFrame(_X).add_prefix("g"), np.array(["healthy", "ill<b>"])[_y]
X, y = _X[_study == 1], _y[_study == 1]
MODEL = HDLSSClassifier().fit(_X[_study == 0], _y[_study == 0])


@pytest.mark.filterwarnings("error::hdlss.DataWarning")
@pytest.mark.parametrize("positive", ["ill<b>", "healthy"])
def test_the_figures_are_scikit_learns(positive):
    result = validate(MODEL, X.iloc[:, ::-1], y, positive=positive.upper())
    true, called = y == positive, MODEL.predict(X) == positive
    odds = MODEL.decision_function(X) * (1 if positive == "ill<b>" else -1)
    expected = {
        "roc_auc": metrics.roc_auc_score(true, odds),
        "balanced_accuracy": metrics.balanced_accuracy_score(true, called),
        "log_loss": metrics.log_loss(true, expit(odds)),
        "sensitivity": metrics.recall_score(true, called),
        "specificity": metrics.recall_score(~true, ~called),
        "ppv": metrics.precision_score(true, called),
        "npv": metrics.precision_score(~true, ~called),
        "calibration_slope": with_penalty(LogisticRegression(tol=1e-9), 1e9)
        .fit(odds[:, None], true)
        .coef_[0, 0],
    }
    found = result.summary["estimate"]
    assert_allclose(found[list(expected)], list(expected.values()), rtol=1e-4)
    assert expit(odds + found["calibration_intercept"]).mean() == pytest.approx(
        true.mean()
    )
    assert (
        found.between(result.summary["low"], result.summary["high"])
        .drop("log_loss")
        .all()
    )
    assert result.signature["kept"][:8].all()
    assert result.calibration()["n"].sum() == result.confusion().sum().sum() == 80


@pytest.mark.parametrize(("m", "n", "gap"), [(8, 8, 1.0), (6, 40, 2.0), (25, 25, 3.0)])
def test_the_intervals_cover(m, n, gap):
    rng, true = np.random.default_rng(0), np.arange(m + n) < m
    covered = []
    for _ in range(200):
        scores = rng.normal(gap * (true - 0.5))
        _, low, high = intervals.auc(true, scores, 0.95)
        _, least, most = intervals.balanced_accuracy(true * 1, (scores > 0) * 1, 0.95)
        covered.append(
            [low <= norm.cdf(gap / 2**0.5) <= high, least <= norm.cdf(gap / 2) <= most]
        )
    assert np.mean(covered, axis=0).min() >= 0.93


def test_labels_never_reach_the_adaptation():
    moved = X + np.random.default_rng(0).normal(0, 1.5, 200)
    first, second = (
        validate(MODEL, moved, labels, adapt=True) for labels in (y, y[::-1])
    )
    assert first.match.adaptation.shift > 1
    assert_array_equal(first.predictions.iloc[:, 1:], second.predictions.iloc[:, 1:])


def test_a_lost_threshold_and_a_reversed_feature_are_told():
    with pytest.warns(DataWarning, match="adapt="):
        assert (
            "threshold does not"
            in validate(MODEL, X + 0.6 * np.sign(MODEL.coef_), y).verdict
        )
    top = validate(MODEL, X, y).signature["feature"][0]
    result = validate(MODEL, X.assign(**{top: 2 * X[top].mean() - X[top]}), y)
    assert not result.signature["kept"][0]
    assert f"Reversed: {top}" in " ".join(str(result).split())


@pytest.mark.parametrize("size", [None, 20, 3])
def test_training_samples_are_recognised_under_other_names(size):
    counts, labels = make_counts(100, 600, random_state=0)
    counts = pd.DataFrame(counts).add_prefix("g")
    model = HDLSSClassifier(max_features=size).fit(counts[:60], labels[:60])
    cohort = counts[55:].set_axis(range(45))
    cohort = cohort.drop(
        columns=cohort.columns[~model.support_ if size == 20 else slice(5, None, 20)]
    )
    with pytest.warns(DataWarning, match="5 sample.* were in the training set"):
        assert validate(model, cohort, labels[55:]).in_training == [0, 1, 2, 3, 4]


def test_an_unknown_label_lists_both_sets_and_one_class_is_warned_of():
    with pytest.raises(
        ValueError, match=r"given 'healthy', 'sick'.*are 'healthy', 'ill<b>'"
    ):
        validate(MODEL, X, np.where(y == "healthy", y, "sick"))
    with pytest.warns(DataWarning, match="no sample of class 'ill<b>'"):
        result = validate(MODEL, X[:50], y[:50])
    assert np.isnan(result.summary["estimate"]["roc_auc"])
    assert result.by_class["estimate"].xs("sensitivity", level="metric").count() == 1
    assert "One class cannot" in str(result)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_it_is_written_as_json_and_as_a_page(n_classes, tmp_path):
    values, codes, study = make_studies(
        [[20] * n_classes] * 2, 100, effect=2, random_state=0
    )
    labels = np.array(["a", "b<i>", "c"])[codes]
    model = HDLSSClassifier().fit(values[study == 0], labels[study == 0])
    result = validate(model, values[study == 1], labels[study == 1], adapt=True)
    assert (
        json.loads(json.dumps(result.to_dict(), allow_nan=False))["adaptation"]["shift"]
        > 0.5
    )
    write_report(result, tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert "b&lt;i&gt;" in page
    assert "b<i>" not in page
    assert page.count("<img") == 2


def test_calibration_is_asked_for_as_in_an_evaluation():
    result = pickle.loads(pickle.dumps(validate(MODEL, X, y, positive="healthy")))
    (whole,) = result.calibration(n_bins=1).itertuples()
    assert whole.observed == np.mean(y == "healthy")
    assert whole.predicted == pytest.approx(MODEL.predict_proba(X)[:, 0].mean())
    assert result.to_frames()["calibration"].equals(result.calibration())


def test_it_says_which_checks_were_turned_off():
    values = np.random.default_rng(0).standard_normal((80, 60))
    labels = np.arange(80) % 2
    model = HDLSSClassifier().fit(values[:40], labels[:40])
    result = validate(model, values, labels, overrule="training-overlap")
    assert "turned off: training-overlap" in validation_paragraph(result)
    assert "no record" not in result.verdict
    assert "turned off" not in validation_paragraph(validate(model, values, labels))
