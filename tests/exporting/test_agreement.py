"""Each export gives the model's own answers."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from exported import CASES, case, wide
from hdlss import CohortPredictor, HDLSSRegressor, export, load, save, validate

pytestmark = pytest.mark.filterwarnings("ignore::hdlss.DataWarning")
CLOSE = {"rtol": 1e-7, "atol": 1e-7}


def assert_same(table, expected):
    assert table.columns.tolist() == expected.columns.tolist()
    assert table.index.tolist() == expected.index.tolist()
    table["note"] = table["note"].fillna("")
    for name, own in expected.items():
        if pd.api.types.is_numeric_dtype(table[name]):
            assert_allclose(table[name], own.astype(float), **CLOSE, err_msg=name)
        else:
            assert table[name].fillna("").tolist() == own.fillna("").tolist()


@pytest.mark.parametrize("name", CASES)
def test_r_agrees_with_predict(name, in_r):
    model, X = case(name)
    assert_same(in_r(model, X), CohortPredictor(model).predict_frame(X))


@pytest.mark.parametrize("name", ["counts class", "intensities number", "assays"])
def test_r_agrees_where_columns_are_absent_or_respelt(name, in_r):
    model, X = case(name)
    X = X.drop(columns=X.columns[model.support_][::6]).rename(columns=str.upper)
    X = X[X.columns[::-1]]
    assert_same(in_r(model, X), CohortPredictor(model).predict_frame(X))


@pytest.mark.parametrize(
    "name",
    ["adapted", "counts-covariates-threshold", "intensities-BlockLDA", "studies"],
)
def test_r_agrees_with_a_model_of_format_2(name, in_r):
    folder = Path(__file__).parents[1] / "persistence" / "version2"
    stored = json.loads((folder / "expected.json").read_text("utf-8"))[name]
    model, X = load(folder / f"{name}.hdlss"), pd.DataFrame(stored["X"])
    shares = in_r(model, X).filter(like="probability_")
    assert_allclose(shares, stored["probabilities"], **CLOSE)


def test_r_takes_a_horizon(in_r):
    model, X = case("counts survival")
    assert_same(in_r(model, X, "0.5"), CohortPredictor(model).predict_frame(X, 0.5))


@pytest.mark.parametrize("name", CASES)
def test_the_calculator_agrees_with_predict_and_explain(name, in_browser):
    model, X = case(name)
    expected = CohortPredictor(model).predict_frame(X)
    shown, is_called = in_browser(model, X), expected["prediction"].notna()
    assert (shown["scripts"], shown["requests"]) == (1, 0)
    assert shown["example"]["value"]
    assert [bool(own["value"]) for own in shown["answers"]] == is_called.tolist()
    answers = [own for own in shown["answers"] if own["value"]]
    table = pd.DataFrame([[own["value"], *own["details"]] for own in answers])
    table.columns, expected = expected.columns[:-1], expected[is_called]
    for column, own in table.items():
        if column == "risk_group" or (
            column == "prediction" and hasattr(model, "classes_")
        ):
            assert own.tolist() == expected[column].astype(str).tolist()
        elif column.startswith("survival_"):
            assert_allclose(1 - own.astype(float), expected[column], **CLOSE)
        else:
            assert_allclose(own.astype(float), expected[column], **CLOSE)
    if (explained := model.explain(X[is_called])).values.ndim == 2:
        shares = pd.DataFrame(
            [{n: float(own[0]) for n, own in a["inputs"].items()} for a in answers]
        )
        wanted = pd.DataFrame(explained.values, columns=X.columns)[shares.columns]
        assert_allclose(shares, wanted, **CLOSE)


def test_the_spoilt_samples_meet_every_rule():
    notes = " ".join(
        " ".join(CohortPredictor(model).predict_frame(X)["note"])
        for model, X in map(case, ["counts class", "plain number", "assays"])
    )
    for rule in "set aside", "capped", "another scale", "too few", "without", "lacks":
        assert rule in notes


def test_the_calculator_gives_the_reason_beside_the_field(in_browser):
    model, X = case("covariates class")
    X = X.loc[["s101", "s105", "s105"]].astype(object)
    X.iloc[2, X.columns.get_loc("age")] = "6O"
    negative, clean, mistyped = in_browser(model, X)["answers"]
    assert negative["inputs"]["age"][1].startswith("Set aside")
    assert negative["value"]
    assert not any(remark for _, remark in clean["inputs"].values())
    assert mistyped["inputs"]["age"][1].startswith("Not a number")
    assert not mistyped["value"]


@pytest.mark.parametrize("outcome", ["class", "survival"])
def test_the_equation_can_be_worked_by_hand(outcome, tmp_path):
    model, X = case(f"covariates {outcome}")
    export(model, tmp_path / "model.csv")
    table = pd.read_csv(tmp_path / "model.csv")

    def part(section, quantity):
        rows = table["section"].str.match(section) & (table["quantity"] == quantity)
        return table[rows].set_index("input")["value"]

    sample = X.loc["s95"]
    weights, profile = part("preparation", "weights"), part("preparation", "profile")
    x, used = sample[weights.index].astype(float), part("preparation", "used")
    size = (used * weights * x).sum() / (used * weights * profile).sum()
    v = np.log1p(x / size / part("preparation", "pseudo_count").item())
    v["age"] = sample["age"]
    squashed = np.arcsinh((v - part("input", "median")) / part("input", "spread"))
    z = (squashed - part("input", "mean")) / part("input", "sd")
    total = 0
    for _, term, _, coefficient, _ in table.query(
        "section == 'coefficient'"
    ).to_numpy():
        if level := re.fullmatch(r"\[(\w+) is (.+)\]", term):
            total += coefficient * (sample[level[1]] == level[2])
        else:
            total += coefficient * (1 if term == "(intercept)" else z[term[2:-1]])
    if outcome == "class":
        assert expit(total) == pytest.approx(model.predict_proba(X.loc[["s95"]])[0, 1])
    else:
        assert total == pytest.approx(model.predict(X.loc[["s95"]])[0])


def test_a_whole_spectrum_goes_into_r_and_the_equation(in_r, tmp_path):
    rng = np.random.default_rng(0)
    amounts = rng.random((70, 4))
    channels = np.linspace(0, 1, 5000)
    peaks = np.exp(-np.square((channels - rng.random((4, 1))) / 0.05))
    X = pd.DataFrame(1 + amounts @ peaks + rng.normal(0, 0.01, (70, 5000)))
    X = X.add_prefix("nm").rename(index="s{}".format)
    model = HDLSSRegressor(normalize="spectra").fit(X[:60], amounts[:60, 0])
    assert_same(in_r(model, X[60:]), CohortPredictor(model).predict_frame(X[60:]))
    export(model, tmp_path / "model.csv")
    table = pd.read_csv(tmp_path / "model.csv", low_memory=False)
    assert (table["section"] == "coefficient").sum() == 5001
    assert table["text"].str.len().max() < 32_767


def test_the_equation_of_a_log_scale_gives_its_example(tmp_path):
    export(case("logged number")[0], tmp_path / "model.csv")
    table = pd.read_csv(tmp_path / "model.csv")
    example = table[table["section"] == "example"]
    z = example[example["quantity"] == "z"]["value"]
    intercept, *slopes = table[table["section"] == "coefficient"]["value"]
    (formula,) = table[table["quantity"] == "answer"]["text"]
    factor, width = map(float, re.findall(r"\d+\.\d+", formula))
    expected = np.exp(
        intercept + z @ slopes + np.array([np.log(factor), -width, width])
    )
    answer = example.set_index("quantity")["value"][["prediction", "low", "high"]]
    assert_allclose(answer, expected, rtol=1e-4)


@pytest.mark.parametrize("kind", ["counts", "intensities"])
def test_r_agrees_on_thousands_of_features(kind, in_r):
    model, X = wide(kind)
    X = X.drop(columns=X.columns[::7])
    assert_same(in_r(model, X), CohortPredictor(model).predict_frame(X))


def test_the_script_knows_the_users_codes_for_a_missing_value(in_r):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(70, 10, (60, 4))).add_prefix("g").rename("s{}".format)
    model = HDLSSRegressor().fit(X, X.sum(axis=1) + rng.normal(size=60))
    coded = X[:3].assign(g0=["99.0", "lost", "99"])
    model.reading_ = {"missing": ["99", "Lost"]}
    expected = model.predict(X[:3].assign(g0=np.nan))
    assert_allclose(in_r(model, coded)["prediction"], expected, **CLOSE)


def test_two_laboratories_adapted_copies_are_two_models(tmp_path):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(120, 60))).add_prefix("g")
    y = X["g0"] + rng.normal(size=120)
    predictor = CohortPredictor(HDLSSRegressor().fit(X[:60], y[:60]))
    labs = [X[60:] + rng.normal(0, 2, 60) for _ in range(2)]
    first, second = map(predictor.adapted, labs)
    result = validate(first, labs[0], y[60:])
    save(first, tmp_path / "first.hdlss")
    export(load(tmp_path / "first.hdlss"), tmp_path / "first.R", result=result)
    with pytest.raises(ValueError, match="validated another model"):
        export(second, tmp_path / "second.R", result=result)
