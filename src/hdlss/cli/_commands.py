"""What each command does and prints."""

import sys
from argparse import Namespace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hdlss._ext import _simd
from hdlss._utils.arrays import Floats
from hdlss.datasets import make_latent_classification
from hdlss.evaluation._comparison import (
    cross_validate_methods,
    standard_methods,
    usable_folds,
)
from hdlss.io._table import read_table


def run_demo(options: Namespace) -> None:
    X, y = make_latent_classification(
        80,
        5000,
        features_per_factor=50,
        separation=1.0,
        label_noise=0.25,
        random_state=options.seed,
    )
    print("Simulated data: ten hidden factors drive 50 features each, and the first")
    print("also drives the class. The other features are noise.")
    _compare(X, y, options)


def run_evaluate(options: Namespace) -> None:
    table = read_table(
        options.table,
        options.label,
        ignore=options.ignore,
        decimal=options.decimal,
        encoding=options.encoding,
        # A bar would stand in a log beside the one line of an error.
        verbose=not options.quiet and sys.stderr.isatty(),
    )
    _compare(table.X, table.y, options, table.notices)


def _compare(
    X: Floats, y: NDArray[Any], options: Namespace, notices: list[str] | None = None
) -> None:
    n_folds = usable_folds(y, options.folds)
    classes, counts = np.unique(y, return_counts=True)
    sizes = zip(classes.tolist(), counts, strict=True)
    print(
        f"{len(X):,} samples, {X.shape[1]:,} features, "
        f"{np.isnan(X).sum():,} missing values"
    )
    print("Classes:", ", ".join(f"{name!r} ({count})" for name, count in sizes))
    for notice in notices or []:
        print(notice)
    if n_folds != options.folds:
        print(f"Using {n_folds} folds: the smallest class has {counts.min()} samples.")
    print(flush=True)

    folds = cross_validate_methods(
        standard_methods(),
        X,
        y,
        n_folds=n_folds,
        n_repeats=options.repeats,
        random_state=options.seed,
        n_jobs=options.jobs,
        verbose=not options.quiet,
    )
    print(_summary(folds))
    print(
        f"\nMeans over {options.repeats} x {n_folds} stratified folds. "
        f"Chance is {1 / len(classes):.3f}. SIMD path: {_simd.active_path()}."
    )


def _summary(folds: pd.DataFrame) -> str:
    lines = [f"{'Method':<25}{'Balanced accuracy':>17}{'Fold SD':>9}{'Log loss':>10}"]
    for name, scores in folds.groupby("method", sort=False):
        accuracy, loss = scores["balanced_accuracy"], scores["log_loss"].mean()
        shown = "-" if np.isnan(loss) else f"{loss:.3f}"
        lines.append(
            f"{name!s:<25}{accuracy.mean():>17.3f}{accuracy.std():>9.3f}{shown:>10}"
        )
    return "\n".join(lines)
