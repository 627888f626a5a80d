"""Sums of multivariate Student t log densities over blocks of features.

For a block of k features with centre m, scale ``L L'`` and nu degrees of freedom::

    log p(x) = log_normaliser - (nu + k) / 2 * log(1 + |inv(L) (x - m)|^2 / nu)

A block with missing features contributes the exact marginal of the others: the same
law, with their rows and columns dropped.
"""

import numpy as np

cimport cython
from libc.math cimport M_PI, NAN, lgamma, log, log1p, sqrt
from libc.stdint cimport int32_t
from libc.string cimport memset

from hdlss._ext._simd cimport LANES, Loops, active_loops


cdef inline double log_constant(double dof, Py_ssize_t size) noexcept nogil:
    return lgamma((dof + size) / 2) - lgamma(dof / 2) - size / 2.0 * log(dof * M_PI)


@cython.final
cdef class BlockScorer:
    """Scores rows against blocks of one size. Threads may share an instance.

    ``columns`` is [block, feature], ``centres`` [block, class, feature], ``factors``
    [block, class, feature, feature] and lower triangular, and ``dof`` [class].
    """

    cdef const int32_t[:, ::1] columns
    cdef const double[:, :, ::1] centres
    cdef const double[:, :, :, ::1] factors
    cdef const double[::1] dof
    cdef double[:, ::1] log_normalisers
    cdef Py_ssize_t n_blocks, n_classes, size, last_column

    def __init__(
        self,
        const int32_t[:, ::1] columns not None,
        const double[:, :, ::1] centres not None,
        const double[:, :, :, ::1] factors not None,
        const double[::1] dof not None,
    ):
        self.n_blocks, self.size = columns.shape[0], columns.shape[1]
        self.n_classes = dof.shape[0]
        if not (
            0 < self.n_blocks == centres.shape[0] == factors.shape[0]
            and 0 < self.n_classes == centres.shape[1] == factors.shape[1]
            and 0 < self.size == centres.shape[2]
            and self.size == factors.shape[2] == factors.shape[3]
            and np.min(columns) >= 0
        ):
            raise ValueError("The blocks' columns and parameters do not fit together.")
        self.columns, self.centres, self.factors = columns, centres, factors
        self.dof = dof
        self.last_column = np.max(columns)
        self.log_normalisers = np.empty((self.n_blocks, self.n_classes))
        cdef Py_ssize_t block, c, a
        cdef double constant
        with nogil:
            for c in range(self.n_classes):
                constant = log_constant(dof[c], self.size)
                for block in range(self.n_blocks):
                    self.log_normalisers[block, c] = constant
                    for a in range(self.size):
                        self.log_normalisers[block, c] -= log(factors[block, c, a, a])

    def add_scores(
        self, const double[:, ::1] rows not None, double[:, ::1] scores not None
    ):
        """scores[l, c] += the log density of rows[l] in class c."""
        if (
            rows.shape[1] <= self.last_column
            or scores.shape[0] != rows.shape[0]
            or scores.shape[1] != self.n_classes
        ):
            raise ValueError("The rows or the scores do not fit the blocks.")
        cdef double[:, ::1] tile = np.zeros((self.size, LANES))
        cdef double[:, ::1] sums = np.empty((self.n_classes, LANES))
        cdef double[::1] scratch = np.empty(self.size * max(self.size + 2, LANES))
        cdef int32_t[::1] kept = np.empty(self.size, dtype=np.int32)
        cdef Py_ssize_t block, c, lane, n_lanes, first = 0
        with nogil:
            while first < rows.shape[0]:
                n_lanes = min(<Py_ssize_t>LANES, rows.shape[0] - first)
                memset(&sums[0, 0], 0, self.n_classes * LANES * sizeof(double))
                for block in range(self.n_blocks):
                    self.gather(block, &rows[first, 0], rows.shape[1], n_lanes, tile)
                    self.score_block(
                        block, &tile[0, 0], n_lanes, &scratch[0], &kept[0], &sums[0, 0]
                    )
                for lane in range(n_lanes):
                    for c in range(self.n_classes):
                        scores[first + lane, c] += sums[c, lane]
                first += LANES

    cdef inline void gather(
        self, Py_ssize_t block, const double* rows, Py_ssize_t stride,
        Py_ssize_t n_lanes, double[:, ::1] tile,
    ) noexcept nogil:
        """tile = rows[:, columns[block]].T"""
        cdef const int32_t* columns = &self.columns[block, 0]
        cdef Py_ssize_t lane, a
        for lane in range(n_lanes):
            for a in range(self.size):
                tile[a, lane] = rows[lane * stride + columns[a]]

    cdef void score_block(
        self, Py_ssize_t block, const double* tile, Py_ssize_t n_lanes,
        double* scratch, int32_t* kept, double* sums,
    ) noexcept nogil:
        cdef const Loops* loops = active_loops()
        cdef double terms[LANES]
        cdef Py_ssize_t c, lane
        for c in range(self.n_classes):
            memset(terms, 0, sizeof(terms))
            loops.add_student_term(
                self.size, tile, &self.centres[block, c, 0],
                &self.factors[block, c, 0, 0], self.dof[c],
                self.log_normalisers[block, c], scratch, terms,
            )
            for lane in range(n_lanes):
                if terms[lane] != terms[lane]:
                    terms[lane] = self.marginal(block, c, tile + lane, scratch, kept)
                sums[c * LANES + lane] += terms[lane]

    cdef double marginal(
        self, Py_ssize_t block, Py_ssize_t c, const double* x, double* scratch,
        int32_t* kept,
    ) noexcept nogil:
        """The log density of the features that one lane of the tile does have."""
        cdef const double* full = &self.factors[block, c, 0, 0]
        cdef Py_ssize_t size = self.size, n_kept = 0, a, b, t
        cdef double* whitened = scratch
        cdef double* factor = scratch + size
        cdef double value, distance = 0.0, log_root = 0.0, dof = self.dof[c]
        for a in range(size):
            if x[a * LANES] == x[a * LANES]:
                kept[n_kept] = a
                n_kept += 1
        # factor = cholesky(full[kept] @ full[kept].T), a row at a time
        for a in range(n_kept):
            for b in range(a + 1):
                value = 0.0
                for t in range(kept[b] + 1):
                    value += full[kept[a] * size + t] * full[kept[b] * size + t]
                for t in range(b):
                    value -= factor[a * size + t] * factor[b * size + t]
                if b < a:
                    factor[a * size + b] = value / factor[b * size + b]
                else:
                    factor[a * size + a] = sqrt(value) if value > 0.0 else NAN
            value = x[kept[a] * LANES] - self.centres[block, c, kept[a]]
            for t in range(a):
                value -= factor[a * size + t] * whitened[t]
            whitened[a] = value / factor[a * size + a]
            distance += whitened[a] * whitened[a]
            log_root += log(factor[a * size + a])
        return (
            log_constant(dof, n_kept) - log_root
            - (dof + n_kept) / 2 * log1p(distance / dof)
        )
