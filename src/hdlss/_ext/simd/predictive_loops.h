/* Loops of block posterior-predictive scoring. */
#include "loops.h"
#include "vector_math.h"

/* tile[:, :n_rows] = rows[:, columns].T, a cache-sized run of columns at a time. */
static void spread_rows(ptrdiff_t n_rows, ptrdiff_t stride, const double *restrict rows,
                        ptrdiff_t n_columns, const int32_t *restrict columns,
                        double *restrict tile)
{
    const ptrdiff_t run = 1024, line = 8;
    for (ptrdiff_t first = 0; first < n_columns; first += run) {
        ptrdiff_t stop = first + run < n_columns ? first + run : n_columns, l = 0;
        for (; l + line <= n_rows; l += line)
            for (ptrdiff_t c = first; c < stop; c++)
                for (ptrdiff_t k = 0; k < line; k++)
                    tile[c * HDLSS_LANES + l + k] = rows[(l + k) * stride + columns[c]];
        for (; l < n_rows; l++)
            for (ptrdiff_t c = first; c < stop; c++)
                tile[c * HDLSS_LANES + l] = rows[l * stride + columns[c]];
    }
}

/* out = tile[columns[:size]]. The next n_ahead columns start toward the cache. */
static void take_lanes(ptrdiff_t size, ptrdiff_t n_ahead, const int32_t *restrict columns,
                       const double *restrict tile, double *restrict out)
{
    for (ptrdiff_t a = 0; a < size; a++) {
        const double *lanes = tile + (ptrdiff_t)columns[a] * HDLSS_LANES;
#pragma omp simd
        for (int l = 0; l < HDLSS_LANES; l++)
            out[a * HDLSS_LANES + l] = lanes[l];
    }
#ifdef __GNUC__
    for (ptrdiff_t a = size; a < size + n_ahead; a++)
        for (int l = 0; l < HDLSS_LANES; l += 8)
            __builtin_prefetch(tile + (ptrdiff_t)columns[a] * HDLSS_LANES + l);
#endif
}

/* Adds weight times a multivariate Student t log density to HDLSS_LANES scores, but for
 * the lanes with a NaN, whose bits it returns. x and scratch are [size][HDLSS_LANES];
 * factor is the scale's lower Cholesky factor, [size][size]. */
static uint64_t add_student_term(ptrdiff_t size, const double *restrict x,
                                 const double *restrict centre,
                                 const double *restrict factor, double dof,
                                 double log_normaliser, double weight,
                                 double *restrict scratch, double *restrict scores)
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
    uint64_t gaps = 0;
#pragma omp simd reduction(| : gaps)
    for (int64_t l = 0; l < HDLSS_LANES; l++) {
        double ratio = 1.0 + distance[l] * per_dof;
        double term = log_normaliser - exponent * log_of_positive(ratio);
        scores[l] += ratio == ratio ? weight * term : 0.0;
        gaps |= (uint64_t)(ratio != ratio) << l;
    }
    return gaps;
}
