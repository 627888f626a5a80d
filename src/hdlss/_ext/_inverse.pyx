"""Inverts a precision matrix, and holds the inverse to the optimality conditions."""

import numpy as np

from libc.math cimport INFINITY, copysign, fabs
from libc.stdint cimport int32_t

from hdlss._ext._blas cimport invert_positive
from hdlss._ext._simd cimport active_loops


def invert_dense(double[:, ::1] matrix not None):
    """Invert in place, from the upper triangle. Return logdet, or NaN if indefinite."""
    cdef Py_ssize_t i, j, size = matrix.shape[0]
    cdef double log_determinant
    if not 0 < size == matrix.shape[1]:
        raise ValueError("The matrix must be square.")
    with nogil:
        log_determinant = invert_positive(size, &matrix[0, 0])
        for i in range(size):
            for j in range(i):
                matrix[i, j] = matrix[j, i]
    return log_determinant


def invert_factored(
    const int32_t[::1] starts not None,
    const int32_t[::1] rows not None,
    const double[::1] values not None,
    const double[::1] pivots not None,
):
    """The dense inverse Z of ``L diag(pivots) L'``, for a unit lower triangular L.

    The first three arrays are L in compressed columns, each led by its diagonal entry.
    Takahashi's recurrence gives Z from its last row up, in ``nnz(L) * size`` steps::

        Z[j, j:] = e_j / pivots[j] - L[j + 1:, j] @ Z[j + 1:, j:]
    """
    cdef Py_ssize_t j, i, e, first, count, size = pivots.shape[0]
    if not (
        starts.shape[0] == size + 1 > 1
        and starts[0] == 0
        and starts[size] == rows.shape[0] == values.shape[0]
        and np.diff(starts).min() > 0
        and 0 <= np.min(rows) <= np.max(rows) < size
    ):
        raise ValueError("The factor is not in compressed columns.")
    inverse = np.empty((size, size))
    cdef double[:, ::1] out = inverse
    cdef const double[::1] weights = np.negative(values)
    with nogil:
        for j in range(size - 1, -1, -1):
            first, count = starts[j] + 1, starts[j + 1] - starts[j] - 1
            active_loops().combine_rows(
                size - j - 1, &out[0, j] + 1, size, count, &rows[0] + first,
                &weights[0] + first, &out[j, j] + 1,
            )
            out[j, j] = 1.0 / pivots[j]
            for e in range(first, first + count):
                out[j, j] += weights[e] * out[j, rows[e]]
            for i in range(j + 1, size):
                out[i, j] = out[j, i]
    return inverse


def violation(
    const double[:, ::1] empirical not None,
    const double[:, ::1] penalty not None,
    const double[:, ::1] inverse not None,
    const Py_ssize_t[::1] places not None,
    const Py_ssize_t[::1] rows not None,
    const Py_ssize_t[::1] columns not None,
    const double[::1] values not None,
):
    """The largest breach by ``W = inverse[places][:, places]``; infinite for a NaN.

    The last three arrays list the non-zeros of T's upper triangle, the diagonal too.
    """
    cdef Py_ssize_t i, j, e, size = places.shape[0], square = penalty.shape[0] > 1
    if not (
        size == empirical.shape[0] == empirical.shape[1] == penalty.shape[1]
        and size == inverse.shape[0] == inverse.shape[1]
        and penalty.shape[0] in (1, size)
        and rows.shape[0] == columns.shape[0] == values.shape[0]
        and len(np.bincount(np.concatenate([places, rows, columns]))) <= size
    ):
        raise ValueError("The matrices must be square and of one size.")
    cdef const double* row
    cdef double gap, worst = 0.0
    with nogil:
        for e in range(rows.shape[0]):
            i, j = rows[e], columns[e]
            gap = inverse[places[i], places[j]] - empirical[i, j]
            if i != j:
                gap -= copysign(penalty[i * square, j], values[e])
            if not fabs(gap) <= worst:
                worst = fabs(gap) if gap == gap else INFINITY
        # The bound for zeros holds at the non-zeros too, so no entry need be skipped.
        for i in range(size):
            row = &inverse[places[i], 0]
            for j in range(i):
                gap = fabs(row[places[j]] - empirical[i, j]) - penalty[i * square, j]
                if not gap <= worst:
                    worst = gap if gap == gap else INFINITY
    return worst
