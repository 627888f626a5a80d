"""The graphical lasso against R's glassoFast, on within-class correlations."""

import subprocess
import tempfile
from argparse import Namespace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import best_seconds, load, show, twin

from hdlss._utils.arrays import Floats
from hdlss.covariance import graphical_lasso

# Data, columns used, penalty.
PROBLEMS = [
    ("alon", 500, 0.5),
    ("alon", 500, 0.7),
    ("alon", None, 0.8),
    ("alon", None, 0.9),
    ("golub", None, 0.9),
    ("golub", 2000, 0.6),
    ("gravier", None, 0.6),
    ("gravier", None, 0.8),
]


def within_class_correlation(folder: Path, name: str, n_columns: int | None) -> Floats:
    X, y = load(folder, name)
    frame = pd.DataFrame((np.log2(X) if name == "alon" else X)[:, :n_columns])
    return np.corrcoef((frame - frame.groupby(y).transform("mean")).to_numpy().T)


def glassofast_seconds(rscript: Path, S: Floats, alpha: float) -> float:
    with tempfile.TemporaryDirectory() as folder:
        S.tofile(path := Path(folder) / "S")
        script = Path(__file__).with_name("glassofast.R")
        arguments = [rscript, script, path, str(len(S)), str(alpha)]
        return float(subprocess.check_output(arguments))


def run(options: Namespace) -> None:
    reference, rows = twin("glasso"), {}
    for name, n_columns, alpha in PROBLEMS:
        S = within_class_correlation(options.data, name, n_columns)
        T = graphical_lasso(S, alpha).precision.toarray()
        penalty = reference.penalty_matrix(alpha, len(S))
        row = rows[f"{name}, p={len(S)}, alpha={alpha}"] = {
            "objective": f"{reference.objective(S, penalty, T):.5f}",
            "violation": reference.violation(S, penalty, T),
            "seconds": best_seconds(partial(graphical_lasso, S, alpha)),
        }
        if options.rscript:
            row["glassoFast"] = glassofast_seconds(options.rscript, S, alpha)
            row["speed-up"] = row["glassoFast"] / row["seconds"]
    show("Graphical lasso", pd.DataFrame.from_dict(rows, orient="index"))
