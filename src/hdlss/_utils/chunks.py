"""Works through a large table a few rows or columns at a time.

A chunk stays in the cache, and a table in single precision is never doubled whole.
"""

import mmap
import shutil
import tempfile
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hdlss._utils.arrays import Floats
from hdlss._utils.threads import SERIAL, Workers, split_range

_NUMBERS = 65_536
_LEAST_COLUMNS = 256
# From this many values, a table in single precision stays so.
_LARGE = 4_000_000


def is_large_single(X: object) -> bool:
    dtypes = getattr(X, "dtypes", [getattr(X, "dtype", None)])
    return getattr(X, "size", 0) >= _LARGE and set(dtypes) == {np.dtype(np.float32)}


def empty_as(X: NDArray[Any], single: bool = False) -> Floats:
    """Of X's shape, to hold what is computed from it.

    It is in single precision if that is asked for, or if X is so and is large. If X is
    large and mapped from a file, so is this: from a temporary one, with no name.
    """
    dtype = np.dtype(np.float32 if single or is_large_single(X) else np.float64)
    if X.size < _LARGE or not _is_mapped(X):
        return np.empty(X.shape, dtype)
    with tempfile.TemporaryFile() as file:
        # A disk that fills up under a mapping would kill the process.
        if shutil.disk_usage(tempfile.gettempdir()).free < 2 * X.size * dtype.itemsize:
            return np.empty(X.shape, dtype)
        return np.asarray(np.memmap(file, dtype, "w+", shape=X.shape))


def _is_mapped(X: object) -> bool:
    return isinstance(X, mmap.mmap) or (
        isinstance(X, np.ndarray) and _is_mapped(X.base)
    )


def doubles(X: NDArray[Any]) -> Floats:
    """As the kernels take it. It may be X itself."""
    return np.ascontiguousarray(X, dtype=np.float64)


def rows_of_doubles(X: NDArray[Any]) -> Floats:
    """As ``doubles``, for a kernel that only needs each row's values to be adjacent."""
    has_rows = X.dtype == np.float64 and X.strides[1] == X.itemsize and X.flags.aligned
    return X if has_rows else doubles(X)


def column_chunks(n_rows: int, n_columns: int, size: int = _NUMBERS) -> list[slice]:
    """Runs of columns that hold about ``size`` values; at least one run."""
    width = max(size // max(n_rows, 1), _LEAST_COLUMNS)
    return split_range(n_columns, width) or [slice(0)]


def over_columns(
    function: Callable[[Floats, slice], Any], X: Floats, workers: Workers | None = None
) -> Floats:
    """Joins on the last axis what the function gives for each chunk and its place."""
    parts = (workers or SERIAL).map(
        lambda part: function(doubles(X[:, part]), part), column_chunks(*X.shape)
    )
    return np.concatenate(list(parts), axis=-1)


def row_chunks(X: NDArray[Any]) -> list[slice]:
    return split_range(len(X), max(4 * _NUMBERS // max(X.shape[1], 1), 4)) or [slice(0)]


def over_rows(function: Callable[[Floats], Floats], X: Floats) -> Floats:
    """Joins what the function gives for each chunk of rows."""
    if X.size <= 4 * _NUMBERS:
        return function(doubles(X))
    return np.concatenate([function(doubles(X[part])) for part in row_chunks(X)])


def map_rows(function: Callable[[Floats], Floats], X: Floats) -> Floats:
    """A new table of X's shape, from a function that treats each row by itself."""
    if X.size < _LARGE:
        return function(doubles(X))
    mapped = empty_as(X)
    for rows in row_chunks(X):
        mapped[rows] = function(doubles(X[rows]))
    return mapped
