"""A sparse symmetric matrix, held as its upper triangle, and its inverse."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg.lapack import spotrf

from hdlss._ext._inverse import elimination_order, invert_in_place
from hdlss._utils.arrays import Floats, Indices


@dataclass(frozen=True)
class Inverse:
    """The inverse is ``matrix[places][:, places]``."""

    matrix: Floats
    places: Indices
    log_determinant: float  # of the matrix that was inverted

    def in_order(self) -> Floats:
        return self.matrix[np.ix_(self.places, self.places)]


@dataclass(frozen=True)
class Triangle:
    """Each non-zero once. SciPy's classes cost too much for thousands of small ones."""

    size: int
    rows: Indices
    columns: Indices
    values: Floats

    @classmethod
    def identity(cls, size: int) -> "Triangle":
        return cls(size, np.arange(size), np.arange(size), np.ones(size))

    @classmethod
    def summed(
        cls, size: int, rows: Indices, columns: Indices, values: Floats
    ) -> "Triangle":
        cells, which = np.unique(rows * size + columns, return_inverse=True)
        sums = np.bincount(which, values).astype(np.float64, copy=False)
        rows, columns = np.divmod(cells[sums != 0], size)
        return cls(size, rows, columns, sums[sums != 0])

    @classmethod
    def of(cls, matrix: sparse.csr_array) -> "Triangle":
        upper = sparse.triu(matrix, format="coo")
        rows = upper.row.astype(np.intp)
        columns = upper.col.astype(np.intp)
        return cls(matrix.shape[0], rows, columns, upper.data)

    def scaled(self, scale: Floats) -> "Triangle":
        """``diag(scale) @ self @ diag(scale)``"""
        values = self.values * scale[self.rows] * scale[self.columns]
        return Triangle(self.size, self.rows, self.columns, values)

    def diagonal(self) -> Floats:
        diagonal = np.zeros(self.size)
        on = self.rows == self.columns
        diagonal[self.rows[on]] = self.values[on]
        return diagonal

    def off_diagonal(self) -> tuple[Indices, Indices, Floats]:
        off = self.rows != self.columns
        return self.rows[off], self.columns[off], self.values[off]

    def to_sparse(self) -> sparse.csr_array:
        rows, columns, values = self.off_diagonal()
        cells = np.append(self.rows, columns), np.append(self.columns, rows)
        shape = (self.size, self.size)
        return sparse.csr_array((np.append(self.values, values), cells), shape=shape)

    def rough_log_determinant(self) -> float:
        """In single precision; NaN if the matrix is not positive definite."""
        matrix = np.zeros((self.size, self.size), np.float32)
        matrix[self.rows, self.columns] = self.values
        return rough_cholesky(matrix)[1]

    def invert(self) -> Inverse | None:
        """None if the matrix is not positive definite."""
        if not np.isfinite(self.values).all():
            return None
        places, n_sparse = elimination_order(self.size, self.rows, self.columns)
        left = places[self.rows]
        right = places[self.columns]
        matrix = np.zeros((self.size, self.size))
        matrix[np.minimum(left, right), np.maximum(left, right)] = self.values
        log_determinant = invert_in_place(matrix, n_sparse)
        if np.isnan(log_determinant):
            return None
        return Inverse(matrix, places, log_determinant)


def rough_cholesky(matrix: NDArray[np.float32]) -> tuple[NDArray[np.float32], float]:
    """Overwrite a matrix with its Cholesky factor L, and give its log determinant.

    That is ``2 sum(log diag(L))``, or NaN if the matrix is not positive definite. Only
    the upper triangle is read.
    """
    factor, failure = spotrf(matrix.T, lower=True, clean=False, overwrite_a=True)
    if failure:
        return factor, np.nan
    return factor, float(2 * np.log(factor.diagonal(), dtype=np.float64).sum())
