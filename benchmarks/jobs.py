"""Whole jobs, in units of one Gram matrix of 100 x 20,000 timed in the same run."""

import argparse
import tempfile
import tracemalloc
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from common import best_seconds, show
from threadpoolctl import threadpool_limits

import hdlss
from hdlss._utils.arrays import Floats, Indices
from hdlss.corex import CorEx

KINDS = [hdlss.HDLSSClassifier, hdlss.BlockLDA, hdlss.BayesianBlockClassifier, CorEx]


def problem(
    n_samples: int, n_features: int, dtype: type = np.float64
) -> tuple[Floats, Indices]:
    """Log-normal values, with a factor for each ten features; fifty are shifted."""
    rng, y = np.random.default_rng(0), np.arange(n_samples) % 2
    X = rng.standard_normal((n_samples, n_features), dtype)
    X += rng.standard_normal((n_samples, n_features // 10), dtype).repeat(10, axis=1)
    X[y == 1, :50] += 1
    return np.exp(X, out=X), y


def fit_job(kind: type, X: Floats, y: Indices, n_jobs: int = 1) -> Callable[[], object]:
    return lambda: kind(n_jobs=n_jobs).fit(X, y)


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    warnings.simplefilter("ignore", hdlss.DataWarning)
    X, y = problem(100, 20_000)
    rows = {}

    def in_units(job: Callable[[], object], budget: float) -> tuple[float, float]:
        """The unit is timed on both sides of the job, as a machine's speed drifts."""
        before, seconds = best_seconds(lambda: X @ X.T, 0.5), best_seconds(job, budget)
        return seconds, seconds / min(before, best_seconds(lambda: X @ X.T, 0.5))

    with threadpool_limits(1):
        for kind in KINDS:
            one, units = in_units(fit_job(kind, X, y), 4)
            two = best_seconds(fit_job(kind, X, y, 2), 4)
            few = best_seconds(fit_job(kind, *problem(100, 2000)))
            rows[kind.__name__] = one, units, one / two, one / few
        whole = in_units(lambda: hdlss.evaluate(X, y, verbose=False), 8)
        rows["evaluate"] = *whole, np.nan, np.nan
        bare = partial(hdlss.evaluate, X, y, signature_size=None, verbose=False)
        more, fewer = in_units(partial(bare, n_permutations=2), 1), in_units(bare, 1)
        rows["Each permutation"] = *np.subtract(more, fewer) / 2, np.nan, np.nan
    columns = [
        "seconds",
        "Gram matrices",
        "gain from two threads",
        "over 2,000 features",
    ]
    show(
        "Whole jobs",
        pd.DataFrame(rows, columns).T,
        ".2f",
    )

    X, y = problem(200, 450_000, np.float32)
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := f"{folder}/X.npy", X)
        mapped = np.load(path, mmap_mode="r")
        tracemalloc.start()
        seconds = best_seconds(fit_job(hdlss.HDLSSClassifier, mapped, y), 0.1)
        extra = tracemalloc.get_traced_memory()[1] / X.nbytes
        del mapped
    row = {"seconds": seconds, "extra memory over X's": extra}
    show(
        "200 x 450,000 in single precision, memory-mapped",
        pd.DataFrame([row], ["HDLSSClassifier"]),
        ".2f",
    )


if __name__ == "__main__":
    main()
