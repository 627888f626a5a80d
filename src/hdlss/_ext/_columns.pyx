"""The moments of a table's columns, in which values may be missing."""

import numpy as np

from libc.string cimport memset

from hdlss._ext._simd cimport Loops, active_loops

# Columns in one pass: they stay in the cache for the second.
cdef Py_ssize_t WIDTH = 512


def class_moments(
    const double[:, :] X not None,
    const Py_ssize_t[::1] codes not None,
    Py_ssize_t n_classes,
    const double[::1] factors not None,
):
    """Counts, means and sums of squared deviations, as [3, class, column].

    Each row is multiplied by its factor. NaN is left out,
    and a class without a value has zeros.
    """
    cdef Py_ssize_t n = X.shape[0], p = X.shape[1], first = 0, width, i, j, c, _
    if codes.shape[0] != n or factors.shape[0] != n:
        raise ValueError("Each row needs a class and a factor.")
    if p > 1 and X.strides[1] != sizeof(double):
        raise ValueError("The values of a row must be adjacent.")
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
                        width, &X[i, first], factors[i], &means[c, first],
                        &counts[c, first], &sums[c, 0], &squares[c, first],
                    )
                for c in range(n_classes):
                    for j in range(width):
                        means[c, first + j] += sums[c, j] / max(counts[c, first + j], 1)
            first += WIDTH
    return moments
