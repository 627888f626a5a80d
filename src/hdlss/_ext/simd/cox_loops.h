/* One Newton step's sums for Cox models of one feature each. */
#include "vector_math.h"

/* The score, information and log partial likelihood at each lane's slope, as
 * out[3][HDLSS_COX]. x is [n_rows][HDLSS_COX], by stratum and then from the last time to
 * the first. A row's code is 1 for an event, 2 if it ends its time, and 4 if it starts
 * its stratum. Ties follow Efron (1977). */
static void cox_sums(ptrdiff_t n_rows, const double *restrict x,
                     const double *restrict offsets, const uint8_t *restrict codes,
                     const double *restrict slopes, int with_likelihood,
                     double *restrict out)
{
    enum { W = HDLSS_COX };
    double largest[W], at_risk[3][W] = {{0}}, tied[3][W] = {{0}}, sums[3][W] = {{0}};
    double n_tied = 0.0;
    for (int j = 0; j < W; j++)
        largest[j] = -INFINITY;
    for (ptrdiff_t i = 0; i < n_rows; i++)
#pragma omp simd
        for (int j = 0; j < W; j++)
            largest[j] = at_least(largest[j], slopes[j] * x[i * W + j] + offsets[i]);
    for (ptrdiff_t i = 0; i < n_rows; i++, x += W) {
        const double is_event = codes[i] & 1;
        if (codes[i] & 4)
            memset(at_risk, 0, sizeof at_risk);
        n_tied += is_event;
#pragma omp simd
        for (int j = 0; j < W; j++) {
            const double log_ratio = slopes[j] * x[j] + offsets[i] - largest[j];
            const double ratio = exp_of_negative(log_ratio), first = ratio * x[j];
            at_risk[0][j] += ratio;
            at_risk[1][j] += first;
            at_risk[2][j] += first * x[j];
            tied[0][j] += is_event * ratio;
            tied[1][j] += is_event * first;
            tied[2][j] += is_event * first * x[j];
            sums[0][j] += is_event * x[j];
            sums[2][j] += is_event * log_ratio;
        }
        if (!(codes[i] & 2) || n_tied == 0.0)
            continue;
        for (double gone = 0.0; gone < n_tied; gone++) {
            const double share = gone / n_tied;
#pragma omp simd
            for (int j = 0; j < W; j++) {
                const double inverse = 1.0 / (at_risk[0][j] - share * tied[0][j]);
                const double mean = (at_risk[1][j] - share * tied[1][j]) * inverse;
                sums[0][j] -= mean;
                sums[1][j] += (at_risk[2][j] - share * tied[2][j]) * inverse - mean * mean;
            }
            for (int j = 0; with_likelihood && j < W; j++)
                sums[2][j] -= log_of_positive(at_risk[0][j] - share * tied[0][j]);
        }
        memset(tied, 0, sizeof tied);
        n_tied = 0.0;
    }
    memcpy(out, sums, sizeof sums);
}
