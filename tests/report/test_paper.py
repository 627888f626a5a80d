"""What goes from a report into a paper."""

import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.metrics import auc, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import hdlss
from hdlss import HDLSSClassifier, evaluate, validate
from hdlss._utils.text import display_name
from hdlss.cli import main
from hdlss.datasets import make_latent_survival
from hdlss.io import read_dataset
from hdlss.report import write_figures, write_report

pytestmark = pytest.mark.filterwarnings("ignore::hdlss.DataWarning")


def study(n_samples, effect=1.0, seed=0):
    rng, y = np.random.default_rng(seed), (np.arange(n_samples) % 3 == 0).astype(int)
    X = rng.normal(size=(n_samples, 60)) + effect * np.outer(y, np.arange(60) < 6)
    X = pd.DataFrame(X).add_prefix("g").rename(index=f"c{seed}s{{}}".format)
    return X.assign(age=rng.normal(60 + 6 * y, 8)), y


@pytest.fixture(scope="module")
def result():
    peer = make_pipeline(SimpleImputer(keep_empty_features=True), LinearSVC())
    methods = [HDLSSClassifier(), peer]
    return evaluate(*study(90), methods, covariates=["age"], verbose=False)


def test_the_first_screen_is_for_a_clinician(result, tmp_path):
    write_report(result, tmp_path / "r.html")
    first = (tmp_path / "r.html").read_text().partition("<h2>Warnings")[0]
    assert (
        "Can 60 measured features, with age, tell class 0 and class 1 apart?" in first
    )
    assert "90 samples: class 0 (60) and class 1 (30)." in first
    for name in "sensitivity", "specificity":
        share = result.clinical["estimate"][1, name]
        assert f"{name.title()}</p><strong>{share:.0%}" in first
    assert not re.search("HDLSS|Classifier|SVC", first)


def test_the_methods_read_as_prose_with_every_source(result):
    text = result.methods_paragraph
    assert "90 samples (60 of class 0 and 30 of class 1)" in text
    assert "compared with the linear SVC, after the simple imputer." in text
    assert not re.search(r"HDLSS|=|\(s\)", text)
    years = re.findall(r"[a-z.] (\d{4})\)", text)
    listed = [re.search(r"\((\d{4})\)", own)[1] for own in result.references]
    assert sorted(years) == sorted(listed) != []


def test_the_confusion_matrix_is_of_one_whole_repeat(result):
    counts = result.confusion()
    repeats = result.predictions.query("method == 'HDLSSClassifier'").groupby("repeat")
    tables = [pd.crosstab(own["label"], own["prediction"]) for _, own in repeats]
    assert counts.to_numpy().tolist() in [own.to_numpy().tolist() for own in tables]


def test_a_panel_is_what_a_fit_of_that_size_uses(result):
    X, y = study(90)
    model = HDLSSClassifier(max_features=5, covariates=["age"]).fit(X, y)
    members = result.panels.query("size == 5")["feature"]
    assert {*members, "age"} == set(X.columns[model.support_])


def test_figures_fit_a_column_and_have_their_data(result, tmp_path):
    names = {path.name for path in write_figures(result, tmp_path)}
    assert {"marker_boxes.svg", "signature.csv", "panels.csv"} < names
    for path in tmp_path.glob("*.svg"):
        assert 'width="252pt"' in path.read_text()
    curves = pd.read_csv(tmp_path / "roc_curve.csv").groupby("model")
    assert len(curves) == 2
    for name, own in curves:
        area = auc(own["false_positive_rate"], own["sensitivity"])
        assert own["auc"].iloc[0] == pytest.approx(area, abs=0.01)
        label = f"{name}, AUC {own['auc'].iloc[0]:.2f}"
        assert label in (tmp_path / "roc_curve.svg").read_text()
    boxes = pd.read_csv(tmp_path / "marker_boxes.csv").groupby(["feature", "label"])
    medians = result.signature_values.groupby(result.labels).median()
    for (feature, label), own in boxes["value"]:
        assert own.median() == pytest.approx(medians[feature][label], abs=0.1)
        # No exact value is there to be looked up.
        assert (5 * own).to_numpy() == pytest.approx((5 * own).round().to_numpy())
        assert own.is_monotonic_increasing


@pytest.mark.parametrize(("effect", "adds"), [(1.0, True), (0.0, False)])
def test_validation_compares_with_the_covariates_alone(effect, adds, tmp_path):
    model = HDLSSClassifier(covariates=["age"]).fit(*study(90, effect))
    hdlss.save(model, tmp_path / "m.hdlss")
    (tmp_path / "m.hdlss.private").unlink()
    X, y = study(150, effect, 1)
    tested = validate(hdlss.load(tmp_path / "m.hdlss"), X, y)
    row = tested.added_value.loc["roc_auc"]
    assert row["covariates_alone"] == pytest.approx(roc_auc_score(y, X["age"]))
    assert row["with_features"] == pytest.approx(tested.summary["estimate"]["roc_auc"])
    assert ("The features add to age" in tested.verdict) == adds


@pytest.mark.parametrize("kind", [hdlss.HDLSSRegressor, hdlss.HDLSSSurvival])
def test_the_covariates_alone_score_as_their_own_model_would(kind):
    X, y = study(240)
    rng = np.random.default_rng(0)
    y = rng.exponential(np.exp(-2 * y - X["age"] / 20)).clip(1e-5)
    y = np.log(y)
    if kind is hdlss.HDLSSSurvival:
        y = np.rec.fromarrays([rng.random(240) < 0.8, np.exp(y)], names="event,time")
    whole, alone = (
        validate(kind(covariates=["age"]).fit(own[:120], y[:120]), own[120:], y[120:])
        for own in (X, X[["age"]])
    )
    expected = alone.summary["estimate"].iloc[0]
    assert whole.added_value["covariates_alone"].item() == pytest.approx(
        expected, abs=0.02
    )
    gain = whole.summary["estimate"].iloc[0] - expected
    assert whole.added_value["estimate"].item() == pytest.approx(gain, abs=0.02)


def test_renamed_classes_carry_over_to_several_cohorts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, (name, effect) in enumerate({"train": 1, "good": 1, "bad": 0}.items()):
        X, y = study(90, effect, seed)
        X.drop(columns="age").assign(event=y).to_csv(f"{name}.csv")
    fit = "fit train.csv --label event --rename 1=relapse --rename 0=well -o m.hdlss"
    assert main(fit.split()) == 0
    command = "validate m.hdlss good.csv bad.csv --label event --json v.json"
    assert main(f"{command} --report v.html --figures out".split()) == 0
    good, bad = json.loads(Path("v.json").read_text())["validations"]
    assert [good[key] for key in ("cohort", "positive")] == ["good", "relapse"]
    model = hdlss.load("m.hdlss")
    data = read_dataset("bad.csv", "event", like=model.reading_)
    assert bad["verdict"] == validate(model, data.X, data.y).verdict
    page = Path("v.html").read_text()
    assert "shown to work in 1 of 2 cohorts" in page
    assert page.count("<!DOCTYPE") == page.count("</html>") == 1
    assert Path("out/cohort_2/validation_roc.svg").exists()
    assert main(["export", "m.hdlss", "-o", "m.csv", "--result", "v.json"]) == 0
    assert "samples of bad" in Path("m.csv").read_text()
    with pytest.raises(ValueError, match="'yes'"):
        read_dataset("bad.csv", "event", rename={"yes": "relapse"})


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("k__Bacteria;p__Firmicutes;g__Gemella;s__", "Gemella"),
        ("k__Bacteria; g__Roseburia; s__faecis", "Roseburia faecis"),
        ("gut:d__Bacteria|g__Blautia|s__Blautia_obeum", "gut:Blautia_obeum"),
        ("P04637;Q00987", "P04637;Q00987"),
    ],
)
def test_a_lineage_is_shown_by_its_last_rank(name, shown):
    assert display_name(name) == shown


def test_a_warning_names_a_flag_in_the_terminal_alone(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    X, y = study(40)
    pd.concat([X.assign(y=y)] * 2, ignore_index=True).rename("S{}".format).to_csv(
        "d.csv"
    )
    words = "evaluate d.csv --label y --method hdlss --repeats 1 --report r.html"
    assert main([*words.split(), "--no-learning-curve"]) == 0
    assert "pass --overrule copies" in " ".join("".join(capsys.readouterr()).split())
    html = (tmp_path / "r.html").read_text()
    assert "40 samples duplicate" in html
    assert "--overrule" not in html


def test_a_survival_model_that_only_ranks_says_so():
    X, y = make_latent_survival(160, 200, random_state=0)
    X = pd.DataFrame(X).add_prefix("g")
    y = pd.DataFrame({"died": y["event"], "$years$": y["time"]})
    shuffled = y[:80].sample(frac=1, random_state=0).reset_index(drop=True)
    flat, real = (hdlss.HDLSSSurvival().fit(X[:80], own) for own in (shuffled, y[:80]))
    for model in flat, real:
        tested = validate(model, X[80:], y[80:])
        spread = np.ptp(model.predict_survival(X[80:], [24]))
        assert tested.only_ranks == (spread < 0.01) == (model is flat)
        assert ("nearly the same survival" in tested.match.terms) == (model is flat)
    assert "only rank" not in tested.verdict
    assert "predicts no more" in replace(tested, only_ranks=True).verdict
    assert hdlss.plot.risk_group_curves(tested).get_xlabel() == "Time (years)"
    assert re.search(r"at [\d.]+ years", tested.methods_paragraph)
    assert len(tested.references) == len(
        set(re.findall(r"\w+\.? \d{4}\)", tested.methods_paragraph))
    )
