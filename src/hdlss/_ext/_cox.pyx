"""A Cox model for each of many features."""

import numpy as np

from libc.math cimport fabs
from libc.stdint cimport uint8_t

from hdlss._ext._simd cimport COX, active_loops

# Newton's method takes about four steps. One this small changes no shown digit.
cdef int MOST_STEPS = 40
cdef double SETTLED = 1e-3
# Where the likelihood rises for ever, the log hazard ratio stops here.
cdef double LARGEST_SLOPE = 10.0


def fit_each(
    const double[:, ::1] X not None,
    const double[::1] offsets not None,
    const uint8_t[::1] codes not None,
):
    """Each column's slope, its information, and its gain in log likelihood over zero.

    X is [row, column], standardised and without NaN. The rows and their ``codes`` are
    as ``cox_sums`` takes them. Returns [3, column].
    """
    cdef Py_ssize_t n = X.shape[0], p = X.shape[1], first = 0, width, i, j
    if offsets.shape[0] != n or codes.shape[0] != n or not n:
        raise ValueError("X needs a row, and each row an offset and a code.")
    result = np.empty((3, p))
    cdef double[:, ::1] out = result
    cdef double[:, ::1] tile = np.zeros((n, COX))
    cdef double[COX] slopes, low, high
    cdef double[3][COX] sums
    cdef double of_zero, step, largest_step
    cdef int _
    cox_sums = active_loops().cox_sums
    with nogil:
        for j in range(COX):
            slopes[j] = 0.0
        cox_sums(n, &tile[0, 0], &offsets[0], &codes[0], slopes, True, sums[0])
        of_zero = sums[2][0]
        while first < p:
            width = min(<Py_ssize_t>COX, p - first)
            for i in range(n):
                for j in range(width):
                    tile[i, j] = X[i, first + j]
            for j in range(COX):
                slopes[j] = 0.0
                low[j] = -LARGEST_SLOPE
                high[j] = LARGEST_SLOPE
            for _ in range(MOST_STEPS):
                cox_sums(n, &tile[0, 0], &offsets[0], &codes[0], slopes, False, sums[0])
                largest_step = 0.0
                for j in range(width):
                    # The score falls with the slope, so its sign brackets the answer.
                    if sums[0][j] > 0:
                        low[j] = slopes[j]
                    else:
                        high[j] = slopes[j]
                    step = sums[0][j] / max(sums[1][j], 1e-12)
                    if not low[j] <= slopes[j] + step <= high[j]:
                        step = (low[j] + high[j]) / 2 - slopes[j]
                    slopes[j] += step
                    largest_step = max(largest_step, fabs(step))
                if largest_step < SETTLED:
                    break
            cox_sums(n, &tile[0, 0], &offsets[0], &codes[0], slopes, True, sums[0])
            for j in range(width):
                out[0, first + j] = slopes[j]
                out[1, first + j] = sums[1][j]
                out[2, first + j] = sums[2][j] - of_zero
            first += COX
    return result
