"""Splits a graphical lasso problem into parts that can be solved alone."""

import numpy as np

from libc.math cimport fabs
from libc.stdint cimport int32_t

from hdlss._ext._blas cimport multiply_transposed
from hdlss._ext._simd cimport Loops, active_loops

# Columns of one tile of correlations: it stays in the second-level cache.
cdef Py_ssize_t TILE = 256


cdef inline int32_t find_root(int32_t* parent, int32_t node) noexcept nogil:
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node


cdef void point_at_roots(int32_t[::1] parent) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(parent.shape[0]):
        parent[i] = find_root(&parent[0], i)


def screen_components(
    const double[:, ::1] empirical not None, const double[:, ::1] penalty not None
):
    """Label the components of the graph ``abs(empirical) > penalty``.

    They are exactly the components of the solution. ``penalty`` is square, or one row
    that serves for all. A component's label is its lowest member.
    """
    cdef Py_ssize_t size = empirical.shape[0]
    if not (
        size == empirical.shape[1] == penalty.shape[1] and penalty.shape[0] in (1, size)
    ):
        raise ValueError("The matrices must be square and of one size.")
    cdef const Loops* loops = active_loops()
    cdef int32_t[::1] parent = np.arange(size, dtype=np.int32)
    cdef int32_t[::1] linked = np.empty(size, dtype=np.int32)
    cdef double[::1] zeros = np.zeros(size)
    cdef Py_ssize_t i, a, n_linked
    cdef int32_t left, right
    with nogil:
        for i in range(size):
            n_linked = loops.list_breaches(
                i, &empirical[i, 0], &zeros[0],
                &penalty[i if penalty.shape[0] > 1 else 0, 0], 0.0, &linked[0],
            )
            for a in range(n_linked):
                left, right = find_root(&parent[0], i), find_root(&parent[0], linked[a])
                parent[max(left, right)] = min(left, right)
        point_at_roots(parent)
    return np.asarray(parent)


def collect_neighbours(
    const double[:, ::1] features not None,
    Py_ssize_t start,
    Py_ssize_t stop,
    double[:, ::1] strengths not None,
    int32_t[:, ::1] neighbours not None,
):
    """Offer each pair (i, j), with start <= i < stop and i < j, to both features.

    ``features`` has rows of unit length, so that their products are correlations.
    Row i of ``strengths`` and ``neighbours`` keeps the strongest offers in falling
    order, ties by lower neighbour. Fill them first with a threshold and with -1.
    """
    cdef Py_ssize_t size = features.shape[0], depth = features.shape[1]
    if not (
        0 <= start < stop <= size == strengths.shape[0] == neighbours.shape[0]
        and 0 < strengths.shape[1] == neighbours.shape[1]
        and depth > 0
    ):
        raise ValueError("The rows or the neighbour lists do not fit the features.")
    cdef double[::1] tile = np.empty((stop - start) * TILE)
    cdef double[::1] bar = np.empty(TILE)  # what an offer to each column must reach
    cdef const double* row
    cdef Py_ssize_t i, j, width, first = start, last = strengths.shape[1] - 1
    cdef double strength, row_bar
    with nogil:
        while first < size:
            width = min(TILE, size - first)
            # tile = features[start:stop] @ features[first:first + width].T
            multiply_transposed(
                stop - start, width, depth, &features[start, 0], depth,
                &features[first, 0], &tile[0],
            )
            for j in range(width):
                bar[j] = strengths[first + j, last]
            for i in range(start, stop):
                row = &tile[(i - start) * width]
                row_bar = strengths[i, last]
                for j in range(max(i + 1 - first, 0), width):
                    strength = fabs(row[j])
                    if strength >= row_bar:
                        row_bar = offer(
                            &strengths[i, 0], &neighbours[i, 0], last, strength,
                            first + j,
                        )
                    if strength >= bar[j]:
                        bar[j] = offer(
                            &strengths[first + j, 0], &neighbours[first + j, 0], last,
                            strength, i,
                        )
            first += TILE


cdef inline double offer(
    double* strengths, int32_t* neighbours, Py_ssize_t last, double strength,
    int32_t neighbour,
) noexcept nogil:
    """Insert into a sorted list, dropping its end; return the weakest kept strength."""
    cdef Py_ssize_t slot = last + 1
    while slot > 0 and (
        strength > strengths[slot - 1]
        or (strength == strengths[slot - 1] and neighbour < neighbours[slot - 1])
    ):
        slot -= 1
        if slot < last:
            strengths[slot + 1] = strengths[slot]
            neighbours[slot + 1] = neighbours[slot]
    if slot <= last:
        strengths[slot], neighbours[slot] = strength, neighbour
    return strengths[last]


def merge_up_to(const int32_t[:, ::1] edges not None, Py_ssize_t size, Py_ssize_t cap):
    """Join the ends of each edge in turn, unless their group would exceed ``cap``.

    Returns each node's group, named by its lowest member.
    """
    if edges.shape[1] != 2 or (
        edges.shape[0] and not 0 <= np.min(edges) <= np.max(edges) < size
    ):
        raise ValueError("edges must be pairs of nodes below size.")
    cdef int32_t[::1] parent = np.arange(size, dtype=np.int32)
    cdef int32_t[::1] counts = np.ones(size, dtype=np.int32)
    cdef Py_ssize_t e
    cdef int32_t left, right
    with nogil:
        for e in range(edges.shape[0]):
            left = find_root(&parent[0], edges[e, 0])
            right = find_root(&parent[0], edges[e, 1])
            if left != right and counts[left] + counts[right] <= cap:
                parent[max(left, right)] = min(left, right)
                counts[min(left, right)] = counts[left] + counts[right]
        point_at_roots(parent)
    return np.asarray(parent)
