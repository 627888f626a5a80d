"""Covariates, thresholds, a user's list and figures, from the command line."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import hdlss
from hdlss.cli import main
from hdlss.datasets import make_counts
from hdlss.io import DataFileError
from hdlss.io._feature_list import read_feature_list

DATA = "x.tsv --samples s.csv --label dx"
EVIL = "=1+<b>$a$"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    rng, (X, y) = np.random.default_rng(0), make_counts(48, 100, random_state=0)
    X = pd.DataFrame(X).add_prefix("g").rename("s{}".format)
    X.T.to_csv("x.tsv", sep="\t")
    sheet = {
        "dx": np.array([EVIL, "well"])[y],
        "Age": [f"{age:.1f}".replace(".", ",") for age in rng.normal(50 + 8 * y, 5)],
        "sex": rng.choice(["F", "M", "NA"], 48),
        "<i>site": np.array(["a", "b"])[y ^ (rng.random(48) < 0.1)],
    }
    pd.DataFrame(sheet, X.index).rename_axis("id").to_csv("s.csv", sep=";")

    def run(command, status=0):
        assert main(command.split()) == status, capsys.readouterr().err
        return " ".join("".join(capsys.readouterr()).split())

    return run


def test_one_command_answers_the_reviewer(run, tmp_path):
    text = run(
        f"evaluate {DATA} --method hdlss --repeats 1 --covariate age --covariate sex "
        f"--positive {EVIL} --prevalence 0.05 --specificity 0.9 --report r.html "
        "--json r.json --figures out/figures"
    )
    assert "at a prevalence of 5%" in text
    assert "The column '<i>site' is associated with the outcome" in text
    found = json.loads((tmp_path / "r.json").read_text())
    assert (found["covariates"], found["positive"]) == (["age", "sex"], EVIL)
    assert len(found["added_value"]) == 3
    page = (tmp_path / "r.html").read_text()
    assert "<b>" not in page
    assert "<i>" not in page
    assert page.index("<h2>Warnings") < page.index("<h2>The methods")
    stems = [
        {p.stem for p in tmp_path.glob(f"out/figures/*.{s}")} for s in ("svg", "csv")
    ]
    assert stems[1] - stems[0] == {"signature", "panels"}
    assert stems[1] > stems[0] >= {"roc_curve", "decision_curve", "learning_curve"}
    assert set(pd.read_csv("out/figures/roc_curve.csv")["class"]) == {f"'{EVIL}"}


def test_a_validation_is_about_the_thresholds_class(run):
    sheet = Path("s.csv").read_text().replace(";well", ";0").replace(EVIL, "1")
    Path("s.csv").write_text(sheet)
    coded = f"{DATA} --overrule training-overlap"
    run(f"fit {DATA} --positive 0 --sensitivity 0.9 -o m")
    run(f"validate m {coded} --json v.json")
    assert json.loads(Path("v.json").read_text())["positive"] == "0"
    run(f"fit {DATA} -o m")
    run(f"validate m {coded} --json v.json")
    assert json.loads(Path("v.json").read_text())["positive"] == "1"


def test_a_saved_model_carries_its_covariates_priors_and_threshold(run, tmp_path):
    run(
        f"fit {DATA} --covariate age --covariate sex --priors well=0.8 --sensitivity "
        "0.9 --positive well -o m"
    )
    model = hdlss.load("m")
    assert_allclose(model.priors_, [0.2, 0.8])
    assert "age (covariate)" in run("inspect m --top 200")
    assert "for a sensitivity of 90%" in run("predict m x.tsv --samples s.csv -o a.csv")
    sheet = (tmp_path / "s.csv").read_text()
    (tmp_path / "t.csv").write_text(sheet.replace(";F;", ";f;"))
    run("predict m x.tsv --samples t.csv -o b.csv")
    assert (tmp_path / "a.csv").read_text() == (tmp_path / "b.csv").read_text()
    assert "no column is named 'age'" in run("predict m x.tsv -o c.csv", 1)
    run(
        f"validate m {DATA} --overrule training-overlap --figures v --figure-format pdf"
    )
    assert (tmp_path / "v/validation_roc.pdf").read_bytes().startswith(b"%PDF")
    (tmp_path / "s.csv").write_text(sheet.replace(sheet.split(";")[6], "ninety", 1))
    assert "holds numbers, but 'ninety'" in run(f"fit {DATA} --covariate age -o m", 1)


def test_a_users_list_is_fitted_as_counts(run, tmp_path):
    (tmp_path / "list.txt").write_text("".join(f"G{i}\n" for i in range(8)))
    run(f"fit {DATA} --features list.txt --overrule own-top-features -o m")
    model = hdlss.load("m")
    assert (len(model.listed_), model.normalization_.kind) == (8, "counts")


@pytest.mark.parametrize(
    "text",
    [
        "A\r\n\r\nk|b\r\n",
        "My panel\ngene\na\nK|B\n",
        '"","x"\n"1","A"\n"2","k|b"\n',
        "feature;effect\nA;0,5\nk|b;1,5\n",
        "\ufeffA, k|b\n",
    ],
)
def test_a_list_reads_as_users_save_it(tmp_path, text):
    (path := tmp_path / "list.csv").write_text(text, "utf-8")
    assert read_feature_list(path, ["C", "A", "k|b"], "utf-8-sig") == ["A", "k|b"]


def test_a_listed_feature_that_the_data_lack_is_named(tmp_path):
    (path := tmp_path / "list.txt").write_text("TP53\nA\n")
    with pytest.raises(DataFileError, match=r"lack its feature.*'TP53'"):
        read_feature_list(path, ["A"], "utf-8")
