"""One CorEx-C iteration over two-state factors (Verghese 2020, section 3.2).

With ``d = log p(x_i | y_j = 1) - log p(x_i | y_j = 0)``, equation 3.1 becomes::

    evidence[j, l] = sum_i alpha[i, j] * d
    baseline[j]    = sum_i alpha[i, j] * mean_l log(p(x_i) / p(x_i | y_j = 0))
    logit q[j, l]  = logit p(y_j = 1) + evidence[j, l]
    TC[j]          = mean_l log(p(y_j = 0) + p(y_j = 1) exp(evidence)) - baseline[j]

Both sums run over inputs, so chunks of features can be explained on separate threads.
"""

import numpy as np

cimport cython
from libc.math cimport exp, fabs, fmax, log, log1p
from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memcpy, memset

from hdlss._ext._blas cimport multiply_transposed
from hdlss._ext._simd cimport HIT_GROUP, Loops, Moments, Quadratics, active_loops

# Features in one matrix product: their moments stay in the second-level cache.
cdef Py_ssize_t TILE = 64


cdef inline void set_bit(uint64_t* word, Py_ssize_t sample) noexcept nogil:
    word[0] |= <uint64_t>1 << (sample & 63)


@cython.final
cdef class Factors:
    """The factors' posteriors, with the priors and likeliest states that follow."""

    cdef const double[:, ::1] posterior  # p(y_j = 1 | sample l), as [j, l]
    cdef double[::1] counts_on
    cdef double[::1] log_prior_off
    cdef double[::1] logit
    cdef uint64_t[:, ::1] states
    cdef Py_ssize_t n_factors, n_samples, n_words
    cdef double pseudo_count

    def __init__(self, const double[:, ::1] posterior not None, double pseudo_count):
        if posterior.shape[0] == 0 or posterior.shape[1] == 0:
            raise ValueError("The posterior needs a factor and a sample.")
        self.posterior = posterior
        self.pseudo_count = pseudo_count
        self.n_factors, self.n_samples = posterior.shape[0], posterior.shape[1]
        self.n_words = (self.n_samples + 63) // 64
        self.counts_on = np.empty(self.n_factors)
        self.log_prior_off = np.empty(self.n_factors)
        self.logit = np.empty(self.n_factors)
        self.states = np.zeros((self.n_words, self.n_factors), dtype=np.uint64)
        with nogil:
            self.summarise()

    @property
    def prior_logit(self):
        """logit p(y_j = 1)."""
        return np.asarray(self.logit)

    cdef void summarise(self) noexcept nogil:
        cdef Py_ssize_t j, sample
        cdef double on, off
        for j in range(self.n_factors):
            on = 0.0
            for sample in range(self.n_samples):
                on += self.posterior[j, sample]
                if self.posterior[j, sample] > 0.5:
                    set_bit(&self.states[sample >> 6, j], sample)
            off = self.n_samples - on + self.pseudo_count
            self.counts_on[j] = on
            self.logit[j] = log((on + self.pseudo_count) / off)
            self.log_prior_off[j] = log(off / (self.n_samples + 2 * self.pseudo_count))

    cdef int check_sums(self, const double[:, ::1] evidence, const double[::1] baseline
                        ) except -1:
        if (
            evidence.shape[0] != self.n_factors
            or evidence.shape[1] != self.n_samples
            or baseline.shape[0] != self.n_factors
        ):
            raise ValueError("evidence and baseline must match the posterior's shape.")
        return 0


@cython.final
cdef class HitRule:
    """Shares one input among the factors by the samples that it predicts for each."""

    cdef Factors factors
    cdef uint64_t[:, ::1] hits
    cdef uint64_t[::1] unclaimed
    cdef int32_t[::1] counts, starts, order
    cdef int32_t[::1] chosen  # the factors with alpha > 0
    cdef double[::1] alpha  # in the order of ``chosen``

    def __init__(self, Factors factors not None):
        self.factors = factors
        self.hits = np.empty((factors.n_words, factors.n_factors), dtype=np.uint64)
        self.unclaimed = np.empty(factors.n_words, dtype=np.uint64)
        self.counts = np.empty(factors.n_factors, dtype=np.int32)
        self.starts = np.empty(factors.n_samples + 2, dtype=np.int32)
        self.order = np.empty(factors.n_factors, dtype=np.int32)
        self.chosen = np.empty(factors.n_factors, dtype=np.int32)
        self.alpha = np.empty(factors.n_factors)

    cdef void sort_by_falling_count(self, Py_ssize_t n_observed) noexcept nogil:
        """A counting sort; ties keep the factors' order."""
        cdef Py_ssize_t j, misses
        cdef int32_t* starts = &self.starts[0]
        cdef int32_t* counts = &self.counts[0]
        memset(starts, 0, (n_observed + 2) * sizeof(int32_t))
        for j in range(self.factors.n_factors):
            starts[n_observed - counts[j] + 1] += 1
        for misses in range(n_observed):
            starts[misses + 1] += starts[misses]
        for j in range(self.factors.n_factors):
            misses = n_observed - counts[j]
            self.order[starts[misses]] = j
            starts[misses] += 1

    cdef Py_ssize_t share(
        self, const uint64_t* observed, Py_ssize_t n_observed
    ) noexcept nogil:
        """Fill ``chosen`` and ``alpha``, and return their length.

        On entry ``hits`` marks the samples at which the input favours state 0.
        """
        cdef const Loops* loops = active_loops()
        cdef Py_ssize_t n_factors = self.factors.n_factors
        cdef Py_ssize_t n_words = self.factors.n_words
        cdef Py_ssize_t rank, j, claimed, n_chosen = 0, remaining = n_observed
        loops.count_hits(
            n_factors, n_words, &self.factors.states[0, 0], observed,
            &self.hits[0, 0], &self.counts[0],
        )
        self.sort_by_falling_count(n_observed)
        memcpy(&self.unclaimed[0], observed, n_words * sizeof(uint64_t))
        for rank in range(n_factors):
            if remaining == 0:
                break
            j = self.order[rank]
            claimed = loops.claim_hits(
                n_words, n_factors, &self.hits[0, j], &self.unclaimed[0]
            )
            if claimed:
                self.chosen[n_chosen] = j
                self.alpha[n_chosen] = <double>claimed / self.counts[j]
                n_chosen += 1
                remaining -= claimed
        return n_chosen


@cython.final
cdef class FeaturePass:
    """Working memory for explaining continuous features, a tile at a time."""

    cdef Factors factors
    cdef HitRule rule
    cdef double variance_floor
    cdef double[:, ::1] powers  # a tile's rows of x, x ** 2 and, with gaps, x ** 0
    cdef double[:, ::1] weighted  # powers @ posterior.T
    cdef double[:, ::1] totals  # each feature's count, sum and sum of squares
    cdef uint64_t[:, ::1] observed
    cdef double[:, ::1] quadratics
    cdef double[:, ::1] evidence
    cdef double[::1] baseline
    cdef int32_t[:, ::1] pairs
    cdef double[:, ::1] terms
    cdef Py_ssize_t n_pairs

    def __init__(self, Factors factors not None, Py_ssize_t n_features):
        cdef Py_ssize_t padded = (factors.n_samples // HIT_GROUP + 1) * HIT_GROUP
        # Every pair claims a sample and takes a factor, so neither can be exceeded.
        capacity = n_features * min(factors.n_factors, factors.n_samples)
        self.factors = factors
        self.rule = HitRule(factors)
        self.powers = np.zeros((3 * TILE, padded))
        self.weighted = np.empty((3 * TILE, factors.n_factors))
        self.totals = np.empty((TILE, 3))
        self.observed = np.empty((TILE, factors.n_words), dtype=np.uint64)
        self.quadratics = np.empty((3, factors.n_factors))
        self.pairs = np.empty((capacity, 2), dtype=np.int32)
        self.terms = np.empty((capacity, 4))

    cdef bint load_feature(
        self, const double* x, Py_ssize_t row, Py_ssize_t n_rows
    ) noexcept nogil:
        """Copy a feature into the tile, gaps as zeros. True if it has a gap."""
        cdef double* first = &self.powers[row, 0]
        cdef double* second = &self.powers[n_rows + row, 0]
        cdef double* present = &self.powers[2 * n_rows + row, 0]
        cdef uint64_t* observed = &self.observed[row, 0]
        cdef Py_ssize_t sample, count = 0, n_samples = self.factors.n_samples
        cdef double value, total = 0.0, squares = 0.0
        memset(observed, 0, self.factors.n_words * sizeof(uint64_t))
        for sample in range(n_samples):
            value = x[sample]
            if value == value:
                count += 1
                present[sample] = 1.0
                set_bit(&observed[sample >> 6], sample)
            else:
                value = present[sample] = 0.0
            first[sample] = value
            second[sample] = value * value
            total += value
            squares += value * value
        self.totals[row, 0] = count
        self.totals[row, 1] = total
        self.totals[row, 2] = squares
        return count < n_samples

    cdef void explain_tile(
        self, const double* values, Py_ssize_t start, Py_ssize_t n_rows
    ) noexcept nogil:
        cdef const Loops* loops = active_loops()
        cdef Py_ssize_t row, n_samples = self.factors.n_samples
        cdef Py_ssize_t n_factors = self.factors.n_factors
        cdef bint has_gaps = False
        cdef Moments moments
        cdef Quadratics quadratics = Quadratics(
            &self.quadratics[0, 0], &self.quadratics[1, 0], &self.quadratics[2, 0]
        )
        for row in range(n_rows):
            has_gaps |= self.load_feature(values + row * n_samples, row, n_rows)
        # weighted = vstack([x, x ** 2, observed]) @ posterior.T
        multiply_transposed(
            (2 + has_gaps) * n_rows, n_factors, n_samples, &self.powers[0, 0],
            self.powers.shape[1], &self.factors.posterior[0, 0], &self.weighted[0, 0],
        )
        for row in range(n_rows):
            moments.count = self.totals[row, 0]
            moments.sum = self.totals[row, 1]
            moments.squares = self.totals[row, 2]
            moments.sums_on = &self.weighted[row, 0]
            moments.squares_on = &self.weighted[n_rows + row, 0]
            if has_gaps:
                moments.counts_on = &self.weighted[2 * n_rows + row, 0]
            else:
                moments.counts_on = &self.factors.counts_on[0]
            loops.fit_quadratics(
                n_factors, &moments, self.factors.pseudo_count, self.variance_floor,
                &quadratics,
            )
            loops.mark_hits(
                n_factors, n_samples, &self.powers[row, 0], &quadratics,
                &self.rule.hits[0, 0],
            )
            self.add_pairs(
                values + row * n_samples,
                start + row,
                self.rule.share(&self.observed[row, 0], <Py_ssize_t>moments.count),
                moments.count,
            )

    cdef void add_pairs(
        self, const double* x, Py_ssize_t feature, Py_ssize_t n_chosen, double count
    ) noexcept nogil:
        """Record a feature's non-zero alphas, and add their terms to both sums."""
        cdef Py_ssize_t rank, j, power
        cdef double softplus
        cdef double* term
        for rank in range(n_chosen):
            j = self.rule.chosen[rank]
            self.pairs[self.n_pairs, 0] = feature
            self.pairs[self.n_pairs, 1] = j
            term = &self.terms[self.n_pairs, 0]
            self.n_pairs += 1
            term[0] = self.rule.alpha[rank]
            for power in range(3):
                term[1 + power] = self.quadratics[power, j]
            softplus = active_loops().add_evidence(
                self.factors.n_samples, x, term + 1, term[0], self.factors.logit[j],
                &self.evidence[j, 0],
            )
            self.baseline[j] += (
                term[0] * (softplus + count * self.factors.log_prior_off[j])
                / self.factors.n_samples
            )


def explain_features(
    Factors factors not None,
    const double[:, ::1] values not None,
    double variance_floor,
    double[:, ::1] evidence not None,
    double[::1] baseline not None,
):
    """Add the terms of Gaussian features to ``evidence`` and ``baseline``.

    ``values`` holds standardised features in rows, with NaN for a gap. Returns the
    (feature, factor) pairs with alpha > 0, and for each its alpha and the square,
    linear and constant coefficients of ``d``.
    """
    factors.check_sums(evidence, baseline)
    if values.shape[1] != factors.n_samples:
        raise ValueError("values must have a column for each sample.")
    cdef Py_ssize_t start = 0, n_features = values.shape[0]
    cdef FeaturePass work = FeaturePass(factors, n_features)
    work.variance_floor = variance_floor
    work.evidence = evidence
    work.baseline = baseline
    with nogil:
        while start < n_features:
            work.explain_tile(&values[start, 0], start, min(TILE, n_features - start))
            start += TILE
    return np.array(work.pairs[:work.n_pairs]), np.array(work.terms[:work.n_pairs])


def explain_label(
    Factors factors not None,
    const int32_t[::1] labels not None,
    const double[::1] least_alpha not None,
    double[:, ::1] evidence not None,
    double[::1] baseline not None,
):
    """Add the terms of the class label to ``evidence`` and ``baseline``.

    ``labels`` holds class numbers, negative where the label is missing. The label's
    alpha is raised to ``least_alpha``, which anchors factors to it. Returns that
    alpha.
    """
    factors.check_sums(evidence, baseline)
    if (
        labels.shape[0] != factors.n_samples
        or least_alpha.shape[0] != factors.n_factors
    ):
        raise ValueError("Each sample needs a label, and each factor a least alpha.")
    cdef Py_ssize_t n_classes = max(int(np.max(labels)) + 1, 1)
    cdef double[:, :, ::1] table = np.zeros((factors.n_factors, 2, n_classes))
    cdef double[::1] alpha = np.array(least_alpha)
    cdef uint64_t[::1] observed = np.zeros(factors.n_words, dtype=np.uint64)
    cdef HitRule rule = HitRule(factors)
    cdef Py_ssize_t j, sample, rank, n_observed = 0
    cdef double d
    with nogil:
        rule.hits[:, :] = 0
        for j in range(factors.n_factors):
            tabulate_label(factors, j, labels, table[j])
        for sample in range(factors.n_samples):
            if labels[sample] < 0:
                continue
            n_observed += 1
            set_bit(&observed[sample >> 6], sample)
            for j in range(factors.n_factors):
                if table[j, 1, labels[sample]] < table[j, 0, labels[sample]]:
                    set_bit(&rule.hits[sample >> 6, j], sample)
        for rank in range(rule.share(&observed[0], n_observed)):
            j = rule.chosen[rank]
            alpha[j] = fmax(alpha[j], rule.alpha[rank])
        for j in range(factors.n_factors):
            for sample in range(factors.n_samples if alpha[j] > 0 else 0):
                if labels[sample] >= 0:
                    d = table[j, 1, labels[sample]] - table[j, 0, labels[sample]]
                    evidence[j, sample] += alpha[j] * d
                    baseline[j] += (
                        alpha[j] * log_mixture(factors, j, d) / factors.n_samples
                    )
    return np.asarray(alpha)


def update_posterior(
    Factors factors not None,
    const double[:, ::1] evidence not None,
    const double[::1] baseline not None,
):
    """Return the next posterior, as [j, l], and each factor's total correlation."""
    factors.check_sums(evidence, baseline)
    cdef double[:, ::1] posterior = np.empty((factors.n_factors, factors.n_samples))
    cdef double[::1] correlation = np.empty(factors.n_factors)
    cdef Py_ssize_t j, sample
    cdef double total, logit, tail
    with nogil:
        for j in range(factors.n_factors):
            total = 0.0
            for sample in range(factors.n_samples):
                logit = factors.logit[j] + evidence[j, sample]
                # The floor keeps subnormals, which are slow, out of the next product.
                tail = exp(fmax(-fabs(logit), -200.0))
                posterior[j, sample] = (tail if logit < 0 else 1.0) / (1.0 + tail)
                total += fmax(logit, 0.0) + log1p(tail)
            correlation[j] = (
                total / factors.n_samples + factors.log_prior_off[j] - baseline[j]
            )
    return np.asarray(posterior), np.asarray(correlation)


cdef inline double log_mixture(Factors factors, Py_ssize_t j, double d) noexcept nogil:
    """log(p(y_j = 0) + p(y_j = 1) exp(d))"""
    cdef double logit = factors.logit[j] + d
    return factors.log_prior_off[j] + fmax(logit, 0.0) + log1p(exp(-fabs(logit)))


cdef void tabulate_label(
    Factors factors, Py_ssize_t j, const int32_t[::1] labels, double[:, ::1] table
) noexcept nogil:
    """table[s, c] = log p(c | y_j = s), from zeros."""
    cdef Py_ssize_t sample, state, c, n_classes = table.shape[1]
    cdef double total
    for sample in range(factors.n_samples):
        if labels[sample] >= 0:
            table[0, labels[sample]] += 1.0 - factors.posterior[j, sample]
            table[1, labels[sample]] += factors.posterior[j, sample]
    for state in range(2):
        total = n_classes * factors.pseudo_count
        for c in range(n_classes):
            total += table[state, c]
        for c in range(n_classes):
            table[state, c] = log((table[state, c] + factors.pseudo_count) / total)
