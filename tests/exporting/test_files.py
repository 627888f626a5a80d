"""What an export holds, what it quotes, and what it refuses."""

import gzip
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hdlss
from exported import case
from hdlss import CohortPredictor, HDLSSClassifier, evaluate, export, validate
from hdlss.cli import main
from hdlss.datasets import make_counts, make_latent_classification

pytestmark = pytest.mark.filterwarnings("ignore::hdlss.DataWarning")
FORMS = ".html", ".R", ".csv"
NAMES = [
    'a"); stop("b',
    "</script><script>document.title=1</script>",
    "`c`${d}\\",
    "=1+1",
    "it's <b>&amp;",
    "基因, é",
]


def study(n_features=40, seed=0):
    X, y = make_latent_classification(120, n_features, random_state=seed)
    return pd.DataFrame(X).add_prefix("g").rename(index="patient{}".format), y


def text_of(model, path, **options):
    export(model, path, **options)
    return path.read_text("utf-8")


@pytest.fixture(scope="module")
def hostile():
    X, y = study()
    X = X.iloc[:, : len(NAMES)].set_axis(NAMES, axis=1)
    X["@site"] = np.array(NAMES)[np.arange(120) // 2 % 6]
    labels = np.array(NAMES)[2 * y + 1]
    return HDLSSClassifier(covariates=["@site"]).fit(X, labels), X[:6]


def test_names_stay_text_in_r(hostile, in_r):
    model, X = hostile
    table = in_r(model, X.set_axis(NAMES), title='x\nstop("title")')
    expected = CohortPredictor(model).predict_frame(X)
    assert table.columns.tolist() == expected.columns.tolist()
    assert table.index.tolist() == [name.replace("=1+", "'=1+") for name in NAMES]
    assert np.allclose(table.iloc[:, 1], expected.iloc[:, 1])
    assert "=1+1" not in table["prediction"].tolist()


def test_names_stay_text_in_the_calculator(hostile, in_browser):
    model, X = hostile
    shown = in_browser(model, X, title=NAMES[1])
    assert (shown["title"], shown["scripts"]) == (NAMES[1], 1)
    assert [own["value"] for own in shown["answers"]] == model.predict(X).tolist()
    assert sorted(shown["example"]["inputs"]) == sorted(X.columns)


def test_names_stay_text_in_the_equation(hostile, tmp_path):
    export(hostile[0], tmp_path / "model.csv", title="=cmd()")
    table = pd.read_csv(tmp_path / "model.csv").drop(columns="value").fillna("")
    assert not table.stack().str.match("[=+@-]").any()
    assert {*NAMES, "'=1+1"} - {"=1+1"} <= set(table["input"])


@pytest.mark.parametrize("form", FORMS)
def test_holds_no_record_of_a_sample(form, tmp_path):
    X, y = study()
    X.iloc[1] = X.iloc[0]
    y[1] = y[0]
    model = HDLSSClassifier(max_features=10).fit(X, y)
    assert "patient0" in " ".join(model.findings_)
    text = text_of(model, tmp_path / f"model{form}")
    assert not re.search(r"patient\d", text)
    numbers = np.array(re.findall(r"-?\d+\.\d{6,}", text), float)
    values = X.loc[:, model.support_].to_numpy()
    assert np.isin(values, numbers).sum(axis=1).max() < 4
    assert not any(f'"{name}"' in text for name in X.columns[~model.support_])


def test_refuses_what_has_no_short_equation(tmp_path):
    X, y = study(201)
    for model in HDLSSClassifier(), hdlss.BayesianBlockClassifier():
        with pytest.raises(ValueError, match="max_features="):
            export(model.fit(X, y), tmp_path / "model.html")
    with pytest.raises(ValueError, match="5,001 features, and this export takes up"):
        export(HDLSSClassifier().fit(*study(5001)), tmp_path / "model.R")
    small = HDLSSClassifier(max_features=200).fit(X, y)
    with pytest.raises(ValueError, match=r"End its name in \.html"):
        export(small, tmp_path / "model.py")
    (tmp_path / "mine.R").write_text("x <- 1")
    with pytest.raises(ValueError, match="not replaced"):
        export(small, tmp_path / "mine.R")
    assert [path.name for path in tmp_path.iterdir()] == ["mine.R"]
    for form in FORMS * 2:
        export(small, tmp_path / f"model{form}")


def test_quotes_only_a_result_of_this_model(tmp_path):
    (X, y), path = study(), tmp_path / "model.html"
    seen = X[:80], y[:80]
    model = HDLSSClassifier(max_features=10).fit(*seen)
    assert "quotes no accuracy" in text_of(model, path)
    tested = validate(model, X[80:], y[80:])
    area = tested.summary["estimate"]["roc_auc"]
    assert f"Validated on 40 samples for 1: ROC AUC {area:.2f}" in text_of(
        model, path, result=tested
    )
    crossed = evaluate(*seen, n_repeats=1, verbose=False)
    score = crossed.size_curve["balanced_accuracy"][10]
    assert f"Balanced accuracy {score:.2f}" in text_of(model, path, result=crossed)
    shuffled = np.random.default_rng(0).permutation(y[:80])
    others = [
        (HDLSSClassifier(max_features=9).fit(*seen), tested, "another model"),
        (HDLSSClassifier(max_features=9).fit(*seen), crossed, "no figure for 9"),
        (HDLSSClassifier(max_features=10).fit(X, y), crossed, "number of samples"),
        (HDLSSClassifier(max_features=10).fit(X[:80], shuffled), crossed, "other feat"),
        (HDLSSClassifier(max_features=10, powers=[0]).fit(*seen), crossed, "settings"),
    ]
    for other, result, cause in others:
        with pytest.raises(ValueError, match=cause):
            export(other, path, result=result)


def test_does_not_quote_a_matched_evaluation_for_lone_samples(tmp_path):
    rng, path = np.random.default_rng(0), tmp_path / "model.R"
    pairs, y = np.divmod(np.arange(40), 2)
    X = pd.DataFrame(rng.normal(y[:, None], 1, (40, 30))).add_prefix("g")
    model = HDLSSClassifier().fit(X, y, groups=pairs)
    quick = {"n_repeats": 1, "verbose": False}
    export(model, path, result=evaluate(X, y, groups=pairs, **quick))
    with pytest.raises(ValueError, match="matched sets"):
        export(model, path, result=evaluate(X, y, matched=pairs, **quick))


def test_quotes_grades_only_for_a_model_of_grades(tmp_path):
    rng, path = np.random.default_rng(0), tmp_path / "model.R"
    y = np.arange(60) % 3
    X = pd.DataFrame(rng.normal(y[:, None], 1, (60, 30))).add_prefix("g")
    result = evaluate(X, y, order=[0, 1, 2], n_repeats=1, verbose=False)
    export(HDLSSClassifier(order=[0, 1, 2]).fit(X, y), path, result=result)
    with pytest.raises(ValueError, match="order of grades"):
        export(HDLSSClassifier().fit(X, y), path, result=result)


def test_does_not_quote_an_evaluation_under_another_normalisation(tmp_path):
    X, y = make_counts(60, 200, random_state=0)
    X, path = pd.DataFrame(X).add_prefix("g"), tmp_path / "model.R"
    models = [HDLSSClassifier(normalize=kind).fit(X, y) for kind in ("auto", None)]
    for same, other in models, models[::-1]:
        result = evaluate(X, y, same, n_repeats=1, verbose=False)
        assert "Cross-validated" in text_of(same, path, result=result)
        with pytest.raises(ValueError, match="normalisation"):
            export(other, path, result=result)


@pytest.mark.parametrize("outcome", ["class", "number", "survival"])
def test_the_command_writes_what_python_does(outcome, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["demo", "--write", ".", "--outcome", outcome]) == 0
    (line,) = re.findall(r"hdlss fit (.*?) -o", capsys.readouterr().out)
    given, quick = line.split(), ["--repeats", "1", "--method", "hdlss"]
    given = (
        given[: given.index("--max-features")] if "--max-features" in given else given
    )
    assert main(["evaluate", *given, *quick, "--json", "result.json"]) == 0
    assert main(["fit", *given, "-o", "whole.hdlss"]) == 0
    assert main(["export", "whole.hdlss", "-o", "model.html"]) == 1
    assert "--max-features of that many" in capsys.readouterr().err
    assert main(["fit", *given, "--max-features", "20", "-o", "small.hdlss"]) == 0
    assert main(["export", "small.hdlss", "-o", "a.R", "--result", "result.json"]) == 0
    result = json.loads(Path("result.json").read_text())
    text = text_of(hdlss.load("small.hdlss"), tmp_path / "b.R", result=result)
    assert "Cross-validated" in text
    assert text == Path("a.R").read_text()
    Path("r.json.gz").write_bytes(gzip.compress(Path("result.json").read_bytes()))
    assert main(["export", "small.hdlss", "-o", "c.R", "--result", "r.json.gz"]) == 0
    assert text == Path("c.R").read_text()


def test_r_reads_a_file_or_says_how_to_save_it(rscript, in_r, tmp_path):
    model, X = case("plain class")
    expected = in_r(model, X := X[:5])
    plain = X.to_csv(index_label="sample")
    versions = [
        X.T.to_csv(sep="\t"),
        X.to_csv(index_label=False),
        "\ufeff" + plain.replace("\n", "\r\n\r\n"),
        X.assign(sample=X.index).to_csv(index=False),
        plain + X.sum().to_frame("Total").T.to_csv(header=False),
    ]
    for text in X.to_csv(sep=";", decimal=","), f"My samples\n{plain},,\n":
        (tmp_path / "other.csv").write_text(text)
        assert "Save it as .csv" in rscript("model.R", "other.csv", "again.csv").stderr
    for text in versions:
        name = "other.tsv" if "\t" in text else "other.csv"
        (tmp_path / name).write_bytes(text.encode())
        assert rscript("model.R", name, "again.csv").returncode == 0
        again = pd.read_csv(tmp_path / "again.csv", index_col="sample")
        assert again.index.tolist() == X.index.tolist()
        assert np.allclose(again.iloc[:, 1], expected.iloc[:, 1])
    done = rscript("model.R", "in.csv", "in.csv")
    assert "is no table of predictions" in done.stderr
    assert (tmp_path / "in.csv").read_text() == plain
    call = 'source("model.R"); cat(hdlss_predict(read.csv("in.csv"))[[3]])'
    values = np.array(rscript("-e", call).stdout.split(), float)
    assert np.allclose(values, expected.iloc[:, 1], atol=1e-6)


@pytest.mark.parametrize("is_noise", [True, False])
def test_an_accuracy_within_reach_of_chance_is_called_so(is_noise, tmp_path):
    X, y = study()
    y = np.random.default_rng(0).permutation(y) if is_noise else y
    result = evaluate(X, y, n_repeats=1, verbose=False)
    model = HDLSSClassifier(max_features=10).fit(X, y)
    text = text_of(model, tmp_path / "model.html", result=result)
    assert ("better than guessing" in text) == is_noise


def test_the_calculator_opens_at_the_validated_horizon(tmp_path):
    X, y = hdlss.datasets.make_latent_survival(160, 50, random_state=0)
    model = hdlss.HDLSSSurvival(event_name="<b>relapse", time_unit="months")
    result = hdlss.validate(model.fit(X[:80], y[:80]), X[80:], y[80:], horizon=37)
    page = text_of(model, tmp_path / "model.html", result=result)
    assert 'value="37"> months' in page
    assert "<b>" not in page
    assert "months" in text_of(model, tmp_path / "model.R")


@pytest.mark.parametrize(
    ("name", "respelt"), [("ENSG000000{}.1", "ENSG000000{}.7"), ("11{}", "X11{}")]
)
def test_r_matches_respelt_features_in_rows(rscript, in_r, tmp_path, name, respelt):
    X, y = study()
    X = X.iloc[:, :20].set_axis([name.format(n) for n in range(20)], axis=1)
    expected = in_r(HDLSSClassifier().fit(X, y), X[:5])
    other = X[:5].set_axis([respelt.format(n) for n in range(20)], axis=1)
    other.T.to_csv(tmp_path / "other.tsv", sep="\t")
    assert rscript("model.R", "other.tsv", "again.csv").returncode == 0
    again = pd.read_csv(tmp_path / "again.csv", index_col="sample")
    assert np.allclose(again.iloc[:, 1], expected.iloc[:, 1])
