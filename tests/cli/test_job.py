"""From the example files to a report, a model and predictions."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from hdlss.cli import main
from hdlss.cli._output import PREDICTIONS, write_csv

STUDY = "expression.tsv --samples samples.csv --label diagnosis --quiet"


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    assert main(["demo", "--write", str(folder)]) == 0
    return folder


@pytest.fixture
def run(examples, tmp_path, monkeypatch, capsys):
    shutil.copytree(examples, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)

    def run(command, status=0):
        assert main(command.split()) == status
        return capsys.readouterr()[status]

    return run


def test_evaluate_writes_a_report_and_json(run, tmp_path):
    output = run(
        f"evaluate {STUDY} --method hdlss --repeats 1 --group batch "
        "--report r.html --json r.json"
    )
    assert "80 samples, 5,000 features, 0 missing values; samples in columns" in output
    found = json.loads((tmp_path / "r.json").read_text())
    assert found["n_groups"] == 5
    assert f"{found['summary'][0]['estimate']:.3f}" in output
    assert int(found["signature"][0]["feature"].removeprefix("GENE")) <= 50
    assert "told apart" in (tmp_path / "r.html").read_text("utf-8")


@pytest.mark.parametrize(
    "method", ["hdlss --max-features 30", "CorEx", "block-lda", "bayesian"]
)
def test_fit_then_predict_a_second_cohort(run, method):
    run(f"fit {STUDY} --method {method} -o m.hdlss")
    output = run("predict m.hdlss new_cohort.tsv -o p.csv")
    assert "30 samples, 4,500 features" in output
    assert "of its weight" in output
    assert "Warning" not in output
    found = pd.read_csv("p.csv")
    assert list(found)[:3] == ["sample", "prediction", "probability_normal"]
    truth = pd.read_csv("new_samples.csv", index_col=0)["diagnosis"]
    assert (found["prediction"] == truth[found["sample"]].to_numpy()).mean() >= 0.75


def test_one_raw_sample_in_a_row_is_warned_of(run):
    run(f"fit {STUDY} -o m.hdlss")
    (2 ** pd.read_table("new_cohort.tsv", index_col=0).T[:1]).to_csv("raw.csv")
    assert "log scale" in run("predict m.hdlss raw.csv -o p.csv")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (f"fit {STUDY} -o samples.csv", "would be overwritten"),
        (f"fit {STUDY} -o nowhere/m", "folder is missing"),
        (f"fit {STUDY} -o m --method block-lda --max-features 3", "no --max-features"),
        ("fit expression.tsv --samples samples.csv -o m", "--label.*'diagnosis'"),
        ("predict absent new_cohort.tsv -o p", "absent: No such file"),
        ("predict samples.csv new_cohort.tsv -o p", "not an hdlss model"),
        ("predict m.hdlss samples.csv -o p", "none of the features wanted"),
        ("predict m.hdlss new_cohort.tsv -o p --min-coverage 0.99", "99% is required"),
        ("demo --write . --seed 1", "already exists"),
        ("demo --write . --two-labs", "already exists"),
        ("demo --two-labs", "add --write"),
    ],
)
def test_mistakes_give_one_line_and_write_nothing(run, tmp_path, command, message):
    run(f"fit {STUDY} -o m.hdlss")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    errors = pd.Series(run(command, status=1).splitlines())
    assert errors.str.contains(message).tolist() == [True]
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_names_cannot_become_formulas(tmp_path):
    risky, harmless = ["=1+1", "@a", "+b", " -2+3", "\t=c"], ["-1", "-", "007", "a\r=b"]
    write_csv(
        pd.DataFrame({"sample": risky + harmless}), tmp_path / "p.csv", PREDICTIONS
    )
    found = pd.read_csv(tmp_path / "p.csv")["sample"].tolist()
    assert found == [f"'{name}" for name in risky] + harmless


def test_inspect_and_explain(run, tmp_path):
    run(f"fit {STUDY} --max-features 8 --group batch -o m.hdlss")
    card = json.loads(run("inspect m.hdlss --json"))
    text = run("inspect m.hdlss --json card.json")
    assert card == json.loads((tmp_path / "card.json").read_text())
    assert "HDLSSClassifier(max_features=8)" in text
    assert all(feature["name"] in text for feature in card["features"])
    assert sum(row["count"] for row in card["classes"]) == 80

    run("predict m.hdlss new_cohort.tsv -o p.csv --explain why.csv")
    why, found = pd.read_csv("why.csv"), pd.read_csv("p.csv")
    assert len(why) == 30 * 9
    log_odds = why.groupby("sample")["contribution"].sum()
    lean = np.log(card["classes"][1]["prior"] / card["classes"][0]["prior"])
    assert_allclose(expit(log_odds + lean), found["probability_tumour"])


def test_fit_passes_the_groups_on(run):
    assert "All of class" in run(f"fit {STUDY} --group diagnosis -o m", status=1)


def test_inspect_reads_a_version_1_file(run):
    shutil.copy(Path(__file__).parents[1] / "persistence/version1/BlockLDA.hdlss", "m")
    text = run("inspect m")
    assert "not recorded" in text
    assert "format 1" in text
