cimport cython
from libc.stdint cimport int32_t, uint8_t, uint64_t


cdef inline void set_bit(uint64_t* word, Py_ssize_t sample) noexcept nogil:
    word[0] |= <uint64_t>1 << (sample & 63)


@cython.final
cdef class Factors:
    cdef Py_ssize_t n_states, n_factors, n_samples, n_words
    cdef double pseudo_count
    cdef const double[:, :, ::1] posterior  # [state, factor, sample]
    cdef const double[:, ::1] counts  # [state, factor]
    cdef const double[:, ::1] logits  # log p(y = s) - log p(y = 0), [factor, state]
    cdef const double[::1] log_prior_zero
    cdef double[:, ::1] states  # the likeliest, [factor, sample]
    cdef uint64_t[:, :, ::1] state_bits  # the same, [state, word, factor]
    # For equation 3.2: each factor's directions alone, then beside the earlier factors.
    cdef const double[:, :, :, ::1] directions  # [2, factor, state - 1, sample]

    cdef void find_states(self) noexcept nogil


cdef class InputPass:
    cdef Factors factors
    cdef Py_ssize_t n_inputs, n_coefficient_rows
    cdef bint tree
    cdef double weight
    cdef const double[::1] least_alpha
    # The input at hand.
    cdef Py_ssize_t n_observed, n_eligible
    cdef double[::1] gains
    cdef int32_t[::1] eligible
    cdef uint64_t[::1] observed, hits  # hits is [word, eligible factor]
    cdef uint64_t[::1] unclaimed
    cdef int32_t[::1] hit_counts, starts, order
    cdef double[::1] shares
    cdef double[:, ::1] centred, projections
    # Results.
    cdef double[:, :, ::1] evidence
    cdef double[::1] baseline
    cdef int32_t[:, ::1] pairs
    cdef double[::1] alpha
    cdef double[:, ::1] coefficients, information
    cdef const uint8_t[:, ::1] wanted
    cdef Py_ssize_t n_pairs, n_coefficients
    cdef bint measuring

    cdef void visit_inputs(self) noexcept nogil
    cdef void mark_hits(self) noexcept nogil
    cdef Py_ssize_t fill_centred(self) noexcept nogil
    cdef double total_information(self, Py_ssize_t j) noexcept nogil
    cdef double add_terms(self, Py_ssize_t j, double weight) noexcept nogil

    cdef void take_input(self, Py_ssize_t index, double least_gain) noexcept nogil
    cdef void keep_pair(self, Py_ssize_t index, Py_ssize_t j, double alpha
                        ) noexcept nogil
    cdef Py_ssize_t share_by_information(self) noexcept nogil
    cdef Py_ssize_t share_by_conditioning(self) noexcept nogil
    cdef Py_ssize_t share_by_hits(self) noexcept nogil
    cdef void sort_by_falling_hits(self) noexcept nogil
