/* Loops of the graphical lasso's column update. */
#include "loops.h"
#include "vector_math.h"

/* out += weight * x */
static void add_scaled(ptrdiff_t size, double weight, const double *x, double *out)
{
#pragma omp simd
    for (ptrdiff_t i = 0; i < size; i++)
        out[i] += weight * x[i];
}

/* out = weights @ matrix[rows], for a square matrix; four rows for each store. */
static void combine_rows(ptrdiff_t size, const double *matrix, ptrdiff_t n_rows,
                         const int32_t *rows, const double *weights, double *out)
{
    ptrdiff_t r = 0;
    memset(out, 0, (size_t)size * sizeof(double));
    for (; r + 4 <= n_rows; r += 4) {
        const double *a = matrix + rows[r] * size, *b = matrix + rows[r + 1] * size;
        const double *c = matrix + rows[r + 2] * size, *d = matrix + rows[r + 3] * size;
        const double wa = weights[r], wb = weights[r + 1];
        const double wc = weights[r + 2], wd = weights[r + 3];
#pragma omp simd
        for (ptrdiff_t i = 0; i < size; i++)
            out[i] += (wa * a[i] + wb * b[i]) + (wc * c[i] + wd * d[i]);
    }
    for (; r < n_rows; r++)
        add_scaled(size, weights[r], matrix + rows[r] * size, out);
}

/* Lists the i with |value - centre| > radius + slack. They are rare, so a vector test
 * clears a run of entries at a time. */
static ptrdiff_t list_breaches(ptrdiff_t size, const double *value, const double *centre,
                               const double *radius, double slack, int32_t *out)
{
    const ptrdiff_t run = 64;
    ptrdiff_t found = 0;
    for (ptrdiff_t first = 0; first < size; first += run) {
        ptrdiff_t stop = first + run < size ? first + run : size;
        uint64_t signs = 0;
        for (ptrdiff_t i = first; i < stop; i++)
            signs |= bits_of(radius[i] + slack - fabs(value[i] - centre[i]));
        if (signs >> 63)
            for (ptrdiff_t i = first; i < stop; i++)
                if (fabs(value[i] - centre[i]) > radius[i] + slack)
                    out[found++] = (int32_t)i;
    }
    return found;
}
