"""Names for the array types that the package passes around, and their grouping."""

import itertools
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]
Seed: TypeAlias = int | np.random.RandomState | None


def groups_of(labels: NDArray[np.integer]) -> list[Indices]:
    """The positions that hold each label, in order of label."""
    order = np.argsort(labels, kind="stable")
    bounds = [0, *(np.flatnonzero(np.diff(labels[order])) + 1).tolist(), len(labels)]
    return [order[start:stop] for start, stop in itertools.pairwise(bounds)]
