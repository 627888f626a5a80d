"""Several assays: their weights, those who lack one, and what each is worth."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import log_loss, roc_auc_score

import hdlss
from hdlss import (
    BayesianBlockClassifier,
    BlockLDA,
    CohortPredictor,
    CorExClassifier,
    HDLSSClassifier,
    HDLSSRegressor,
    HDLSSSurvival,
    evaluate,
)
from hdlss.report import write_report

pytestmark = pytest.mark.filterwarnings("ignore::hdlss.DataWarning")
WIDTHS = {"rna": 300, "lipids": 60, "noise": 1000}
QUICK = {"n_repeats": 1, "signature_size": None, "verbose": False}


def study(n=120, seed=0, strength=1.0):
    """Counts and logs that each see an own half of the outcome, and noise."""
    rng = np.random.default_rng(seed)
    causes = rng.standard_normal((2, n))
    parts = {name: rng.standard_normal((n, p)) for name, p in WIDTHS.items()}
    parts["rna"][:, :20] += strength * causes[0][:, None]
    parts["lipids"][:, :15] += strength * causes[1][:, None]
    means = parts["rna"] / 2 + np.linspace(2, 7, 300)[rng.permutation(300)]
    parts["rna"] = rng.poisson(np.exp(means + rng.normal(0, 0.5, (n, 1))))
    tables = {k: pd.DataFrame(v * 1.0).add_prefix(f"{k}:") for k, v in parts.items()}
    assays = {name: table.columns.tolist() for name, table in tables.items()}
    return pd.concat(tables.values(), axis=1), causes.sum(axis=0), assays


@pytest.fixture(scope="module")
def fitted():
    X, score, assays = study(500)
    y = (score > 0).astype(int)
    model = HDLSSClassifier(assays=assays).fit(X[:120], y[:120])
    return model, X, y, assays


def test_each_assay_has_its_kind_and_noise_gets_least_weight(fitted):
    model, X, y, _ = fitted
    kinds = {name: own.kind for name, own in model.normalizations_.items()}
    assert kinds == {"rna": "counts", "lipids": None, "noise": None}
    assert min(model.assay_weights_, key=model.assay_weights_.get) == "noise"
    assert roc_auc_score(y[120:], model.predict_proba(X[120:])[:, 1]) > 0.9


@pytest.mark.parametrize("absent", ["rna", "lipids"])
def test_one_who_lacks_an_assay_is_predicted_as_well_as_without_it(fitted, absent):
    model, X, y, assays = fitted
    rest = X.drop(columns=assays[absent])
    others = {name: own for name, own in assays.items() if name != absent}
    without = HDLSSClassifier(assays=others).fit(rest[:120], y[:120])
    table = CohortPredictor(model).predict_frame(rest[120:])
    assert table["note"].str.contains(absent).all()
    adapted = CohortPredictor(model, adapt=True).predict_proba(rest[120:])
    np.testing.assert_allclose(adapted[:, 1], table["probability_1"], atol=0.05)
    assert log_loss(y[120:], table["probability_1"]) < 0.03 + log_loss(
        y[120:], without.predict_proba(rest[120:])
    )


def test_a_saved_model_and_its_explanation_keep_the_assays(fitted, tmp_path):
    model, X, _, assays = fitted
    new = X[120:130].copy()
    new.loc[new.index[:4], assays["rna"]] = np.nan
    hdlss.save(model, tmp_path / "model.hdlss")
    loaded = hdlss.load(tmp_path / "model.hdlss")
    np.testing.assert_allclose(loaded.predict_proba(new), model.predict_proba(new))
    table = loaded.explain(new).to_frame()
    features = table[table["assay"] != ""]
    assert (features["feature"].str.split(":").str[0] == features["assay"]).all()
    lacking = features[features["sample"].isin(new.index[:4])]
    assert not lacking.query("assay == 'rna'")["contribution"].any()


@pytest.mark.parametrize("kind", [BlockLDA, BayesianBlockClassifier, CorExClassifier])
def test_the_theses_classifiers_prepare_each_assay(fitted, kind):
    _, X, y, assays = fitted
    two = {name: assays[name] for name in ("rna", "lipids")}
    X = X.drop(columns=assays["noise"])
    model = kind(assays=two).fit(X[:120], y[:120])
    assert model.normalizations_["rna"].kind == "counts"
    assert roc_auc_score(y[120:], model.predict_proba(X[120:])[:, 1]) > 0.75


def test_the_report_says_that_combining_helped_and_noise_adds_nothing(tmp_path):
    X, score, assays = study(200)
    result = evaluate(X, score > 0, assays=assays, n_repeats=1, verbose=False)
    text = " ".join(str(result).split())
    assert "Combining the assays helped" in text
    assert "clearly worse without rna, lipids" in text.replace(" and ", ", ")
    assert "noise adds nothing" in text
    assert "rna adds nothing" not in text
    assert set(result.signature.query("fdr < 0.01")["assay"]) == {"rna", "lipids"}
    assert json.loads(json.dumps(result.to_dict()))["assays"][1]["assay"] == "rna"
    write_report(result, tmp_path / "report.html")
    assert "noise adds nothing" in (tmp_path / "report.html").read_text("utf-8")
    # The row of one assay is what a model of that assay scores on the same folds.
    alone = evaluate(X[assays["lipids"]], score > 0, **QUICK).summary["estimate"]
    assert result.assays["roc_auc"]["alone", "lipids"] == pytest.approx(
        alone["HDLSSClassifier", "roc_auc"], abs=0.02
    )


def test_combining_is_not_said_to_help_when_one_assay_has_it_all():
    X, _, assays = study()
    y = X[assays["lipids"][:15]].mean(axis=1) > 0
    assert "do not show that combining" in str(evaluate(X, y, assays=assays, **QUICK))


@pytest.mark.parametrize("outcome", ["number", "survival"])
def test_other_outcomes_are_compared_too(outcome):
    X, y, assays = study()
    X.loc[::4, assays["lipids"]] = np.nan
    if outcome == "survival":
        times = np.random.default_rng(0).exponential(np.exp(-1.5 * y))
        y = np.rec.fromarrays([times < 3, np.minimum(times, 3)], names="event,time")
    result = evaluate(X, y, outcome=outcome, assays=assays, **QUICK)
    scores = result.assays[result.headline]
    assert scores["all", ""] > scores["alone", "rna"] > scores["alone", "noise"]
    assert result.assays["n"]["alone", "lipids"] == 90
    kind = HDLSSRegressor if outcome == "number" else HDLSSSurvival
    assert result.assay_method == kind.__name__


@pytest.mark.parametrize("follows", [True, False])
def test_lacking_an_assay_is_no_evidence(follows):
    X, score, assays = study(160, strength=0)
    y = score > 0
    chances = np.where(y, 0.7, 0.1) if follows else 0.4
    X.loc[np.random.default_rng(1).random(160) < chances, assays["rna"]] = np.nan
    result = evaluate(X, y, assays=assays, **QUICK)
    assert ("lacking-assay" in set(result.findings["code"])) == follows
    assert result.summary["low"].iloc[0] < 0.5
    assert result.summary["estimate"]["HDLSSClassifier", "roc_auc"] < 0.62


def test_arrays_covariates_listed_features_and_other_methods_take_assays():
    X, score, _ = study(80)
    table = np.column_stack([np.random.default_rng(0).normal(60, 9, 80), X.to_numpy()])
    assays = {
        "rna": range(1, 301),
        "lipids": range(301, 361),
        "noise": range(361, 1361),
    }
    result = evaluate(
        table,
        score > 0,
        [RidgeClassifier(), BlockLDA()],
        assays=assays,
        covariates=[0],
        features=[*range(1, 301, 2), *range(301, 361)],
        normalize={"rna": "counts", "noise": None},
        n_repeats=1,
        verbose=False,
    )
    assert result.assays.xs("alone").index.tolist() == ["rna", "lipids"]
    assert result.normalizations["rna"].requested
    assert "BlockLDA" in result.normalized_methods


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"assays": {"a": ["nowhere"]}}, "which X lacks"),
        ({"assays": {"a": ["rna:0"], "b": ["rna:0"]}}, "another assay has"),
        ({"assays": {"a": []}}, "lists of columns"),
        ({"normalize": {"dna": "counts"}}, "is no assay"),
    ],
)
def test_bad_assays_are_named(fitted, changes, cause):
    model, X, y, _ = fitted
    with pytest.raises(ValueError, match=cause):
        clone(model).set_params(**changes).fit(X[:60], y[:60])
    with pytest.raises(ValueError, match=cause):
        evaluate(X[:60], y[:60], **changes)
