/* Loops of the CorEx iteration. Bit sets are stored word by word: [word][factor]. */
#include "loops.h"
#include "vector_math.h"

/* Both states' Gaussians, each shrunk toward N(0, 1) by the pseudo-count. */
static void fit_quadratics(ptrdiff_t n_factors, const hdlss_moments *moments,
                           double pseudo_count, double variance_floor,
                           const hdlss_quadratics *out)
{
    const hdlss_moments all = *moments;
    const hdlss_quadratics result = *out;
#pragma omp simd
    for (ptrdiff_t j = 0; j < n_factors; j++) {
        double count1 = all.counts_on[j] + pseudo_count;
        double count0 = all.count - all.counts_on[j] + pseudo_count;
        /* One division gives both reciprocals. */
        double per_both = 1.0 / (count0 * count1);
        double per0 = count1 * per_both, per1 = count0 * per_both;
        double mean1 = all.sums_on[j] * per1;
        double mean0 = (all.sum - all.sums_on[j]) * per0;
        double power1 = (all.squares_on[j] + pseudo_count) * per1;
        double power0 = (all.squares - all.squares_on[j] + pseudo_count) * per0;
        double variance1 = at_least(power1 - mean1 * mean1, variance_floor);
        double variance0 = at_least(power0 - mean0 * mean0, variance_floor);
        double inverse = 1.0 / (variance0 * variance1);
        double precision0 = variance1 * inverse, precision1 = variance0 * inverse;
        double slope0 = mean0 * precision0, slope1 = mean1 * precision1;
        result.square[j] = 0.5 * (precision0 - precision1);
        result.linear[j] = slope1 - slope0;
        result.constant[j] = 0.5 * (mean0 * slope0 - mean1 * slope1 +
                                    log_of_positive(variance0 * precision1));
    }
}

/* Sets a sample's bit where x alone favours state 0, that is, where the quadratic is
 * negative. x is padded to a multiple of HDLSS_HIT_GROUP. */
static void mark_hits(ptrdiff_t n_factors, ptrdiff_t n_samples, const double *x,
                      const hdlss_quadratics *quadratics, uint64_t *states_out)
{
    const hdlss_quadratics q = *quadratics;
    memset(states_out, 0, (size_t)((n_samples + 63) / 64 * n_factors) * sizeof(uint64_t));
    /* Last sample first, so that shifting leaves sample l at bit l % 64. */
    for (ptrdiff_t first = (n_samples - 1) / HDLSS_HIT_GROUP * HDLSS_HIT_GROUP; first >= 0;
         first -= HDLSS_HIT_GROUP) {
        uint64_t *words = states_out + first / 64 * n_factors;
        double group[HDLSS_HIT_GROUP];
        memcpy(group, x + first, sizeof group);
#pragma omp simd
        for (ptrdiff_t j = 0; j < n_factors; j++) {
            uint64_t word = words[j];
            for (int l = HDLSS_HIT_GROUP - 1; l >= 0; l--) {
                double value =
                    (q.square[j] * group[l] + q.linear[j]) * group[l] + q.constant[j];
                word = (word + word) | (bits_of(value) >> 63);
            }
            words[j] = word;
        }
    }
}

/* Turns "favours state 0" bits into hits, given each factor's "is in state 1" bits. */
static void count_hits(ptrdiff_t n_factors, ptrdiff_t n_words, const uint64_t *states,
                       const uint64_t *observed, uint64_t *hits, int32_t *counts_out)
{
    memset(counts_out, 0, (size_t)n_factors * sizeof(int32_t));
    for (ptrdiff_t w = 0; w < n_words; w++, hits += n_factors, states += n_factors) {
        const uint64_t mask = observed[w];
        for (ptrdiff_t j = 0; j < n_factors; j++) {
            hits[j] = (hits[j] ^ states[j]) & mask;
            counts_out[j] += count_bits(hits[j]);
        }
    }
}

/* Removes one factor's hits from the unclaimed samples and counts them. */
static int32_t claim_hits(ptrdiff_t n_words, ptrdiff_t stride, const uint64_t *hits,
                          uint64_t *unclaimed)
{
    int32_t claimed = 0;
    for (ptrdiff_t w = 0; w < n_words; w++) {
        claimed += count_bits(hits[w * stride] & unclaimed[w]);
        unclaimed[w] &= ~hits[w * stride];
    }
    return claimed;
}

/* evidence += alpha * d, with d the quadratic at x. Returns the sum of
 * log(1 + exp(d + prior_logit)). Samples where x is NaN are left out of both. */
static double add_evidence(ptrdiff_t n_samples, const double *x, const double *quadratic,
                           double alpha, double prior_logit, double *evidence)
{
    /* Each term of the product is at most 2, so this many need only one logarithm. */
    const ptrdiff_t batch = 1000;
    const double square = quadratic[0], linear = quadratic[1], constant = quadratic[2];
    double total = 0.0;
    for (ptrdiff_t first = 0; first < n_samples; first += batch) {
        ptrdiff_t stop = first + batch < n_samples ? first + batch : n_samples;
        double product = 1.0, positive = 0.0;
#pragma omp simd reduction(* : product) reduction(+ : positive)
        for (ptrdiff_t l = first; l < stop; l++) {
            double d = (square * x[l] + linear) * x[l] + constant;
            double logit = d == d ? d + prior_logit : -700.0;
            evidence[l] += d == d ? alpha * d : 0.0;
            positive += at_least(logit, 0.0);
            product *= 1.0 + exp_of_negative(-fabs(logit));
        }
        total += positive + log(product);
    }
    return total;
}
