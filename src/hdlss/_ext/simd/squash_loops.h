/* The passes that prepare a table: logs, quartiles, arcsinh scaling and standardising. */
#include <float.h>

#include "vector_math.h"

/* out = log(offset + max(x, 0) * factor), or NaN where x is NaN or that sum is zero. */
static void log_row(ptrdiff_t size, const double *restrict x, double factor, double offset,
                    double *restrict out)
{
    for (ptrdiff_t j = 0; j < size; j++) {
        double sum = offset + (x[j] < 0.0 ? 0.0 : x[j]) * factor;
        double value = log_of_positive(at_least(sum, DBL_MIN));
        out[j] = sum > 0.0 ? value : NAN;
    }
}

static inline void order_lanes(double *restrict lower, double *restrict upper)
{
#pragma omp simd
    for (int lane = 0; lane < HDLSS_SORTED; lane++) {
        double a = lower[lane], b = upper[lane];
        lower[lane] = a < b ? a : b;
        upper[lane] = a > b ? a : b;
    }
}

/* Sorts each column of tile[n_rows][HDLSS_SORTED] by Batcher's merge exchange (Knuth
 * 1998, algorithm 5.2.2M). Which rows it compares does not depend on their values, so
 * one instruction serves several columns. */
static void sort_lanes(ptrdiff_t n_rows, double *tile)
{
    ptrdiff_t top = 1;
    while (2 * top < n_rows)
        top *= 2;
    for (ptrdiff_t run = top; run > 0; run /= 2) {
        ptrdiff_t first = 0, distance = run;
        for (ptrdiff_t span = top; span >= run; span /= 2) {
            const ptrdiff_t end = n_rows - distance;
            /* The rows i with (i & run) == first. */
            for (ptrdiff_t i = first; i < end; i = (i + 1) + (((i + 1) & run) ^ first))
                order_lanes(tile + i * HDLSS_SORTED, tile + (i + distance) * HDLSS_SORTED);
            first = run;
            distance = span - run;
        }
    }
}

/* The least value, the quartiles and the greatest of the first `width` columns of X, as
 * out[5][HDLSS_SORTED]. They are R's type 7, leave NaN out, and are 0 without a value. */
static void find_quartiles(ptrdiff_t n_rows, ptrdiff_t width, const double *X,
                           ptrdiff_t stride, double *restrict tile, double *restrict out)
{
    double counts[HDLSS_SORTED] = {0}, padded[HDLSS_SORTED] = {0};
    for (ptrdiff_t i = 0; i < n_rows; i++) {
        const double *x = X + i * stride;
        if (width < HDLSS_SORTED)
            x = memcpy(padded, x, width * sizeof *x);
#pragma omp simd
        for (int lane = 0; lane < HDLSS_SORTED; lane++) {
            counts[lane] += x[lane] == x[lane] ? 1.0 : 0.0;
            tile[i * HDLSS_SORTED + lane] = x[lane] < INFINITY ? x[lane] : INFINITY;
        }
    }
    sort_lanes(n_rows, tile);
    for (int quarter = 0; quarter < 5; quarter++)
        for (int lane = 0; lane < width; lane++) {
            double value = 0.0;
            if (counts[lane] > 0.0) {
                const ptrdiff_t quarters = quarter * ((ptrdiff_t)counts[lane] - 1);
                const double *below = tile + (quarters >> 2) * HDLSS_SORTED + lane;
                value = *below;
                if (quarters & 3)
                    value += 0.25 * (double)(quarters & 3) * (below[HDLSS_SORTED] - value);
            }
            out[quarter * HDLSS_SORTED + lane] = value;
        }
}

/* Adds 1 and abs(x - centre), except where x is NaN. */
static void add_distances(ptrdiff_t size, const double *restrict x,
                          const double *restrict centre, double *restrict counts,
                          double *restrict sums)
{
    for (ptrdiff_t j = 0; j < size; j++) {
        double distance = fabs(x[j] - centre[j]);
        counts[j] += x[j] == x[j] ? 1.0 : 0.0;
        sums[j] += x[j] == x[j] ? distance : 0.0;
    }
}

/* out = clip((x - median) / spread, -farthest, farthest); NaN stays NaN. */
static void centre_row(ptrdiff_t size, const double *restrict x,
                       const double *restrict median, const double *restrict spread,
                       double farthest, double *restrict out)
{
    for (ptrdiff_t j = 0; j < size; j++) {
        double z = (x[j] - median[j]) / spread[j];
        out[j] = z == z ? at_least(at_most(z, farthest), -farthest) : z;
    }
}

/* The arcsinh of what centre_row gives. */
static void squash_row(ptrdiff_t size, const double *restrict x,
                       const double *restrict median, const double *restrict spread,
                       double farthest, double *restrict out)
{
    for (ptrdiff_t j = 0; j < size; j++) {
        double z = (x[j] - median[j]) / spread[j];
        double reach = at_most(fabs(z), farthest);
        double value = copysign(log_of_positive(reach + sqrt(reach * reach + 1.0)), z);
        out[j] = z == z ? value : z;
    }
}

/* out = arcsinh((x - median) * gain) to single precision, whose square it must fit. */
static void squash_row_single(ptrdiff_t size, const double *restrict x,
                              const double *restrict median, const double *restrict gain,
                              double *restrict out)
{
    for (ptrdiff_t j = 0; j < size; j++) {
        float z = (float)((x[j] - median[j]) * gain[j]);
        float value = log_of_single(fabsf(z) + sqrtf(z * z + 1.0f));
        out[j] = z == z ? copysignf(value, z) : z;
    }
}

/* out = (x - mean) * gain */
static void standardise_row(ptrdiff_t size, const double *restrict x,
                            const double *restrict mean, const double *restrict gain,
                            double *restrict out)
{
    for (ptrdiff_t j = 0; j < size; j++)
        out[j] = (x[j] - mean[j]) * gain[j];
}

static void standardise_row_single(ptrdiff_t size, const double *restrict x,
                                   const double *restrict mean, const double *restrict gain,
                                   float *restrict out)
{
    for (ptrdiff_t j = 0; j < size; j++)
        out[j] = (float)((x[j] - mean[j]) * gain[j]);
}
