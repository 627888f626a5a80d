"""Data, timing and printing that the benchmarks share."""

import runpy
import time
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hdlss._utils.arrays import Floats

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


def show(title: str, table: pd.DataFrame, digits: str = ".3g") -> None:
    text = table.to_string(float_format=lambda x: format(x, digits), na_rep="-")
    print(f"\n{title}\n{text}", flush=True)
