/* The loop of block posterior-predictive scoring. */
#include "loops.h"
#include "vector_math.h"

/* Adds a multivariate Student t log density to HDLSS_LANES scores. x and scratch are
 * [size][HDLSS_LANES]; factor is the scale's lower Cholesky factor, [size][size]. */
static void add_student_term(ptrdiff_t size, const double *restrict x,
                             const double *restrict centre, const double *restrict factor,
                             double dof, double log_normaliser, double *restrict scratch,
                             double *restrict scores)
{
    double distance[HDLSS_LANES] = {0.0};
    for (ptrdiff_t a = 0; a < size; a++, x += HDLSS_LANES, factor += size) {
        /* Forward substitution. Plain fixed-length loops keep the row in registers. */
        const double reciprocal = 1.0 / factor[a];
        double row[HDLSS_LANES];
        for (int l = 0; l < HDLSS_LANES; l++)
            row[l] = x[l] - centre[a];
        for (ptrdiff_t b = 0; b < a; b++)
            for (int l = 0; l < HDLSS_LANES; l++)
                row[l] -= factor[b] * scratch[b * HDLSS_LANES + l];
        for (int l = 0; l < HDLSS_LANES; l++) {
            double whitened = row[l] * reciprocal;
            scratch[a * HDLSS_LANES + l] = whitened;
            distance[l] += whitened * whitened;
        }
    }
    const double exponent = 0.5 * (dof + (double)size), per_dof = 1.0 / dof;
#pragma omp simd
    for (int l = 0; l < HDLSS_LANES; l++) {
        /* The bit-level logarithm gives a number for NaN; adding 0 * ratio restores it. */
        double ratio = 1.0 + distance[l] * per_dof;
        scores[l] += log_normaliser - exponent * log_of_positive(ratio) + 0.0 * ratio;
    }
}
