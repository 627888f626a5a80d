/* Passes over one row of a table, for moments, the squash and screening. */
#include "vector_math.h"

/* Adds 1, d and d^2 for d = x - centre, except where x is NaN. */
static void add_known(ptrdiff_t size, const double *restrict x,
                      const double *restrict centre, double *restrict counts,
                      double *restrict sums, double *restrict squares)
{
    for (ptrdiff_t j = 0; j < size; j++) {
        double moved = x[j] - centre[j];
        double d = x[j] == x[j] ? moved : 0.0;
        counts[j] += x[j] == x[j] ? 1.0 : 0.0;
        sums[j] += d;
        squares[j] += d * d;
    }
}

/* out = arcsinh(clip((x - median) / spread, -farthest, farthest)); NaN stays NaN. */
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

/* Whether any abs(x) reaches the lesser of its own bar and a shared one. */
static int reaches_bar(ptrdiff_t size, const float *restrict x, const float *restrict bars,
                       float shared)
{
    int reached = 0;
    for (ptrdiff_t j = 0; j < size; j++)
        reached |= fabsf(x[j]) >= (bars[j] < shared ? bars[j] : shared);
    return reached;
}
