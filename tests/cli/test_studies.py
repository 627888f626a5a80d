"""From two studies' files to a validation report."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from hdlss import load
from hdlss.cli import main
from hdlss.datasets import make_studies


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y, cohorts = make_studies([(20, 20)] * 3, 120, effect=1.5, random_state=0)
    X = pd.DataFrame(X).add_prefix("gene").add_prefix("S", axis=0).rename_axis("sample")
    sheet = X[[]].assign(status=np.array(["well", "ill"])[y], lab=cohorts + 1)
    sheet.to_csv("sheet.csv")
    X.join(sheet)[cohorts < 2].to_csv("both.csv")
    X[cohorts == 0].T.to_csv("a.csv")
    X[cohorts == 1].iloc[:, :9:-1].rename(columns=str.upper).to_csv("b.tsv", sep="\t")
    X[cohorts == 2].T.to_csv("c.csv")
    X[-1:].T.to_csv("one.csv")


def run(line):
    return main([*line.split(), "--quiet"])


def test_the_whole_job(capsys):
    labels = "--samples sheet.csv --label status"
    assert run(f"evaluate a.csv b.tsv {labels} --method hdlss") == 0
    assert "2 studies, each left out in turn" in capsys.readouterr().out
    assert run(f"fit a.csv b.tsv {labels} -o model") == 0
    assert "110 of the 120 features are in every study" in capsys.readouterr().out
    assert load("model").cohorts_ == ["a", "b"]
    options = "--adapt --positive ill --json v.json --report v.html"
    assert run(f"validate model c.csv {labels} {options}") == 0
    found = json.loads(Path("v.json").read_text())
    assert found["positive"] == "ill"
    assert found["summary"][1]["estimate"] > 0.9
    assert "Sensitivity" in Path("v.html").read_text()

    assert run("predict model c.csv -o plain.csv") == 0
    assert "--adapt" in capsys.readouterr().out
    assert (
        run(
            "predict model c.csv -o all.csv --adapt --shares ill=0.5 --reference "
            "S80=well --save-adapted lab"
        )
        == 0
    )
    assert run("predict lab one.csv -o last.csv") == 0
    np.testing.assert_allclose(
        pd.read_csv("last.csv").iloc[0, 2], pd.read_csv("all.csv").iloc[-1, 2]
    )
    assert run("predict model one.csv -o x.csv --adapt") == 1
    assert "at least 8 samples" in capsys.readouterr().err


def test_a_numeric_cohort_column_is_no_feature():
    assert run("fit both.csv --label status --cohort lab -o model") == 0
    assert (load("model").cohorts_, load("model").n_features_in_) == (["1", "2"], 120)


def test_studies_with_other_feature_names_are_refused(capsys):
    pd.read_csv("c.csv", index_col=0).add_prefix("x", axis=0).to_csv("c.csv")
    assert run("fit a.csv c.csv --samples sheet.csv --label status -o model") == 1
    assert "shares hardly a feature" in capsys.readouterr().err
