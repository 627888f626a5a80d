"""A user's list of features is normalised by the whole table, and is not too sure."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import hdlss
from hdlss.cli import main
from hdlss.evaluation import baseline
from hdlss.io import DataFileError
from hdlss.io._feature_list import read_feature_list
from outcomes import MODELS, QUICK, outcome_of, study

pytestmark = pytest.mark.filterwarnings("ignore::hdlss.DataWarning")
OUTSIDE = {"overrule": "own-top-features"}


def counts(outcome, n_samples=80):
    """Ten genes rise together, and the depth varies far more than they do."""
    rng = np.random.default_rng(0)
    factor = rng.normal(size=n_samples)
    logs = rng.normal(5, 1, 300) + 0.2 * rng.normal(size=(n_samples, 300))
    logs[:, :10] += 0.5 * factor[:, None]
    depths = rng.normal(0, 1.2, (n_samples, 1))
    X = pd.DataFrame(rng.poisson(np.exp(logs + depths))).add_prefix("g")
    return X, outcome_of(outcome, factor, rng)


@pytest.mark.parametrize("outcome", MODELS)
@pytest.mark.parametrize("size", [2, 8])
def test_evaluate_scores_a_list_as_after_log_cpm(outcome, size):
    X, y = counts(outcome)
    listed = X.columns[:size].tolist()
    log_cpm = np.log(X.div(X.sum(axis=1), axis=0) + 1e-6)[listed]
    options = QUICK | OUTSIDE | {"outcome": outcome}
    found, expected, alone = (
        result.summary["estimate"].iloc[0]
        for result in (
            hdlss.evaluate(X, y, features=listed, **options),
            hdlss.evaluate(log_cpm, y, **options),
            hdlss.evaluate(X[listed], y, **options),
        )
    )
    assert found > expected - 0.03
    assert found > alone + 0.08


def test_every_method_and_question_gets_the_normalised_list():
    X, y = counts("class")
    X["age"] = np.random.default_rng(0).normal(60, 10, len(X))
    methods = {"own": hdlss.HDLSSClassifier(), "svm": baseline("svm")}
    options = {"covariates": ["age"], "learning_curve": True, "n_permutations": 1}
    result = hdlss.evaluate(
        X, y, methods, features=["g0", "g1"], **options, **QUICK, **OUTSIDE
    )
    areas = result.summary["estimate"].xs("roc_auc", level="metric")
    assert areas.drop("Covariates alone").min() > 0.85
    assert result.learning_curve["balanced_accuracy"].min() > 0.7
    assert {"own", "svm"} <= set(result.normalized_methods)


@pytest.mark.parametrize(
    "model",
    [
        *(kind(**OUTSIDE) for kind in MODELS.values()),
        hdlss.CorExClassifier(2, **OUTSIDE),
        hdlss.BlockLDA(**OUTSIDE),
        hdlss.BayesianBlockClassifier(**OUTSIDE),
    ],
    ids=lambda model: type(model).__name__,
)
def test_fit_adds_the_references_that_a_list_needs(model, tmp_path):
    outcome = next((name for name in MODELS if type(model) is MODELS[name]), "class")
    X, y = counts(outcome, 280)
    model.fit(X[:80], y[:80], features=["g0", "g1", "g2"])
    hdlss.save(model, tmp_path / "m")
    model = hdlss.load(tmp_path / "m")
    assert 0 < len(model.references_) <= 32
    assert {*np.flatnonzero(model.support_)} - {*model.references_} <= {0, 1, 2}
    measured = X[80:].loc[:, model.support_].reindex(columns=X.columns)
    least = {"class": 0.75, "number": 0.6, "survival": 0.68}[outcome]
    assert model.score(measured, y[80:]) > least


def test_a_list_that_needs_no_normalising_is_fitted_as_it_stands():
    X, y = study("number")
    listed = ["g3", "g20", "g100", "g150"]
    model = hdlss.HDLSSRegressor(**OUTSIDE).fit(X, y, features=listed)
    alone = hdlss.HDLSSRegressor().fit(X[listed], y)
    assert_allclose(model.predict(X), alone.predict(X[listed]))


def test_fit_to_the_studys_own_best_is_not_too_sure():
    coverages = []
    for seed in range(5):
        X, y = study("number", 360, 3000, seed, effect=0)
        best = X[:60].corrwith(y[:60]).abs().nlargest(20).index.tolist()
        own = []
        for options in {}, OUTSIDE:
            model = hdlss.HDLSSRegressor(**options).fit(X[:60], y[:60], features=best)
            low, high = model.predict_interval(X[60:]).T
            own.append(y[60:].between(low, high).mean())
            assert model.support_.sum() == 20
            assert len(model.findings_) == (not options)
        coverages.append(own)
    honest, overruled = np.mean(coverages, axis=0)
    assert overruled < 0.7 < 0.85 < honest


def test_a_method_that_cannot_choose_refuses_the_studys_own_best():
    X, y = study("class", 60, 1000, effect=0)
    best = X.corrwith(y == "ill").abs().nlargest(10).index.tolist()
    with pytest.raises(ValueError, match="cannot choose as many afresh"):
        hdlss.BlockLDA().fit(X, y, features=best)
    assert hdlss.CorExClassifier(2).fit(X, y, features=best).support_.sum() == 10
    assert not hdlss.BlockLDA().fit(X, y, features=X.columns[:10]).findings_


@pytest.mark.parametrize("overrule", [[], ["--overrule", "own-top-features"]])
def test_the_commands_give_pythons_model_and_quote_its_accuracy(
    overrule, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    X, y = counts("class")
    X.assign(diagnosis=y).rename(index="S{}".format).to_csv("x.csv", index_label="id")
    (tmp_path / "list.txt").write_text("g0\ng1\ng2\n")
    words = ["x.csv", "--label", "diagnosis", "--features", "list.txt", *overrule]
    assert main(["fit", *words, "-o", "m"]) == 0
    model = hdlss.HDLSSClassifier(overrule=overrule[1:])
    model.fit(X, y, features=["g0", "g1", "g2"])
    assert_allclose(hdlss.load("m").predict_proba(X), model.predict_proba(X))
    quick = ["--method", "hdlss", "--repeats", "1", "--no-learning-curve"]
    assert main(["evaluate", *words, *quick, "--json", "e.json"]) == 0
    assert main(["export", "m", "-o", "m.csv", "--result", "e.json"]) == 0


def test_a_listed_name_that_fits_two_features_is_refused(tmp_path):
    (path := tmp_path / "list.txt").write_text("Abc1\nTP53\n")
    features = ["ABC1", "Abc1", "tp53"]
    assert read_feature_list(path, features, "utf-8") == ["Abc1", "tp53"]
    path.write_text("abc1\nTP53\n")
    with pytest.raises(DataFileError, match="could be any of 'ABC1', 'Abc1'"):
        read_feature_list(path, features, "utf-8")
