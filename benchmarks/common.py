"""Data, timing and printing that the benchmarks share."""

import multiprocessing
import os
import re
import runpy
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from hdlss._utils.arrays import Floats, Indices

BENCHMARK_SET = (
    "alon",
    "golub",
    "gravier",
    "west",
    "singh",
    "shipp",
    "khan",
    "sorlie",
    "arcene",
)


def load(folder: Path, name: str) -> tuple[Floats, NDArray[Any]]:
    """X and y from ``folder/name.npz``."""
    with np.load(folder / f"{name}.npz") as stored:
        return stored["X"], stored["y"]


def twin(kernel: str) -> SimpleNamespace:
    """The NumPy twin that the tests hold the kernel to."""
    path = Path(__file__).parents[1] / "tests" / "reference" / f"{kernel}.py"
    return SimpleNamespace(**runpy.run_path(str(path)))


def best_seconds(function: Callable[[], object], budget: float = 2.0) -> float:
    """The shortest of as many calls as start within the budget."""
    seconds: list[float] = []
    while sum(seconds) < budget:
        start = time.perf_counter()
        function()
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def run_alone(*command: object) -> list[float]:
    """The numbers that a command prints, with its BLAS held to one thread."""
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    output = subprocess.check_output(list(map(str, command)), env=one_thread)
    return list(map(float, output.split()))


def run_r(rscript: Path, script: str, values: Floats, *arguments: object) -> Floats:
    """The numbers that a script of this folder prints, given a file of the values."""
    with tempfile.TemporaryDirectory() as folder:
        values.tofile(path := Path(folder) / "values")
        command = [rscript, Path(__file__).with_name(script), path, *arguments]
        output = subprocess.check_output(list(map(str, command)))
    return np.array(output.split(), dtype=float)


def as_an_analyst_would(X: Floats, train: Indices, kind: str) -> Floats:
    """The peers' input. Unlike hdlss, they are told the kind of measurement."""
    if kind in ("counts", "microbiome", "proportions"):
        return np.log2(1 + 1e6 * X / X.sum(axis=1, keepdims=True))
    if kind in ("intensities", "proteomics", "metabolomics"):
        least = np.fmin.reduce(np.where(X > 0, X, np.nan)[train])
        return np.nan_to_num(np.log2(np.where(X > 0, X, least / 2)))
    if kind == "spectra":
        return (X - X.mean(axis=1, keepdims=True)) / X.std(axis=1, keepdims=True)
    return np.where(np.isnan(X), np.nan_to_num(np.nanmean(X[train], axis=0)), X)


def peer_probabilities(
    rscript: Path, X: Floats, codes: NDArray[Any], new: Floats
) -> dict[str, Floats]:
    """Of glmnet's cross-validated elastic net, and of ranger's random forest."""
    rows = np.vstack([X, new])
    problem = np.concatenate([rows.ravel(), codes, np.full(len(new), -1)])
    found = run_r(rscript, "peers.R", problem, *rows.shape).reshape(2, len(new), -1)
    return {"glmnet": found[0], "ranger": found[1]}


def balanced_scores(codes: NDArray[Any], probabilities: Floats) -> pd.Series:
    """Both count the classes equally."""
    of_true_class = np.maximum(probabilities[np.arange(len(codes)), codes], 1e-15)
    right = probabilities.argmax(axis=1) == codes
    by_sample = pd.DataFrame(
        {"Balanced accuracy": right, "Log loss": -np.log(of_true_class)}
    )
    return by_sample.groupby(codes).mean().mean()


def in_own_process(
    function: Callable[..., float], *arguments: object
) -> tuple[float, float]:
    """The result, and the peak memory in MB of a new process, imports included."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_with_peak_memory, function, *arguments).result()


def _with_peak_memory(
    function: Callable[..., float], *arguments: object
) -> tuple[float, float]:
    with threadpool_limits(1):
        result = function(*arguments)
    # getrusage would report the parent's peak. Only Linux has this file.
    status = Path("/proc/self/status")
    peak = status.exists() and re.search(r"VmHWM:\s*(\d+)", status.read_text())
    return result, int(peak[1]) * 1024 / 1e6 if peak else np.nan


def show(title: str, table: pd.DataFrame, digits: str = ".3g") -> None:
    text = table.to_string(float_format=lambda x: format(x, digits), na_rep="-")
    print(f"\n{title}\n{text}", flush=True)
