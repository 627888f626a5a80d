"""The elastic net, by coordinate descent (Friedman et al. 2010).

Z is [feature, row], centred. With n rows, the slopes b minimise
``|target - Z'b|^2 / (2 n) + penalty * (sum(|b|) + ridge * sum(b^2) / 2)``.
A feature's products with the others are computed when its slope first leaves zero.
"""

import numpy as np

from cython cimport floating
from libc.math cimport fabs, sqrt

from hdlss._ext._blas cimport multiply_vector
from hdlss._ext._simd cimport active_loops

# Among highly correlated features the slopes keep drifting after the fit has settled.
cdef int MOST_SWEEPS = 300


cdef class Descent:
    """The slopes so far, and ``gradient = Z (target - Z'b) / n``."""

    cdef double[::1] slopes, gradient, at_zero, squares, room
    # Row k of ``products`` is ``Z Z[active[k]] / n``.
    cdef double[:, ::1] products
    cdef Py_ssize_t[::1] active, row_of
    cdef Py_ssize_t n_active
    cdef double variance

    def __init__(self, Z, target):
        p, n = Z.shape
        self.at_zero = (Z @ target.astype(Z.dtype)).astype(np.float64) / n
        self.gradient = np.array(self.at_zero)
        self.squares = np.einsum("ij,ij->i", Z, Z).astype(np.float64) / n
        self.variance = target @ target / n
        self.slopes = np.zeros(p)
        self.room = np.empty(p)
        self.products = np.empty((p, p))
        self.active = np.empty(p, np.intp)
        self.row_of = np.full(p, -1, np.intp)

    cdef double error(self) noexcept nogil:
        """The mean squared residual, ``variance - b @ (at_zero + gradient)``."""
        cdef double left = self.variance
        cdef Py_ssize_t k, j
        for k in range(self.n_active):
            j = self.active[k]
            left -= self.slopes[j] * (self.at_zero[j] + self.gradient[j])
        return max(left, 0.0)


cdef void move(
    Descent state, const floating* Z, Py_ssize_t n, Py_ssize_t j, double slope
) noexcept nogil:
    """Give feature j this slope, and bring the gradient up to date."""
    cdef Py_ssize_t p = state.slopes.shape[0], i
    cdef floating* column = <floating*>&state.room[0]
    if state.row_of[j] < 0:
        # products[row] = Z @ Z[j] / n
        multiply_vector(p, n, Z, Z + j * n, column)
        for i in range(p):
            state.products[state.n_active, i] = column[i] / <double>n
        state.row_of[j] = state.n_active
        state.active[state.n_active] = j
        state.n_active += 1
    # gradient -= (slope - slopes[j]) * products[row]
    active_loops().add_scaled(
        p,
        state.slopes[j] - slope,
        &state.products[state.row_of[j], 0],
        &state.gradient[0],
    )
    state.slopes[j] = slope


cdef double sweep(
    Descent state, const floating* Z, Py_ssize_t n, double penalty, double ridge
) noexcept nogil:
    """Update each slope in turn. Returns the largest squared change in the fit."""
    cdef double largest = 0.0, pull, slope, change
    cdef Py_ssize_t j
    for j in range(state.slopes.shape[0]):
        pull = state.gradient[j] + state.squares[j] * state.slopes[j]
        slope = 0.0
        if fabs(pull) > penalty:
            pull -= penalty if pull > 0 else -penalty
            slope = pull / (state.squares[j] + ridge * penalty)
        if slope != state.slopes[j]:
            change = slope - state.slopes[j]
            largest = max(largest, state.squares[j] * change * change)
            move(state, Z, n, j, slope)
    return largest


def elastic_net(
    const floating[:, ::1] Z not None,
    const double[::1] target not None,
    const double[::1] start not None,
    double penalty,
    double ridge,
    double least_noise,
    double tolerance,
):
    """Descend from the ``start``. Returns the slopes, and the penalty that they had.

    That is ``penalty`` times the residuals' root mean square, or times ``least_noise``
    if that is larger. If it is negative, the penalty is taken as it is. The sweeps end
    when none changes the fit by more than ``tolerance``, as a share of the variance.
    """
    cdef Py_ssize_t p = Z.shape[0], n = Z.shape[1], j
    if not (p and n) or target.shape[0] != n or start.shape[0] != p:
        raise ValueError("Z needs a feature and a row, with a start and a target.")
    if not (penalty > 0 and ridge >= 0 and least_noise != 0):
        raise ValueError("The penalty must be positive, and the ridge not negative.")
    cdef Descent state = Descent(np.asarray(Z), np.asarray(target))
    cdef double scaled = penalty
    cdef int _
    with nogil:
        for j in range(p):
            if start[j] != 0:
                move(state, &Z[0, 0], n, j, start[j])
        for _ in range(MOST_SWEEPS):
            if least_noise > 0:
                scaled = penalty * max(sqrt(state.error()), least_noise)
            if sweep(state, &Z[0, 0], n, scaled, ridge) <= tolerance * state.variance:
                break
    return np.asarray(state.slopes), scaled
