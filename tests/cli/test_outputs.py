"""What the commands write: over which files, and with whose names."""

import base64
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hdlss
from hdlss.cli import main
from hdlss.datasets import make_counts

STUDY = "counts.csv --samples sheet.csv --label status"
QUICK = "--method hdlss --repeats 1 --no-learning-curve"
SURNAMES = np.array(["Okafor", "Lindqvist", "Nakamura", "Fitzgerald"])


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """A study with a copy, a mislabelled sample, an empty one and one left out."""
    monkeypatch.chdir(tmp_path)
    X, y = make_counts(44, 80, fold_change=4, random_state=0)
    X = pd.DataFrame(X, [f"MRN{n:04}" for n in range(44)], dtype=float).add_prefix("g")
    X.iloc[2], X.iloc[5], y[2], y[7] = X.iloc[0], np.nan, y[0], 1 - y[7]
    X.iloc[9, 3] = -1
    X.T.to_csv("counts.csv")
    sheet = pd.DataFrame({"status": np.array(["control", "case"])[y]}, X.index)
    sheet["surname"] = SURNAMES[2 * y + np.arange(44) // 22]
    sheet[:-1].to_csv("sheet.csv", index_label="id")

    def run(command, status=0):
        assert main(command.split()) == status
        return capsys.readouterr()[status]

    return run


def text_of(path):
    """With the images that a page holds."""
    text = path.read_text("utf-8")
    images = re.findall(r"base64,([\w+/=]+)", text)
    return text + "".join(base64.b64decode(image).decode() for image in images)


@pytest.mark.parametrize(
    "command", [f"evaluate {STUDY} {QUICK}", f"validate m.hdlss {STUDY}"]
)
def test_reports_and_figures_name_no_sample(run, command):
    lines = Path("sheet.csv").read_text().splitlines()
    Path("half.csv").write_text("\n".join(lines[:21]))
    run("fit counts.csv --samples half.csv --label status -o m.hdlss")
    printed = run(f"{command} --report r.html --figures figures --json r.json")
    published = [Path("r.html"), *Path("figures").iterdir()]
    assert len(published) >= 5
    for path in published:
        assert not re.search("|".join(["MRN", *SURNAMES]), text_of(path)), path
    for private in printed, Path("r.json").read_text():
        assert "MRN0002" in private
    assert not re.search("|".join(SURNAMES), Path("r.json").read_text())


def test_a_column_that_names_nobody_keeps_its_levels(run):
    sheet = pd.read_csv("sheet.csv")
    sheet["ward"] = np.where(sheet["status"] == "case", "oncology", "outpatients")
    sheet.to_csv("sheet.csv", index=False)
    run(f"evaluate {STUDY} {QUICK} --json r.json")
    levels = json.loads(Path("r.json").read_text())["confounder_levels"]
    assert {row["column"] for row in levels} == {"ward"}


@pytest.mark.parametrize(
    ("command", "victim"),
    [
        ("inspect --json a.hdlss b.hdlss", "a.hdlss"),
        ("predict a.hdlss counts.csv -o b.hdlss", "b.hdlss"),
        ("predict a.hdlss counts.csv -o sheet.csv", "sheet.csv"),
        ("predict a.hdlss counts.csv -o p.csv --explain sheet.csv", "sheet.csv"),
        (f"fit {STUDY} -o sheet.csv", "sheet.csv"),
        (f"fit {STUDY} -o a.hdlss.private", "a.hdlss.private"),
        (f"evaluate {STUDY} --report a.hdlss", "a.hdlss"),
        (f"evaluate {STUDY} --figures .", "roc_curve.csv"),
        ("demo --write .", "samples.csv"),
    ],
)
def test_an_output_replaces_no_file_of_another_kind(run, command, victim):
    for name in "ab":
        run(f"fit {STUDY} -o {name}.hdlss")
    for name in "roc_curve.csv", "samples.csv":
        Path(name).write_text("my,own\n1,2\n")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert victim in run(command, status=1)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    ("command", "output"),
    [
        (f"fit {STUDY} -o out", "out"),
        ("predict m counts.csv -o out.csv.gz", "out.csv.gz"),
        ("inspect m --json out", "out"),
        (f"evaluate {STUDY} {QUICK} --json out", "out"),
        (f"validate m {STUDY} --report out", "out"),
        (f"validate m {STUDY} --figures out", "out/validation_roc.svg"),
    ],
)
def test_a_rerun_replaces_its_own_output_unless_that_is_read_only(run, command, output):
    lines = Path("sheet.csv").read_text().splitlines()
    Path("half.csv").write_text("\n".join(lines[:21]))
    run("fit counts.csv --samples half.csv --label status -o m")
    run(command)
    run(command)
    Path(output).chmod(0o444)
    assert "read-only" in run(command, status=1)


def test_a_samples_file_in_a_data_folder_is_kept(run):
    run(f"fit {STUDY} -o m")
    Path("folder").mkdir()
    for name, column in pd.read_csv("counts.csv", index_col=0).iloc[:, :3].items():
        column.astype(int).to_csv(f"folder/{name}.csv", header=False)
    before = Path("folder/MRN0001.csv").read_bytes()
    run("predict m folder -o folder/MRN0001.csv", status=1)
    assert Path("folder/MRN0001.csv").read_bytes() == before


def test_python_keeps_the_same_rule(run):
    run(f"fit {STUDY} -o m")
    with pytest.raises(ValueError, match="is not a model"):
        hdlss.save(hdlss.load("m"), "sheet.csv")


def test_every_sample_has_a_row(run):
    run(f"fit {STUDY} -o m")
    run("predict m counts.csv --samples sheet.csv -o p.csv")
    table = pd.read_csv("p.csv", index_col="sample")
    assert table.index.tolist() == [f"MRN{n:04}" for n in range(44)]
    withheld = table[table["prediction"].isna()]
    assert withheld.index.tolist() == ["MRN0005", "MRN0043"]
    assert withheld["note"].notna().all()
    assert withheld["probability_case"].isna().all()


def test_the_disease_is_never_guessed(run):
    assert "--positive" in run(f"fit {STUDY} --sensitivity 0.95 -o m", status=1)
    assert "--positive" in run(f"evaluate {STUDY} --prevalence 0.1", status=1)
    assert "'case'" in run(f"fit {STUDY} --sensitivity 0.95 --positive case -o m")
    X, y = make_counts(80, 80, random_state=0)
    named = np.array(["control", "case"])[y]
    model = hdlss.HDLSSClassifier().fit(X[:40], named[:40])
    result = hdlss.validate(model, X[40:], named[40:])
    assert result.positive is None
    assert "sensitivity" not in result.summary.index
    assert set(result.by_class.index.get_level_values(0)) == {"case", "control"}
    flags = hdlss.HDLSSClassifier().fit(X, y == 1).with_threshold(sensitivity=0.9)
    assert flags.classes_[flags.threshold_.positive]


def test_a_terminal_escape_is_printed_as_text(run):
    for name, word in [
        ("sheet.csv", "case"),
        ("counts.csv", "g"),
        ("sheet.csv", "sur"),
    ]:
        Path(name).write_text(Path(name).read_text().replace(word, f"\x1b[2J{word}"))
    printed = [
        run(f"fit {STUDY} -o m"),
        run("inspect m"),
        run("predict m counts.csv -o p.csv"),
        run(f"evaluate {STUDY} {QUICK}"),
        run(f"evaluate {STUDY} --group nothing", status=1),
    ]
    for text in printed:
        assert "\x1b" not in text
        assert "[2J" in text


def test_a_model_of_a_number_is_inspected_and_not_validated_on_classes(run):
    X = pd.read_csv("counts.csv", index_col=0).T.dropna().clip(0)
    hdlss.save(hdlss.HDLSSRegressor().fit(X, np.arange(len(X))), "m")
    assert "It predicts a number" in run("inspect m")
    assert "--outcome" in run(f"validate m {STUDY}", status=1)
