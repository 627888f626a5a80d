"""Block coordinate descent for one connected component of the graphical lasso.

It minimises ``-logdet(T) + trace(S T) + sum(penalty * abs(T))`` over the off-diagonal
entries by updating ``W = inv(T)`` a column at a time. Column j solves the lasso::

    minimise  b' W b / 2 - b' S[j] + sum(penalty[j] * abs(b)),  with b[j] = 0

and then ``W[j] = W b``. The descent runs on the active set, the few non-zero entries
of b; the one dense product that gives ``W[j]`` also shows which entries must join it.
"""

import numpy as np

cimport cython
from libc.math cimport copysign, fabs
from libc.stdint cimport int32_t

from hdlss._ext._blas cimport solve_positive
from hdlss._ext._simd cimport PADDING, Loops, active_loops

cdef enum Status:
    DONE
    NEEDS_ROOM

cdef enum:
    # At least this many entries may join an active set at once; it can also double.
    LEAST_INTAKE = 16
    # Descent that is still moving after this many passes is ill-conditioned.
    PASSES_BEFORE_NEWTON = 12
    MAX_NEWTON_STEPS = 100
    MAX_ROUNDS = 100
    # New rows of W are copied into its columns this many at a time.
    BATCH = 16


cdef inline Py_ssize_t padded(Py_ssize_t size) noexcept nogil:
    return (size + PADDING - 1) // PADDING * PADDING


cdef aligned(Py_ssize_t size):
    """Uninitialised doubles that start a cache line."""
    spare = np.empty(size + PADDING)
    skipped = -(spare.__array_interface__["data"][0] // 8) % PADDING
    return spare[skipped:skipped + size]


@cython.final
cdef class ComponentSolver:
    """The state of the descent, for an ``empirical`` with a unit diagonal.

    ``penalty`` is square, or one row that serves every column. ``start`` must be
    called before the first sweep.
    """

    cdef const double[:, ::1] empirical, penalty
    cdef double[:, ::1] covariance  # W
    cdef Py_ssize_t size, capacity, next_column
    cdef double largest_change, relaxation
    cdef readonly Py_ssize_t n_failures  # columns of the last sweep left as they were
    # Each column's active set, its coefficients and its length.
    cdef int32_t[:, ::1] members
    cdef double[:, ::1] coefficients
    cdef int32_t[::1] n_members
    # Working memory for one column.
    cdef double[::1] gram, system, gradient, target, bound, product, excess
    cdef int32_t[::1] breaches

    def __init__(
        self,
        const double[:, ::1] empirical not None,
        const double[:, ::1] penalty not None,
    ):
        cdef Py_ssize_t size = empirical.shape[0], width = padded(size)
        if not (
            0 < size == empirical.shape[1] == penalty.shape[1]
            and penalty.shape[0] in (1, size)
        ):
            raise ValueError("The matrices must be square and of one size.")
        self.empirical, self.penalty, self.size = empirical, penalty, size
        self.covariance = aligned(size * width).reshape(size, width)
        vectors = aligned(5 * width).reshape(5, width)
        self.gradient, self.target, self.bound, self.product, self.excess = vectors
        self.n_members, self.breaches = np.zeros((2, size), dtype=np.int32)
        self.reserve(4 * LEAST_INTAKE)

    cdef reserve(self, Py_ssize_t capacity):
        capacity = min(capacity, self.size)
        cdef int32_t[:, ::1] members = np.empty((self.size, capacity), dtype=np.int32)
        cdef double[:, ::1] coefficients = np.empty((self.size, capacity))
        self.gram = aligned(capacity * padded(capacity))
        self.system = np.empty(capacity * capacity)
        if self.capacity:
            members[:, :self.capacity] = self.members
            coefficients[:, :self.capacity] = self.coefficients
        self.members, self.coefficients, self.capacity = members, coefficients, capacity

    def start(self, const double[:, ::1] anchor=None):
        """Set W to S, moved toward ``anchor`` as far as the penalty allows.

        ``anchor`` is positive definite with a unit diagonal; None is the identity.
        Returns the share moved, which keeps W positive definite even if S is singular.
        """
        cdef bint anchored = anchor is not None
        if anchored and not anchor.shape[0] == anchor.shape[1] == self.size:
            raise ValueError("anchor must have the component's shape.")
        cdef const double* penalty
        cdef Py_ssize_t i, j
        cdef double gap, share = 1.0
        with nogil:
            self.n_members[:] = 0
            for i in range(self.size):
                penalty = self.penalty_of(i)
                for j in range(i):
                    gap = anchor[i, j] if anchored else 0.0
                    gap = fabs(gap - self.empirical[i, j])
                    # An unpenalised pair allows no move, but W must leave a singular S.
                    if share * gap > penalty[j]:
                        share = penalty[j] / gap if penalty[j] > 0 else min(share, 1e-3)
            for i in range(self.size):
                for j in range(self.size):
                    self.covariance[i, j] = (1.0 - share) * self.empirical[i, j] + (
                        share * anchor[i, j] if anchored else 0.0
                    )
                self.covariance[i, i] = 1.0
        return share

    def set_coefficients(
        self,
        const Py_ssize_t[::1] columns not None,
        const Py_ssize_t[::1] members not None,
        const double[::1] values not None,
    ):
        """Start each column's lasso from these entries, each listed once."""
        cdef Py_ssize_t e, j
        counts = np.bincount(columns, minlength=1)
        if not (
            columns.shape[0] == members.shape[0] == values.shape[0]
            and max(len(counts), len(np.bincount(members)), counts.max()) <= self.size
        ):
            raise ValueError("The entries do not fit the component.")
        self.reserve(max(self.capacity, counts.max() + LEAST_INTAKE))
        self.n_members[:] = 0
        for e in range(columns.shape[0]):
            j = columns[e]
            self.members[j, self.n_members[j]] = members[e]
            self.coefficients[j, self.n_members[j]] = values[e]
            self.n_members[j] += 1

    def sweep(self, double tolerance, double relaxation):
        """Update each column to ``tolerance``; return the largest change in W.

        A relaxation above 1 overshoots, and may leave W indefinite.
        """
        cdef Status status = NEEDS_ROOM
        self.next_column = self.n_failures = 0
        self.largest_change, self.relaxation = 0.0, relaxation
        while True:
            with nogil:
                while self.next_column < self.size:
                    status = self.update_column(self.next_column, tolerance)
                    if status != DONE:
                        break
                    self.next_column += 1
                    if self.next_column % BATCH == 0 or self.next_column == self.size:
                        self.flush_batch(self.next_column)
            if status == DONE:
                return self.largest_change
            self.reserve(2 * self.capacity)

    def precision(self):
        """Rows, columns and values whose sums are the upper triangle of T."""
        cdef Py_ssize_t count = self.size + np.sum(self.n_members, dtype=np.intp)
        rows_out, columns_out = np.empty((2, count), dtype=np.intp)
        values_out = np.empty(count)
        cdef Py_ssize_t[::1] rows = rows_out, columns = columns_out
        cdef double[::1] values = values_out
        cdef Py_ssize_t j, a, i, e = 0
        cdef double diagonal
        with nogil:
            for j in range(self.size):
                diagonal = 1.0 / self.residual_variance(j, &self.covariance[j, 0])
                rows[e], columns[e], values[e] = j, j, diagonal
                e += 1
                for a in range(self.n_members[j]):
                    i = self.members[j, a]
                    rows[e], columns[e] = min(i, j), max(i, j)
                    values[e] = -0.5 * diagonal * self.coefficients[j, a]
                    e += 1
        return rows_out, columns_out, values_out

    cdef inline const double* penalty_of(self, Py_ssize_t j) noexcept nogil:
        return &self.penalty[j if self.penalty.shape[0] > 1 else 0, 0]

    cdef double residual_variance(self, Py_ssize_t j, const double* w) noexcept nogil:
        """W[j, j] - w @ b, which is positive while W is positive definite."""
        cdef double variance = 1.0
        cdef Py_ssize_t a
        for a in range(self.n_members[j]):
            variance -= w[self.members[j, a]] * self.coefficients[j, a]
        return variance

    cdef inline void refresh_row(
        self, Py_ssize_t i, Py_ssize_t first, Py_ssize_t stop
    ) noexcept nogil:
        """W[i, first:stop] = W[first:stop, i]"""
        cdef double* row = &self.covariance[i, 0]
        cdef const double* column = &self.covariance[0, i]
        cdef Py_ssize_t k, stride = self.covariance.shape[1]
        for k in range(first, stop):
            row[k] = column[k * stride]

    cdef void flush_batch(self, Py_ssize_t stop) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(self.size):
            self.refresh_row(i, (stop - 1) // BATCH * BATCH, stop)

    cdef Status update_column(self, Py_ssize_t j, double tolerance) noexcept nogil:
        cdef double* product = &self.product[0]
        cdef Py_ssize_t _round, a, n_joining, first = j // BATCH * BATCH
        self.refresh_row(j, first, j)
        for _round in range(MAX_ROUNDS):
            for a in range(self.n_members[j]):
                self.refresh_row(self.members[j, a], first, j)
            self.solve_active(j, tolerance)
            # product = b @ W[active]
            active_loops().combine_rows(
                self.size, &self.covariance[0, 0], self.covariance.shape[1],
                self.n_members[j], &self.members[j, 0], &self.coefficients[j, 0],
                product,
            )
            n_joining = self.find_joiners(j, tolerance)
            if self.n_members[j] + n_joining > self.capacity:
                return NEEDS_ROOM
            if n_joining:
                self.admit(j, n_joining)
            elif self.residual_variance(j, product) > 0.0:
                self.store_row(j, first)
                return DONE
            elif tolerance > 1e-14:
                # Only an accurate solution is sure to keep W positive definite.
                tolerance *= 0.01
            else:
                break
        self.n_failures += 1
        return DONE

    cdef void store_row(self, Py_ssize_t j, Py_ssize_t first) noexcept nogil:
        cdef Py_ssize_t k
        self.product[j] = 1.0
        cdef double change = active_loops().relax_row(
            self.size, &self.product[0], &self.empirical[j, 0], self.penalty_of(j),
            self.relaxation, &self.covariance[j, 0],
        )
        if not change <= self.largest_change:
            self.largest_change = change
        for k in range(first, j):
            self.covariance[k, j] = self.covariance[j, k]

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
        cdef const Loops* loops = active_loops()
        cdef const double* penalty = self.penalty_of(j)
        cdef int32_t* members = &self.members[j, 0]
        cdef double* b = &self.coefficients[j, 0]
        cdef Py_ssize_t a, _step, n_kept = 0, n = self.n_members[j]
        if n == 0:
            return
        loops.gather_gram(
            n, padded(n), &self.covariance[0, 0], self.covariance.shape[1], members,
            &self.gram[0],
        )
        for a in range(n):
            self.target[a] = self.empirical[j, members[a]]
            self.bound[a] = penalty[members[a]]
        for _step in range(MAX_NEWTON_STEPS):
            if loops.descend(
                n, padded(n), &self.gram[0], &self.target[0], &self.bound[0], tolerance,
                PASSES_BEFORE_NEWTON, b, &self.gradient[0],
            ) or not self.newton_step(n, b):
                break
        for a in range(n):
            if b[a] != 0.0:
                members[n_kept], b[n_kept] = members[a], b[a]
                n_kept += 1
        self.n_members[j] = n_kept

    cdef bint newton_step(self, Py_ssize_t n, double* b) noexcept nogil:
        """Move to the exact solution for the present signs, or until one changes.

        False if the active part of W is not positive definite.
        """
        cdef double* exact = &self.excess[0]
        cdef int32_t* free = &self.breaches[0]
        cdef Py_ssize_t a, c, n_free = 0, blocker = -1
        cdef double reach, length = 1.0
        for a in range(n):
            if b[a] != 0.0:
                exact[n_free] = self.target[a] - copysign(self.bound[a], b[a])
                free[n_free] = a
                n_free += 1
        for a in range(n_free):
            for c in range(n_free):
                self.system[a * n_free + c] = self.gram[free[a] * padded(n) + free[c]]
        if n_free == 0 or not solve_positive(n_free, &self.system[0], exact):
            return False
        for a in range(n_free):
            if exact[a] * b[free[a]] < 0.0:
                reach = b[free[a]] / (b[free[a]] - exact[a])
                if reach < length:
                    length, blocker = reach, free[a]
        for a in range(n_free):
            b[free[a]] += length * (exact[a] - b[free[a]])
        if blocker >= 0:
            b[blocker] = 0.0
        return True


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
