"""Single passes over a table with gaps: its columns' moments, and their squash."""

import numpy as np

from libc.string cimport memset

from hdlss._ext._simd cimport Loops, active_loops

# Columns in one pass: they stay in the cache for the second.
cdef Py_ssize_t WIDTH = 512


def class_moments(
    const double[:, ::1] X not None,
    const Py_ssize_t[::1] codes not None,
    Py_ssize_t n_classes,
):
    """Counts, means and sums of squared deviations, as [3, class, column].

    NaN is left out, and a class without a value has zeros.
    """
    cdef Py_ssize_t n = X.shape[0], p = X.shape[1], first = 0, width, i, j, c, _
    if codes.shape[0] != n:
        raise ValueError("codes must give each row a class.")
    for i in range(n):
        if not 0 <= codes[i] < n_classes:
            raise ValueError("codes must give each row a class.")
    moments = np.zeros((3, n_classes, p))
    cdef double[:, ::1] counts = moments[0], means = moments[1], squares = moments[2]
    cdef double[:, ::1] sums = np.empty((n_classes, WIDTH))
    cdef const Loops* loops = active_loops()
    with nogil:
        while first < p:
            width = min(WIDTH, p - first)
            # The second pass is about the means, so that nothing cancels.
            for _ in range(2):
                for c in range(n_classes):
                    memset(&counts[c, first], 0, width * sizeof(double))
                    memset(&squares[c, first], 0, width * sizeof(double))
                    memset(&sums[c, 0], 0, width * sizeof(double))
                for i in range(n):
                    c = codes[i]
                    loops.add_known(
                        width, &X[i, first], &means[c, first], &counts[c, first],
                        &sums[c, 0], &squares[c, first],
                    )
                for c in range(n_classes):
                    for j in range(width):
                        means[c, first + j] += sums[c, j] / max(counts[c, first + j], 1)
            first += WIDTH
    return moments


def squashed(
    const double[:, ::1] X not None,
    const double[::1] median not None,
    const double[::1] spread not None,
    double farthest,
):
    """``arcsinh(clip((X - median) / spread, -farthest, farthest))``"""
    cdef Py_ssize_t i, p = X.shape[1]
    if not median.shape[0] == spread.shape[0] == p:
        raise ValueError("Each column needs a median and a spread.")
    result = np.empty((X.shape[0], p))
    cdef double[:, ::1] out = result
    with nogil:
        for i in range(X.shape[0] if p else 0):
            active_loops().squash_row(
                p, &X[i, 0], &median[0], &spread[0], farthest, &out[i, 0]
            )
    return result
