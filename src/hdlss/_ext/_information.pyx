"""The mutual information of every discrete feature with one discrete variable."""

import numpy as np
from scipy.special import xlogy

cimport cython
from libc.stdint cimport uint8_t

from hdlss._ext._simd cimport TILE, Loops, active_loops


@cython.final
cdef class BinnedFeatures:
    """``bins`` is [sample, feature], numbered from zero."""

    cdef const uint8_t[:, ::1] bins
    cdef const double[::1] xlogx
    cdef int n_bins
    cdef object entropy

    def __init__(self, bins):
        self.bins, self.n_bins = bins, int(bins.max()) + 1
        self.xlogx = xlogy(np.arange(len(bins) + 1), np.arange(len(bins) + 1))
        self.entropy = self.entropy_given(np.zeros(len(bins), np.intp))

    def information(self, target):
        """In nats. ``target`` holds a small non-negative integer for each sample."""
        if target.shape != (self.bins.shape[0],):
            raise ValueError("target must have a value for each sample.")
        return np.maximum(self.entropy - self.entropy_given(target), 0.0)

    cdef entropy_given(self, target):
        """(sum of xlogx over the target's counts - the same over the cells) / n"""
        counts = np.bincount(target)
        cdef const Py_ssize_t[::1] sizes = counts[counts > 0]
        cdef const Py_ssize_t[::1] rows = np.argsort(target, kind="stable")
        cdef Py_ssize_t tile, first, level, start, p = self.bins.shape[1]
        cells = np.zeros(p)
        cdef double[::1] sums = cells
        cdef const Loops* loops = active_loops()
        with nogil:
            for tile in range((p + TILE - 1) // TILE):
                first = tile * TILE
                start = 0
                for level in range(sizes.shape[0]):
                    loops.add_cell_terms(
                        min(<Py_ssize_t>TILE, p - first), &self.bins[0, first], p,
                        self.n_bins, sizes[level], &rows[start], &self.xlogx[0],
                        &sums[first]
                    )
                    start += sizes[level]
        return (xlogy(counts, counts).sum() - cells) / len(target)
