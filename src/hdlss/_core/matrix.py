"""A prepared matrix, which remembers what was computed from it without labels."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from hdlss._utils.arrays import Floats, Indices, as_slice, take_columns
from hdlss._utils.chunks import column_chunks
from hdlss._utils.threads import SERIAL, Workers

# Columns in one product. BLAS is no faster on more, and rounding grows with them.
_PRODUCT_WIDTH = 1024
# A sum of products is split into this many, whatever the number of threads.
_N_SUMS = 2
# Values: 32 MB in single precision.
_MOST_COPIED = 8_000_000


class Matrix:
    """Prepared ``values`` as [sample, column], in which NaN stands for the mean, 0.

    The checks, the tuning and every inner fold need the same Gram matrix, and a
    permutation test needs it for thousands of subsets of the rows. It is computed once.

    The ``extremes``, if known, are each column's least and greatest value just before
    the scaling, as [2, column].
    """

    def __init__(self, values: Floats, extremes: Floats | None = None) -> None:
        self.values = values
        self.extremes = extremes
        self._copies: dict[bytes, Floats] = {}
        self._grams: dict[tuple[bytes, bytes, str], Floats] = {}
        self._source: tuple[Matrix, Indices | slice] | None = None

    def take_rows(self, rows: Indices | slice) -> Self:
        part = type(self)(self.values[rows])
        part._source = self, rows
        return part

    @cached_property
    def has_missing(self) -> bool:
        if self._source is not None:
            return self._source[0].has_missing
        return bool(np.isnan(self.values.min(initial=0)))

    def filled(self, columns: Indices) -> Floats:
        """These rising columns, with 0 for a missing value. It may be a view."""
        chunk = take_columns(self.values, columns)
        return np.where(np.isnan(chunk), 0, chunk) if self.has_missing else chunk

    def reader(self, columns: Indices) -> Callable[[slice | Indices], Floats]:
        """What gives ``filled(columns[places])``, for many passes over these columns.

        If they are scattered or lack values, they are copied once, unless that is much.
        """
        is_view = isinstance(as_slice(columns), slice) and not self.has_missing
        if is_view or len(self.values) * len(columns) > _MOST_COPIED:
            return lambda places: self.filled(columns[places])
        key = columns.tobytes()
        if key not in self._copies:
            self._copies[key] = self.filled(columns)
        copied = self._copies[key]
        return lambda places: (
            copied[:, places]
            if isinstance(places, slice)
            else copied.take(places, axis=1)
        )

    def gram(
        self,
        columns: Indices,
        weights: Floats | None = None,
        dtype: DTypeLike = np.float32,
        workers: Workers | None = None,
    ) -> Floats:
        """``Z @ Z.T`` for ``Z = X[:, columns] * weights``. Do not write to it.

        The products are taken in ``dtype``, and summed in double precision.
        """
        if self._source is not None:
            whole, rows = self._source
            return whole.gram(columns, weights, dtype, workers)[rows][:, rows]
        weight_bytes = b"" if weights is None else weights.tobytes()
        key = columns.tobytes(), weight_bytes, np.dtype(dtype).name
        if key not in self._grams:
            self._grams[key] = self.products(self, columns, weights, dtype, workers)
        return self._grams[key]

    def products(
        self,
        other: "Matrix",
        columns: Indices,
        weights: Floats | None,
        dtype: DTypeLike,
        workers: Workers | None,
    ) -> Floats:
        """As ``gram``, of these rows with those of ``other``. It is not remembered."""
        threads = workers or SERIAL
        parts = column_chunks(1, len(columns), _PRODUCT_WIDTH)

        readers = {matrix: matrix.reader(columns) for matrix in {self, other}}

        def weighted(matrix: Matrix, part: slice) -> NDArray[Any]:
            chunk = readers[matrix](part).astype(dtype, copy=False)
            return chunk if weights is None else chunk * weights[part].astype(dtype)

        def add_up(first: int) -> Floats:
            total = np.zeros((len(self.values), len(other.values)))
            for part in parts[first::_N_SUMS]:
                if threads.stopping.is_set():
                    break
                left = weighted(self, part)
                right = left if other is self else weighted(other, part)
                total += left @ right.T
            return total

        total, *others = threads.map(add_up, range(min(_N_SUMS, len(parts))))
        for more in others:
            total += more
        return total
