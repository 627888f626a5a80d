"""Block coordinate descent for one connected component of the graphical lasso.

It minimises ``-logdet(T) + trace(S T) + sum(penalty * abs(T))`` over the off-diagonal
entries by updating ``W = inv(T)`` a column at a time. Column j solves the lasso::

    minimise  b' W b / 2 - b' S[j] + sum(penalty[j] * abs(b)),  with b[j] = 0

and then ``W[j] = W b``. The descent runs on the active set, the few non-zero entries
of b; the one dense product that gives ``W[j]`` also shows which entries must join it.
"""

import numpy as np

cimport cython
from libc.math cimport INFINITY, copysign, fabs
from libc.stdint cimport int32_t

from hdlss._ext._blas cimport invert_positive, solve_positive
from hdlss._ext._simd cimport Loops, active_loops

cdef enum Status:
    DONE
    NEEDS_ROOM

cdef enum:
    # At least this many entries may join an active set at once; it can also double.
    LEAST_INTAKE = 16
    # Descent that is still moving after this many passes is ill-conditioned.
    PASSES_BEFORE_NEWTON = 30
    MAX_NEWTON_STEPS = 50
    MAX_ROUNDS = 100


@cython.final
cdef class ComponentSolver:
    """The state of the descent. ``covariance`` is W: it is updated in place.

    W must start symmetric and positive definite, with the diagonal that it has at the
    optimum. ``penalty`` is square, or one row that serves every column.
    """

    cdef const double[:, ::1] empirical, penalty
    cdef double[:, ::1] covariance
    cdef Py_ssize_t size, capacity, next_column
    cdef double largest_change
    # Each column's active set, its coefficients and its length.
    cdef int32_t[:, ::1] members
    cdef double[:, ::1] coefficients
    cdef int32_t[::1] n_members
    # Working memory for one column.
    cdef double[::1] gram, system, gradient, target, product, excess
    cdef int32_t[::1] breaches

    def __init__(
        self,
        const double[:, ::1] empirical not None,
        const double[:, ::1] penalty not None,
        double[:, ::1] covariance not None,
    ):
        cdef Py_ssize_t size = empirical.shape[0]
        if not (
            0 < size == empirical.shape[1] == penalty.shape[1]
            and size == covariance.shape[0] == covariance.shape[1]
            and penalty.shape[0] in (1, size)
        ):
            raise ValueError("The matrices must be square and of one size.")
        self.empirical, self.penalty, self.covariance = empirical, penalty, covariance
        self.size = size
        self.n_members = np.zeros(size, dtype=np.int32)
        self.breaches = np.empty(size, dtype=np.int32)
        self.gradient, self.target, self.product, self.excess = np.empty((4, size))
        self.reserve(4 * LEAST_INTAKE)

    cdef reserve(self, Py_ssize_t capacity):
        capacity = min(capacity, self.size)
        cdef int32_t[:, ::1] members = np.empty((self.size, capacity), dtype=np.int32)
        cdef double[:, ::1] coefficients = np.empty((self.size, capacity))
        self.gram, self.system = np.empty((2, capacity * capacity))
        if self.capacity:
            members[:, :self.capacity] = self.members
            coefficients[:, :self.capacity] = self.coefficients
        self.members, self.coefficients, self.capacity = members, coefficients, capacity

    def sweep(self, double tolerance):
        """Update each column to ``tolerance``; return the largest change in W."""
        cdef Status status = NEEDS_ROOM
        self.next_column = 0
        self.largest_change = 0.0
        while True:
            with nogil:
                while self.next_column < self.size:
                    status = self.update_column(self.next_column, tolerance)
                    if status != DONE:
                        break
                    self.next_column += 1
            if status == DONE:
                return self.largest_change
            self.reserve(2 * self.capacity)

    def precision(self):
        """The dense, symmetric T that the coefficients imply."""
        cdef double[:, ::1] out = np.zeros((self.size, self.size))
        cdef Py_ssize_t j, a, i
        cdef double diagonal, half
        with nogil:
            for j in range(self.size):
                diagonal = 1.0 / self.residual_variance(j, &self.covariance[j, 0])
                out[j, j] = diagonal
                for a in range(self.n_members[j]):
                    i = self.members[j, a]
                    half = 0.5 * diagonal * self.coefficients[j, a]
                    out[i, j] -= half
                    out[j, i] -= half
        return np.asarray(out)

    def violation(self, const double[:, ::1] precision not None):
        """The largest breach of the optimality conditions by ``inv(precision)``.

        It is infinite if ``precision`` is not positive definite.
        """
        if not (precision.shape[0] == precision.shape[1] == self.size):
            raise ValueError("precision must have the component's shape.")
        cdef double[:, ::1] inverse = np.array(precision)
        cdef const double* penalty
        cdef Py_ssize_t i, j
        cdef double gap, worst = 0.0
        with nogil:
            if not invert_positive(self.size, &inverse[0, 0]):
                worst = INFINITY
            for i in range(self.size if worst == 0.0 else 0):
                penalty = self.penalty_of(i)
                for j in range(i, self.size):
                    gap = inverse[i, j] - self.empirical[i, j]
                    if j == i:
                        gap = fabs(inverse[i, i] - self.covariance[i, i])
                    elif precision[i, j] == 0.0:
                        gap = fabs(gap) - penalty[j]
                    else:
                        gap = fabs(gap - copysign(penalty[j], precision[i, j]))
                    if not gap <= worst:
                        worst = gap if gap == gap else INFINITY
        return worst

    cdef inline const double* penalty_of(self, Py_ssize_t j) noexcept nogil:
        return &self.penalty[j if self.penalty.shape[0] > 1 else 0, 0]

    cdef double residual_variance(self, Py_ssize_t j, const double* w) noexcept nogil:
        """W[j, j] - w @ b, which is positive while W is positive definite."""
        cdef double variance = self.covariance[j, j]
        cdef Py_ssize_t a
        for a in range(self.n_members[j]):
            variance -= w[self.members[j, a]] * self.coefficients[j, a]
        return variance

    cdef Status update_column(self, Py_ssize_t j, double tolerance) noexcept nogil:
        cdef double* product = &self.product[0]
        cdef Py_ssize_t _round, n_joining
        for _round in range(MAX_ROUNDS):
            self.solve_active(j, tolerance)
            # product = b @ W[active]
            active_loops().combine_rows(
                self.size, &self.covariance[0, 0], self.n_members[j],
                &self.members[j, 0], &self.coefficients[j, 0], product,
            )
            n_joining = self.find_joiners(j, tolerance)
            if self.n_members[j] + n_joining > self.capacity:
                return NEEDS_ROOM
            if n_joining:
                self.admit(j, n_joining)
            elif self.residual_variance(j, product) > 0.0:
                self.store_column(j)
                return DONE
            elif tolerance > 1e-14:
                # Only an accurate solution is sure to keep W positive definite.
                tolerance *= 0.01
            else:
                break
        # Leaving the column as it was keeps W positive definite.
        return DONE

    cdef void store_column(self, Py_ssize_t j) noexcept nogil:
        cdef double* row = &self.covariance[j, 0]
        cdef double* column = &self.covariance[0, j]
        cdef double* product = &self.product[0]
        cdef double step, change = self.largest_change
        cdef Py_ssize_t i, size = self.size
        product[j] = row[j]
        for i in range(size):
            step = fabs(product[i] - row[i])
            if step > change:
                change = step
            row[i] = column[i * size] = product[i]
        self.largest_change = change

    cdef Py_ssize_t find_joiners(self, Py_ssize_t j, double tolerance) noexcept nogil:
        """Put the worst breaches outside the active set first in ``breaches``."""
        cdef const double* empirical = &self.empirical[j, 0]
        cdef const double* penalty = self.penalty_of(j)
        cdef double* product = &self.product[0]
        cdef Py_ssize_t a, i, n_found, n_members = self.n_members[j]
        # Hide the diagonal and the members from the search.
        product[j] = empirical[j]
        for a in range(n_members):
            i = self.members[j, a]
            self.target[a] = product[i]
            product[i] = empirical[i]
        n_found = active_loops().list_breaches(
            self.size, product, empirical, penalty, tolerance, &self.breaches[0]
        )
        for a in range(n_members):
            product[self.members[j, a]] = self.target[a]
        for a in range(n_found):
            i = self.breaches[a]
            self.excess[a] = fabs(product[i] - empirical[i]) - penalty[i]
        return keep_largest(
            &self.excess[0], &self.breaches[0], n_found, max(n_members, LEAST_INTAKE)
        )

    cdef void admit(self, Py_ssize_t j, Py_ssize_t n_joining) noexcept nogil:
        cdef Py_ssize_t a
        for a in range(n_joining):
            self.members[j, self.n_members[j]] = self.breaches[a]
            self.coefficients[j, self.n_members[j]] = 0.0
            self.n_members[j] += 1

    cdef void solve_active(self, Py_ssize_t j, double tolerance) noexcept nogil:
        """Solve column j's lasso on its active set, and drop the zeros from the set."""
        cdef int32_t* members = &self.members[j, 0]
        cdef double* b = &self.coefficients[j, 0]
        cdef double* gram = &self.gram[0]
        cdef const double* row
        cdef Py_ssize_t a, c, _step, n_kept = 0, n = self.n_members[j]
        for a in range(n):
            row = &self.covariance[members[a], 0]
            for c in range(a + 1):
                gram[a * n + c] = gram[c * n + a] = row[members[c]]
        for _step in range(MAX_NEWTON_STEPS):
            if self.descend(j, tolerance):
                break
            self.newton_step(j)
        for a in range(n):
            if b[a] != 0.0:
                members[n_kept], b[n_kept] = members[a], b[a]
                n_kept += 1
        self.n_members[j] = n_kept

    cdef bint descend(self, Py_ssize_t j, double tolerance) noexcept nogil:
        """Passes of coordinate descent. True once they have settled."""
        cdef const Loops* loops = active_loops()
        cdef const int32_t* members = &self.members[j, 0]
        cdef const double* penalty = self.penalty_of(j)
        cdef double* b = &self.coefficients[j, 0]
        cdef double* gram = &self.gram[0]
        cdef double* gradient = &self.gradient[0]  # gram @ b - S[j, members]
        cdef Py_ssize_t a, _pass, n = self.n_members[j]
        cdef double curvature, pull, step, moved
        for a in range(n):
            gradient[a] = -self.empirical[j, members[a]]
        for a in range(n):
            loops.add_scaled(n, b[a], gram + a * n, gradient)
        for _pass in range(PASSES_BEFORE_NEWTON):
            moved = 0.0
            for a in range(n):
                curvature = gram[a * n + a]
                pull = curvature * b[a] - gradient[a]
                step = fabs(pull) - penalty[members[a]]
                step = (copysign(step, pull) / curvature if step > 0.0 else 0.0) - b[a]
                if step != 0.0:
                    b[a] += step
                    loops.add_scaled(n, step, gram + a * n, gradient)
                    moved += fabs(step) * curvature
            # W is near a correlation matrix, so this bounds every remaining breach.
            if not moved > tolerance:
                return True
        return False

    cdef void newton_step(self, Py_ssize_t j) noexcept nogil:
        """Move to the exact solution for the present signs, or until one changes."""
        cdef const int32_t* members = &self.members[j, 0]
        cdef const double* penalty = self.penalty_of(j)
        cdef double* b = &self.coefficients[j, 0]
        cdef double* target = &self.target[0]
        cdef int32_t* free = &self.breaches[0]
        cdef Py_ssize_t a, c, i, n_free = 0, blocker = -1, n = self.n_members[j]
        cdef double reach, length = 1.0
        for a in range(n):
            if b[a] != 0.0:
                i = members[a]
                target[n_free] = self.empirical[j, i] - copysign(penalty[i], b[a])
                free[n_free] = a
                n_free += 1
        for a in range(n_free):
            for c in range(n_free):
                self.system[a * n_free + c] = self.gram[free[a] * n + free[c]]
        if n_free == 0 or not solve_positive(n_free, &self.system[0], target):
            return
        for a in range(n_free):
            if target[a] * b[free[a]] < 0.0:
                reach = b[free[a]] / (b[free[a]] - target[a])
                if reach < length:
                    length, blocker = reach, free[a]
        for a in range(n_free):
            b[free[a]] += length * (target[a] - b[free[a]])
        if blocker >= 0:
            b[blocker] = 0.0


cdef Py_ssize_t keep_largest(
    double* keys, int32_t* items, Py_ssize_t size, Py_ssize_t most
) noexcept nogil:
    """Move at most ``most`` items with the largest keys to the front; count them."""
    cdef Py_ssize_t i, slot
    cdef double key
    cdef int32_t item
    if size <= most:
        return size
    for i in range(1, size):
        key, item, slot = keys[i], items[i], min(i, most)
        while slot > 0 and keys[slot - 1] < key:
            keys[slot], items[slot] = keys[slot - 1], items[slot - 1]
            slot -= 1
        keys[slot], items[slot] = key, item
    return most
