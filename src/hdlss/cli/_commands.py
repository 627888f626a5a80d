"""What each command does and prints."""

import sys
import warnings
from argparse import Namespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hdlss._ext import _simd
from hdlss._utils.arrays import Floats
from hdlss._utils.warnings import DataWarning
from hdlss.datasets import make_latent_classification
from hdlss.evaluation import evaluate
from hdlss.evaluation._methods import standard_methods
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
    classes, counts = np.unique(y, return_counts=True)
    sizes = zip(classes.tolist(), counts, strict=True)
    print(
        f"{len(X):,} samples, {X.shape[1]:,} features, "
        f"{np.isnan(X).sum():,} missing values"
    )
    print("Classes:", ", ".join(f"{name!r} ({count})" for name, count in sizes))
    for notice in notices or []:
        print(notice)
    print(flush=True)

    with warnings.catch_warnings(action="ignore", category=DataWarning):
        result = evaluate(
            X,
            y,
            standard_methods(),
            n_folds=options.folds,
            n_repeats=options.repeats,
            random_state=options.seed,
            n_jobs=options.jobs,
            verbose=not options.quiet,
        )
    print(result)
    print(f"\nSIMD path: {_simd.active_path()}.")
