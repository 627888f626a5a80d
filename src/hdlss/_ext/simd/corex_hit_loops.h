/* Loops of CorEx's hit rule. Bit sets are stored word by word: [word][factor].
 * A sample is a hit where the input alone favours the factor's likeliest state; of
 * states that tie, the input favours the last. */
#include "loops.h"
#include "vector_math.h"

/* Two states, a run of eligible factors at a time. x is padded to a multiple of
 * HDLSS_HIT_GROUP, and densities is [state][power][m]. */
static void mark_binary_hits(ptrdiff_t m, ptrdiff_t n_eligible,
                             const int32_t *restrict eligible, ptrdiff_t n_samples,
                             const double *restrict x, const double *restrict densities,
                             const uint64_t *restrict in_state_one, uint64_t *restrict hits)
{
    enum { RUN = 16 };
    const ptrdiff_t n_words = (n_samples + 63) / 64;
    for (ptrdiff_t start = 0; start < n_eligible; start += RUN) {
        const ptrdiff_t size = n_eligible - start < RUN ? n_eligible - start : RUN;
        const int32_t *run = eligible + start;
        double square[RUN] = {0.0}, linear[RUN] = {0.0}, constant[RUN] = {0.0};
        for (ptrdiff_t a = 0; a < size; a++) {
            const double *zero = densities + run[a], *one = zero + 3 * m;
            square[a] = one[0] - zero[0];
            linear[a] = one[m] - zero[m];
            constant[a] = one[2 * m] - zero[2 * m];
        }
        for (ptrdiff_t w = 0; w < n_words; w++) {
            /* The quadratic's sign bit means "favours state 0". The last group goes
             * first, so that shifting leaves sample l at bit l % 64. */
            const ptrdiff_t last = w + 1 < n_words ? 64 * w + 63 : n_samples - 1;
            uint64_t words[RUN] = {0};
            for (ptrdiff_t first = last / HDLSS_HIT_GROUP * HDLSS_HIT_GROUP; first >= 64 * w;
                 first -= HDLSS_HIT_GROUP)
#pragma omp simd
                for (int a = 0; a < RUN; a++) {
                    uint64_t signs = 0;
                    for (int l = 0; l < HDLSS_HIT_GROUP; l++) {
                        double at = x[first + l];
                        double d = (square[a] * at + linear[a]) * at + constant[a];
                        signs = (signs >> 1) | (bits_of(d) & bits_of(-0.0));
                    }
                    words[a] = words[a] << HDLSS_HIT_GROUP | signs >> (64 - HDLSS_HIT_GROUP);
                }
            for (ptrdiff_t a = 0; a < size; a++)
                hits[w * n_eligible + start + a] = words[a] ^ in_state_one[w * m + run[a]];
        }
    }
}

/* Any number of states, one factor. quadratics is [power][state - 1], and the words
 * written are `stride` apart. */
static void mark_state_hits(ptrdiff_t n_states, ptrdiff_t n_samples, const double *x,
                            const double *quadratics, const double *states,
                            ptrdiff_t stride, uint64_t *hits)
{
    const ptrdiff_t others = n_states - 1;
    for (ptrdiff_t first = 0; first < n_samples; first += 64, hits += stride) {
        const ptrdiff_t size = n_samples - first < 64 ? n_samples - first : 64;
        double best[64] = {0.0}, favoured[64] = {0.0};
        uint64_t word = 0;
        for (ptrdiff_t s = 0; s < others; s++) {
            const double square = quadratics[s], linear = quadratics[others + s];
            const double constant = quadratics[2 * others + s], state = (double)(s + 1);
#pragma omp simd
            for (ptrdiff_t l = 0; l < size; l++) {
                double d = (square * x[first + l] + linear) * x[first + l] + constant;
                favoured[l] = d >= best[l] ? state : favoured[l];
                best[l] = at_least(d, best[l]);
            }
        }
        for (ptrdiff_t l = 0; l < size; l++)
            word |= (uint64_t)(favoured[l] == states[first + l]) << l;
        *hits = word;
    }
}

/* Clears the hits at unobserved samples, and counts the rest. */
static void count_hits(ptrdiff_t n_factors, ptrdiff_t n_words, const uint64_t *observed,
                       uint64_t *hits, int32_t *counts_out)
{
    memset(counts_out, 0, (size_t)n_factors * sizeof(int32_t));
    for (ptrdiff_t w = 0; w < n_words; w++, hits += n_factors) {
        const uint64_t mask = observed[w];
        for (ptrdiff_t j = 0; j < n_factors; j++) {
            hits[j] &= mask;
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
