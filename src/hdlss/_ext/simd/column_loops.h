/* Passes over one row of a table, for moments and screening. */
#include "vector_math.h"

/* Adds 1, d and d^2 for d = factor * x - centre, except where x is NaN. */
static void add_known(ptrdiff_t size, const double *restrict x, double factor,
                      const double *restrict centre, double *restrict counts,
                      double *restrict sums, double *restrict squares)
{
    for (ptrdiff_t j = 0; j < size; j++) {
        double moved = factor * x[j] - centre[j];
        double d = x[j] == x[j] ? moved : 0.0;
        counts[j] += x[j] == x[j] ? 1.0 : 0.0;
        sums[j] += d;
        squares[j] += d * d;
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
