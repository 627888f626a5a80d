import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from hdlss.cli import main
from hdlss.datasets import make_latent_classification

METHODS = [
    "HDLSSClassifier",
    "CorExClassifier",
    "BlockLDA",
    "BayesianBlockClassifier",
    "Linear SVM",
]


def accuracies(output):
    return [float(re.search(rf"^{name} +(\S+)", output, re.M)[1]) for name in METHODS]


@pytest.fixture
def frame():
    X, y = make_latent_classification(
        40, 30, n_factors=2, label_noise=0, random_state=0
    )
    X[3, 4] = np.nan
    return pd.DataFrame(X).add_prefix("g").assign(status=np.array(["well", "ill"])[y])


def test_demo_runs_as_a_program():
    done = subprocess.run(
        [sys.executable, "-m", "hdlss", "demo", "--repeats", "1"],
        capture_output=True,
        text=True,
        check=True,
    )
    assert "80 samples, 5,000 features" in done.stdout
    assert min(accuracies(done.stdout)) > 0.65
    assert "Cross-validating" not in done.stderr


def test_evaluate_prints_the_same_on_two_cores(frame, tmp_path, capsys):
    frame.to_csv(tmp_path / "t.csv")
    command = ["evaluate", str(tmp_path / "t.csv"), "--label", "status", "--quiet"]
    command += ["--method", "all"]
    assert main([*command, "--repeats", "1"]) == 0
    output, errors = capsys.readouterr()
    assert "40 samples, 30 features, 1 missing" in output
    assert "Left out as identifiers" in output
    assert min(accuracies(output)) > 0.85
    assert not errors
    main([*command, "--repeats", "1", "--jobs", "2"])
    assert capsys.readouterr().out == output


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (None, "No such file"),
        (lambda f: f.drop(columns="status"), "no column is named 'status'"),
        (lambda f: f.assign(g2=[*f.g2[:39], "low\nish"]), "column 'g2' holds 'low"),
        (lambda f: f[["status"]].assign(g=0), "Every feature is constant"),
        (lambda f: f.assign(status="ill"), "only one class"),
        (lambda f: f.assign(status=[*f.status[:39], "odd"]), "'odd' (1)"),
    ],
)
def test_bad_input_gives_one_line(frame, tmp_path, capsys, change, message):
    if change:
        change(frame).to_csv(tmp_path / "t.csv", index=False)
    assert (
        main(["evaluate", str(tmp_path / "t.csv"), "--label", "status", "--quiet"]) == 1
    )
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


def test_bad_option_is_refused(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["demo", "--folds", "1"])
    assert "--folds: must be from 2" in capsys.readouterr().err
