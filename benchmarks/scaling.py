"""Every estimator at its usual size, with ten times the features and the samples."""

import argparse
import signal
import time
import warnings
from contextlib import suppress

import numpy as np
import pandas as pd
from common import in_own_process, show
from sklearn.base import BaseEstimator

import hdlss
from hdlss.datasets import make_block_gaussian

SHAPES = {"usual": (100, 5000), "features": (100, 50_000), "samples": (1000, 5000)}
MODULES = (
    "classification",
    "corex",
    "covariance",
    "decomposition",
    "feature_selection",
    "preprocessing",
)
ESTIMATORS = {
    name: kind
    for module in (getattr(hdlss, name) for name in MODULES)
    for name in module.__all__
    if isinstance(kind := getattr(module, name), type)
    and issubclass(kind, BaseEstimator)
}
# At their defaults these join all the features in one component, whose cost is cubic.
SETTINGS = {
    "GraphicalLasso": {"alpha": 0.6},
    "GraphicalLassoCV": {"alphas": [0.8, 0.7, 0.6], "cv": 3},
}


def measure(name: str, shape: tuple[int, int]) -> tuple[float, float]:
    """A fit's seconds, and the longest that Ctrl-C would have had to wait in it."""
    warnings.simplefilter("ignore")
    X, y = make_block_gaussian(*shape, random_state=0)
    model = ESTIMATORS[name](**SETTINGS.get(name, {}))
    heard = [time.perf_counter()]
    signal.signal(signal.SIGALRM, lambda *_: heard.append(time.perf_counter()))
    signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
    model.fit(X, y)
    signal.setitimer(signal.ITIMER_REAL, 0)
    heard.append(time.perf_counter())
    seconds, wait = heard[-1] - heard[0], np.diff(heard).max()

    if seconds > 3 and "n_jobs" in model.get_params():
        # With threads it must also wait for the tasks that are running.
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        due = time.perf_counter() + seconds / 4
        signal.setitimer(signal.ITIMER_REAL, seconds / 4)
        with suppress(KeyboardInterrupt):
            model.set_params(n_jobs=2).fit(X, y)
        signal.setitimer(signal.ITIMER_REAL, 0)
        wait = max(wait, time.perf_counter() - due)
    return seconds, wait


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=ESTIMATORS, default=ESTIMATORS)
    rows = {}
    for name in parser.parse_args().only:
        row = rows[name] = {}
        for case, shape in SHAPES.items():
            (row[case, "s"], row[case, "Ctrl-C"]), row[case, "MB"] = in_own_process(
                measure, name, shape
            )
        print(name, *(f"{value:.3g}" for value in row.values()), flush=True)
    show("Seconds, the longest wait for Ctrl-C, and peak memory", pd.DataFrame(rows).T)


if __name__ == "__main__":
    main()
