import json
from dataclasses import fields

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import metrics
from sklearn.dummy import DummyClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    RepeatedStratifiedKFold,
    cross_val_predict,
    cross_validate,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC

from hdlss import HDLSSClassifier, evaluate
from hdlss._core.outcomes.base import Answers
from hdlss._core.outcomes.classes import Classes
from hdlss.evaluation._result import SECTIONS
from hdlss.evaluation.measuring._attributes import Attributes
from hdlss.evaluation.measuring._uncertainty import holm

QUICK = {"signature_size": None, "verbose": False}


@pytest.mark.parametrize("sizes", [(30, 20), (20, 15, 10)])
def test_agrees_with_scikit_learn(planted, sizes):
    X, y = planted(sizes)
    model = LogisticRegression()
    result = evaluate(X, y, model, **QUICK)
    cv = RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=0)
    scoring = ["balanced_accuracy", "accuracy", "roc_auc_ovr", "neg_log_loss"]
    by_fold = cross_validate(model, X, y, cv=cv, scoring=scoring)
    found = result.summary.loc["LogisticRegression", "estimate"]
    assert_allclose(
        found[["balanced_accuracy", "accuracy", "roc_auc", "log_loss"]],
        [abs(by_fold[f"test_{name}"].mean()) for name in scoring],
    )
    assert_allclose(result.folds["log_loss"], -by_fold["test_neg_log_loss"])

    splits = list(cv.split(X, y))
    repeats = [splits[start : start + 5] for start in (0, 5, 10)]
    labels = np.array([cross_val_predict(model, X, y, cv=cv) for cv in repeats])
    assert_array_equal(result.predictions["prediction"], labels.ravel())
    mcc = np.mean([metrics.matthews_corrcoef(y, row) for row in labels])
    assert found["mcc"] == pytest.approx(mcc)
    wrong = np.flatnonzero((labels != y).all(axis=0))
    assert sorted(result.misclassified["sample"]) == wrong.tolist() != []
    probabilities = [
        cross_val_predict(model, X, y, cv=cv, method="predict_proba") for cv in repeats
    ]
    assert_allclose(result.probabilities, np.mean(probabilities, axis=0))


@settings(max_examples=30)
@given(st.integers(0, 10_000), st.integers(2, 4))
def test_weighted_metrics_with_ties(seed, n_classes):
    rng = np.random.default_rng(seed)
    codes, predicted = np.arange(20) % n_classes, rng.integers(n_classes, size=20)
    scores, w = rng.integers(3, size=(20, n_classes)), rng.exponential(size=20)
    given = w[None], Classes(np.arange(n_classes), codes, None)
    answers = Answers(predicted, scores, 0 * codes, False)
    found = {name: m.score(*given, answers) for name, m in Classes.metrics.items()}
    for name, function in [
        ("balanced_accuracy", metrics.balanced_accuracy_score),
        ("mcc", metrics.matthews_corrcoef),
    ]:
        expected = function(codes, predicted, sample_weight=w)
        assert found[name][0] == pytest.approx(expected, abs=1e-12)
    each = [
        metrics.roc_auc_score(codes == code, scores[:, code], sample_weight=w)
        for code in range(n_classes)
    ]
    assert_allclose(found["roc_auc"], np.mean(each))


def test_noise_gives_chance(planted):
    selecting = make_pipeline(SelectKBest(k=10), GaussianNB())
    results = [
        evaluate(
            *planted((25, 25), 500, 0, seed),
            [HDLSSClassifier(), selecting],
            n_repeats=1,
            verbose=False,
        )
        for seed in range(10)
    ]
    scores = pd.concat([r.summary for r in results]).xs("balanced_accuracy", level=1)
    assert_allclose(scores.groupby("method")["estimate"].mean(), 0.5, atol=0.06)
    assert (scores["low"] > scores["chance"]).sum() <= 1
    curve = sum(r.size_curve["balanced_accuracy"] for r in results) / len(results)
    assert_allclose(curve, 0.5, atol=0.08)


def test_guessing_scores_the_chance_levels(planted):
    summary = evaluate(*planted((30, 10, 10)), DummyClassifier(), **QUICK).summary
    assert_allclose(summary["estimate"], summary["chance"], atol=1e-12)


def test_intervals_cover_the_true_accuracy(planted):
    X_new, y_new = planted((2000, 2000), 20, 1.5, seed=1000)
    covered, widths = [], []
    for seed in range(40):
        X, y = planted((20, 20), 20, 1.5, seed)
        truth = NearestCentroid().fit(X, y).score(X_new, y_new)
        scores = evaluate(X, y, NearestCentroid(), n_repeats=1, **QUICK).summary.iloc[0]
        covered.append(scores["low"] <= truth <= scores["high"])
        widths.append(scores["high"] - scores["low"])
    assert np.mean(covered) >= 0.9
    assert np.mean(widths) < 0.45


@pytest.mark.filterwarnings("ignore:.*a copy of the outcome")
def test_a_perfect_score_keeps_its_doubt(planted):
    X, y = planted((10, 10), 5, 30)
    scores = evaluate(X, y, GaussianNB(), **QUICK).summary.iloc[0]
    assert scores["estimate"] == 1
    # Wilson's bound for 20 samples, discounted by the overlap of five folds.
    size = 20 / (1 + 5 / 4)
    assert scores["low"] == pytest.approx(size / (size + 1.959964**2))


def test_paired_comparison(planted):
    methods = [GaussianNB(), GaussianNB(), DummyClassifier()]
    same, better, _ = evaluate(*planted(shift=5), methods, **QUICK).comparisons.iloc
    assert (same["against"], same["difference"]) == ("GaussianNB 2", 0)
    assert same["pvalue"] == 1
    assert better["low"] > 0.3
    assert better["adjusted_pvalue"] < 1e-6
    assert_allclose(holm(np.array([0.04, 0.01, 0.03])), [0.06, 0.03, 0.06])


def test_permutation_test(planted):
    options = {"n_repeats": 1, "n_folds": 3, "n_permutations": 39, **QUICK}
    (real,) = evaluate(*planted(shift=5), GaussianNB(), **options).permutation.iloc
    assert real["pvalue"] == 1 / 40
    assert real["null_mean"] == pytest.approx(0.5, abs=0.04)
    (tied,) = evaluate(*planted(), DummyClassifier(), **options).permutation.iloc
    assert tied["pvalue"] == 1


def test_estimators_get_x_as_it_was_given(planted):
    X, y = planted(shift=8)
    words = pd.DataFrame({"level": np.where(X[:, 0] > 4, "high", "low")})
    for data, model in [
        (words, make_pipeline(OneHotEncoder(), SVC())),
        (sparse.coo_array(X), LogisticRegression()),
    ]:
        result = evaluate(data, y, model, verbose=False)
        assert result.summary["estimate"].iloc[0] == 1
        assert result.signature.empty


def test_prints_and_converts(planted):
    X, y = planted()
    X = pd.DataFrame(X).add_prefix("g").rename(index="s{}".format)
    result = evaluate(X, y, [HDLSSClassifier(), SVC()], n_repeats=1, verbose=False)
    accuracy = result.summary.iloc[0]["estimate"]
    assert f"{accuracy:.3f}" in str(result).splitlines()[2]
    assert result.probabilities.loc["SVC"].isna().all(axis=None)
    plain = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert plain["signature"][0]["feature"] == "g0"
    assert plain["probabilities"][3]["sample"] == "s3"
    assert plain.keys() > result.to_frames().keys() - {"feature_table"}


def test_every_attribute_is_declared():
    measured = {
        field.name
        for kinds in SECTIONS.values()
        for kind in kinds
        for field in fields(kind)
    }
    assert measured == {"outcome", *Attributes.__annotations__}
