"""Squared correlations, kept as bytes, and what they gain over those known."""

import numpy as np

from libc.stdint cimport int64_t, uint8_t

from hdlss._ext._blas cimport multiply_singles
from hdlss._ext._simd cimport active_loops

SCALE = 255

cdef enum:
    # A tile of correlations stays in the second-level cache.
    HEIGHT = 256
    WIDTH = 512
    MOST_SUMMED = 1 << 23


def fill_squares(
    const float[:, ::1] left not None,
    const float[:, ::1] right not None,
    uint8_t[:, ::1] out not None,
):
    """``out = SCALE * (left @ right.T) ** 2``, rounded down, for unit rows."""
    cdef Py_ssize_t i, top = 0, first, height, width, depth = left.shape[1]
    if not (
        0 < depth == right.shape[1]
        and out.shape[0] == left.shape[0] and out.shape[1] == right.shape[0]
    ):
        raise ValueError("The rows do not fit one another.")
    cdef float[::1] tile = np.empty(HEIGHT * WIDTH, np.float32)
    cdef float scale = SCALE
    with nogil:
        while top < left.shape[0]:
            height, first = min(<Py_ssize_t>HEIGHT, left.shape[0] - top), 0
            while first < right.shape[0]:
                width = min(<Py_ssize_t>WIDTH, right.shape[0] - first)
                multiply_singles(
                    height, width, depth, &left[top, 0], &right[first, 0], &tile[0]
                )
                for i in range(height):
                    active_loops().squares_as_bytes(
                        width, &tile[i * width], scale, &out[top + i, first]
                    )
                first += width
            top += height


def sums_above(
    const uint8_t[:, ::1] squares not None, const uint8_t[::1] level not None
):
    """``maximum(squares - level, 0).sum(axis=1)``"""
    cdef Py_ssize_t i, first, size = level.shape[0]
    if squares.shape[1] != size:
        raise ValueError("Each column needs a level.")
    result = np.zeros(squares.shape[0], np.int64)
    cdef int64_t[::1] sums = result
    with nogil:
        for i in range(squares.shape[0]):
            first = 0
            while first < size:
                sums[i] += active_loops().sum_above(
                    min(<Py_ssize_t>MOST_SUMMED, size - first), &squares[i, first],
                    &level[first],
                )
                first += MOST_SUMMED
    return result
