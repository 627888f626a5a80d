"""Held-out scores of a categorical naive Bayes, as cells are merged into bins."""

import numpy as np
from scipy.special import xlogy

cimport cython
from libc.stdint cimport int32_t, uint8_t


@cython.final
cdef class CellTable:
    """``cells`` is [feature, sample], and ``codes`` holds the samples' classes.

    A cell counts only where ``seen``, if that is given.
    """

    cdef const uint8_t[:, ::1] cells, seen
    cdef const Py_ssize_t[::1] codes
    cdef Py_ssize_t[::1] class_sizes  # of the feature at hand
    cdef int32_t[:, :, ::1] counts  # [feature, cell, class]
    cdef const double[::1] xlogx, logs

    def __init__(self, cells, codes, seen=None):
        seen = np.ones(cells.shape, bool) if seen is None else seen
        if not (cells.size and (len(cells), *codes.shape) == cells.shape == seen.shape):
            raise ValueError("cells and codes do not describe the same samples.")
        self.cells, self.codes, self.class_sizes = cells, codes, np.bincount(codes)
        self.seen = seen.view(np.uint8)
        if np.min(self.class_sizes) == 0:
            raise ValueError("Every class number must occur.")
        shape = len(cells), int(cells.max()) + 1, len(self.class_sizes)
        self.counts = np.zeros(shape, np.int32)
        numbers = np.arange(len(codes) + 257)
        self.xlogx, self.logs = xlogy(numbers, numbers), np.log(numbers.clip(1))
        cdef Py_ssize_t j, i
        with nogil:
            for j in range(self.cells.shape[0]):
                for i in range(self.cells.shape[1]):
                    self.counts[j, self.cells[j, i], self.codes[i]] += self.seen[j, i]

    def evidence(
        self, const uint8_t[::1] bin_of, const double[:, ::1] thresholds,
        const Py_ssize_t[:, ::1] held_out,
    ):
        """The held-out samples' log-likelihoods, and each feature's grade.

        ``held_out`` is [round, member]: the samples that are left out together. A
        feature's grade is how many of the rising ``thresholds[its occupied bins]`` its
        G statistic exceeds. The log-likelihoods, [grade, round, member, class], sum
        the features that have each grade without that round's samples.
        """
        cdef Py_ssize_t n_classes = self.counts.shape[2]
        cdef Py_ssize_t n_rounds = held_out.shape[0], n_members = held_out.shape[1]
        cdef Py_ssize_t n_bins = int(np.max(bin_of)) + 1
        if bin_of.shape[0] < self.counts.shape[1] or thresholds.shape[0] <= n_bins:
            raise ValueError("bin_of or thresholds is too short.")
        if not 0 <= np.min(held_out) <= np.max(held_out) < self.cells.shape[1]:
            raise ValueError("held_out names a sample that does not exist.")
        if not np.diff(np.sort(held_out)).all():
            raise ValueError("held_out names a sample twice in one round.")
        all_sums = np.zeros((thresholds.shape[1] + 1, n_rounds, n_members, n_classes))
        all_grades = np.zeros(self.cells.shape[0], np.intp)
        cdef double[:, :, :, ::1] sums = all_sums
        cdef Py_ssize_t[::1] grades = all_grades
        cdef Py_ssize_t[:, ::1] table = np.empty((n_bins, n_classes), np.intp)
        cdef Py_ssize_t[::1] sizes = np.empty(n_bins, np.intp)
        cdef Py_ssize_t[::1] class_sizes = self.class_sizes
        cdef Py_ssize_t j, r, member, i, b, c, k, occupied, n_seen, n_left, passed
        cdef double half_g, change
        with nogil:
            for j in range(self.cells.shape[0]):
                occupied = self.merge(j, bin_of, table, sizes)
                n_seen = 0
                for b in range(n_bins):
                    n_seen += sizes[b]
                half_g = self.half_g(table, sizes, n_seen)
                grades[j] = grade(2 * half_g, thresholds, occupied)
                for r in range(n_rounds):
                    change = 0
                    n_left = n_seen
                    for member in range(n_members):
                        i = held_out[r, member]
                        if not self.seen[j, i]:
                            continue
                        b, c = bin_of[self.cells[j, i]], self.codes[i]
                        change += (
                            self.drop(table[b, c]) + self.drop(n_left)
                            - self.drop(sizes[b]) - self.drop(class_sizes[c])
                        )
                        table[b, c] -= 1
                        sizes[b] -= 1
                        class_sizes[c] -= 1
                        n_left -= 1
                    passed = grade(2 * (half_g - change), thresholds, occupied)
                    for member in range(n_members):
                        i = held_out[r, member]
                        if not self.seen[j, i]:
                            continue
                        b = bin_of[self.cells[j, i]]
                        for k in range(n_classes):
                            sums[passed, r, member, k] += (
                                self.logs[table[b, k] + 1]
                                - self.logs[class_sizes[k] + occupied]
                            )
                    for member in range(n_members):
                        i = held_out[r, member]
                        if not self.seen[j, i]:
                            continue
                        b, c = bin_of[self.cells[j, i]], self.codes[i]
                        table[b, c] += 1
                        sizes[b] += 1
                        class_sizes[c] += 1
        return all_sums, all_grades

    cdef Py_ssize_t merge(
        self, Py_ssize_t j, const uint8_t[::1] bin_of,
        Py_ssize_t[:, ::1] table, Py_ssize_t[::1] sizes,
    ) noexcept nogil:
        """Count the feature by bin and class, and return how many bins hold a row."""
        cdef Py_ssize_t cell, b, c, occupied = 0
        self.class_sizes[:] = 0
        for b in range(table.shape[0]):
            sizes[b] = 0
            for c in range(table.shape[1]):
                table[b, c] = 0
        for cell in range(self.counts.shape[1]):
            for c in range(table.shape[1]):
                table[bin_of[cell], c] += self.counts[j, cell, c]
                sizes[bin_of[cell]] += self.counts[j, cell, c]
                self.class_sizes[c] += self.counts[j, cell, c]
        for b in range(table.shape[0]):
            occupied += sizes[b] > 0
        return occupied

    cdef double half_g(
        self, Py_ssize_t[:, ::1] table, Py_ssize_t[::1] sizes, Py_ssize_t n_seen
    ) noexcept nogil:
        cdef double total = self.xlogx[n_seen]
        cdef Py_ssize_t b, c
        for c in range(table.shape[1]):
            total -= self.xlogx[self.class_sizes[c]]
        for b in range(table.shape[0]):
            total -= self.xlogx[sizes[b]]
            for c in range(table.shape[1]):
                total += self.xlogx[table[b, c]]
        return total

    cdef inline double drop(self, Py_ssize_t count) noexcept nogil:
        return self.xlogx[count] - self.xlogx[count - 1]


cdef inline Py_ssize_t grade(
    double statistic, const double[:, ::1] thresholds, Py_ssize_t n_bins
) noexcept nogil:
    cdef Py_ssize_t passed = 0
    while passed < thresholds.shape[1] and statistic > thresholds[n_bins, passed]:
        passed += 1
    return passed
