"""MRMR beside its peers, and the other comparison methods at 100 x 20,000."""

import argparse
import subprocess
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import best_seconds, load, show

from hdlss import classification, decomposition, feature_selection, preprocessing, stats

N_CHOSEN = 150


def run(options: argparse.Namespace) -> None:
    X, y = load(options.data, "golub")
    seconds = {
        "hdlss": best_seconds(lambda: feature_selection.MRMR(N_CHOSEN).fit(X, y))
    }
    if options.mrmr_python:
        script = Path(__file__).with_name("mrmr_peers.py")
        command = [
            options.mrmr_python,
            script,
            options.data / "golub.npz",
            str(N_CHOSEN),
        ]
        for line in subprocess.check_output(command, text=True).splitlines():
            peer, time = line.split("\t")
            seconds[peer] = float(time)
    table = pd.DataFrame({"seconds": seconds})
    show("MRMR, 150 of golub's features", table.assign(ratio=table / seconds["hdlss"]))

    y = np.arange(100) % 2
    X = np.random.default_rng(0).standard_normal((100, 20_000))
    X[:, :50] += y[:, None]
    estimators = [
        preprocessing.ErrorDiscretizer(),
        preprocessing.ErrorDiscretizer("bottom_up"),
        preprocessing.MDLDiscretizer(),
        preprocessing.ChiMergeDiscretizer(),
        preprocessing.OneRDiscretizer(),
        feature_selection.MRMR(),
        feature_selection.CIFE(),
        decomposition.KECA(),
        decomposition.MMI(),
        decomposition.InfomaxICA(),
        decomposition.HDLSSPCA(),
        classification.DWD(),
        classification.MaximalDataPiling(),
        classification.ShrunkenCentroids(),
    ]
    calls = {repr(model): partial(model.fit, X, y) for model in estimators}
    calls["sphericity_test"] = partial(stats.sphericity_test, X)
    calls["dependence_change"] = partial(stats.dependence_change, X, X > 0)
    seconds = {name: best_seconds(call, 0.7) for name, call in calls.items()}
    show("100 x 20,000", pd.DataFrame({"seconds": seconds}))
