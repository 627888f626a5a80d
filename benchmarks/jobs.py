"""Whole jobs on one thread, beside another release of hdlss and beside adelie.

Each job runs in a process of its own, under the interpreter of each environment.
"""

import argparse
import sys
import tempfile
import time
import tracemalloc
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import best_seconds, load, run_alone, show
from numpy.lib.npyio import NpzFile

import hdlss
from hdlss._utils.arrays import Floats, Indices

DEFAULTS = {
    "class": hdlss.HDLSSClassifier,
    "number": hdlss.HDLSSRegressor,
    "survival": hdlss.HDLSSSurvival,
}
REAL = {"counts": "modules/counts_tb_london", "array": "singh"}


def problem(
    n_samples: int, n_features: int, dtype: type = np.float64
) -> tuple[Floats, Indices]:
    """Log-normal values, with a factor for each ten features; fifty are shifted."""
    rng, y = np.random.default_rng(0), np.arange(n_samples) % 2
    X = rng.standard_normal((n_samples, n_features), dtype)
    X += rng.standard_normal((n_samples, n_features // 10), dtype).repeat(10, axis=1)
    X[y == 1, :50] += 1
    return np.exp(X, out=X), y


def store(path: Path, X: Floats, y: Indices) -> Path:
    """With a continuous outcome and a time to an event, which follow the class."""
    rng = np.random.default_rng(1)
    value = (y == y.max()) + 0.5 * rng.normal(size=len(y))
    event_time = rng.exponential(np.exp(-value))
    end = rng.exponential(2, len(y))
    times = {"event": event_time <= end, "time": np.minimum(event_time, end)}
    np.savez(path, X=X, y=y, value=value, **times)
    return path


def outcome_in(stored: NpzFile, outcome: str) -> Floats | pd.DataFrame:
    if outcome == "survival":
        return pd.DataFrame({"event": stored["event"], "time": stored["time"]})
    return stored["value" if outcome == "number" else "y"]


def cpu_seconds(job: Callable[[], object], budget: float = 2.0) -> float:
    seconds: list[float] = []
    while sum(seconds) < budget:
        start = time.process_time()
        job()
        seconds.append(time.process_time() - start)
    return min(seconds)


def time_jobs(path: Path, job: str, names: list[str]) -> list[float]:
    """Run in the environment that is being timed. Each name is an outcome's."""
    stored = np.load(path)
    X = stored["X"]
    seconds = []
    for name in names:
        y = outcome_in(stored, name)
        whole = partial(hdlss.evaluate, X, y, outcome=name, verbose=False)
        if job == "fit":
            model = DEFAULTS[name]()
            seconds.append(cpu_seconds(partial(model.fit, X, y), 1))
        elif job == "evaluate":
            seconds.append(cpu_seconds(whole, 2.5))
        else:
            bare = partial(whole, signature_size=None)
            few = cpu_seconds(partial(bare, n_permutations=1), 1)
            more = 20  # With fewer, the difference is within the noise of `few`.
            many = cpu_seconds(partial(bare, n_permutations=1 + more), 1)
            seconds.append((many - few) / more)
    return seconds


def compare(tables: dict[str, Path], options: argparse.Namespace) -> None:
    plan = [(name, "fit", list(DEFAULTS)) for name in tables]
    for name in tables.keys() - {"1,000 x 20,000"}:
        plan += [(name, "evaluate", list(DEFAULTS)), (name, "permutation", ["class"])]
    parts = []
    for name, job, outcomes in sorted(plan):
        arguments = __file__, "--time", tables[name], job, *outcomes
        part = pd.DataFrame(index=[f"{name}: {job}, {outcome}" for outcome in outcomes])
        part["seconds"] = run_alone(sys.executable, *arguments)
        if options.release:
            part["times the release's speed"] = (
                run_alone(options.release, *arguments) / part["seconds"]
            )
        if options.adelie and job == "fit" and " x " in name:
            peer = (
                options.adelie,
                Path(__file__).with_name("adelie_peer.py"),
                tables[name],
            )
            theirs = [run_alone(*peer, outcome)[0] for outcome in outcomes]
            part["times adelie's speed"] = theirs / part["seconds"]
        parts.append(part)
    show("Whole jobs, in CPU time", pd.concat(parts), ".3f")


def second_core() -> None:
    gains = {}
    for n_samples in 100, 400:
        whole = partial(hdlss.evaluate, *problem(n_samples, 20_000), verbose=False)
        one, two = (best_seconds(partial(whole, n_jobs=n_jobs), 4) for n_jobs in (1, 2))
        gains[f"{n_samples} x 20,000"] = one / two
    show("evaluate on two cores", pd.DataFrame({"gain": gains}), ".2f")


def mapped(folder: Path) -> None:
    stored = np.load(store(folder / "long.npz", *problem(200, 450_000, np.float32)))
    np.save(folder / "X.npy", stored["X"])
    X = np.load(folder / "X.npy", mmap_mode="r")
    rows = {}
    for outcome, kind in DEFAULTS.items():
        tracemalloc.start()
        seconds = best_seconds(partial(kind().fit, X, outcome_in(stored, outcome)), 0.1)
        rows[outcome] = seconds, tracemalloc.get_traced_memory()[1] / X.nbytes
        tracemalloc.stop()
    table = pd.DataFrame(rows, ["seconds", "extra memory over X's"]).T
    show("200 x 450,000 in single precision, memory-mapped", table, ".2f")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", help="the folder of real sets")
    parser.add_argument("--release", type=Path, help="a Python with another hdlss")
    parser.add_argument("--adelie", type=Path, help="a Python with adelie")
    parser.add_argument("--time", nargs="+", help=argparse.SUPPRESS)
    options = parser.parse_args()
    warnings.simplefilter("ignore", hdlss.DataWarning)
    if options.time:
        path, job, *names = options.time
        print(*time_jobs(Path(path), job, names))
        return
    problems = {f"{n:,} x 20,000": problem(n, 20_000) for n in (100, 1000)}
    for name, file in REAL.items() if options.data else ():
        X, labels = load(options.data, file)
        problems[name] = X.astype(float), np.unique(labels, return_inverse=True)[1]
    with tempfile.TemporaryDirectory() as name:
        tables = {
            title: store(Path(name) / f"{number}.npz", *given)
            for number, (title, given) in enumerate(problems.items())
        }
        compare(tables, options)
        second_core()
        mapped(Path(name))


if __name__ == "__main__":
    main()
