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

/* The same for a width that is a multiple of HDLSS_PADDING, which needs no remainder. */
static inline void add_padded(ptrdiff_t width, double weight, const double *restrict x,
                              double *restrict out)
{
    for (ptrdiff_t first = 0; first < width; first += HDLSS_PADDING)
#pragma omp simd
        for (int i = 0; i < HDLSS_PADDING; i++)
            out[first + i] += weight * x[first + i];
}

/* out = weights @ matrix[rows, :size], four rows for each store. */
static void combine_rows(ptrdiff_t size, const double *matrix, ptrdiff_t stride,
                         ptrdiff_t n_rows, const int32_t *rows, const double *weights,
                         double *out)
{
    ptrdiff_t r = 0;
    memset(out, 0, (size_t)size * sizeof(double));
    for (; r + 4 <= n_rows; r += 4) {
        const double *a = matrix + rows[r] * stride, *b = matrix + rows[r + 1] * stride;
        const double *c = matrix + rows[r + 2] * stride, *d = matrix + rows[r + 3] * stride;
        const double wa = weights[r], wb = weights[r + 1];
        const double wc = weights[r + 2], wd = weights[r + 3];
#pragma omp simd
        for (ptrdiff_t i = 0; i < size; i++)
            out[i] += (wa * a[i] + wb * b[i]) + (wc * c[i] + wd * d[i]);
    }
    for (; r < n_rows; r++)
        add_scaled(size, weights[r], matrix + rows[r] * stride, out);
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
            for (ptrdiff_t i = first; i < stop; i++) {
                out[found] = (int32_t)i;
                found += fabs(value[i] - centre[i]) > radius[i] + slack;
            }
    }
    return found;
}

/* gram = matrix[members][:, members], with rows `width` long and zeros to fill them. */
static void gather_gram(ptrdiff_t size, ptrdiff_t width, const double *restrict matrix,
                        ptrdiff_t stride, const int32_t *restrict members,
                        double *restrict gram)
{
    for (ptrdiff_t a = 0; a < size; a++) {
        const double *row = matrix + members[a] * stride;
        memset(gram + (a + 1) * width - HDLSS_PADDING, 0, HDLSS_PADDING * sizeof(double));
        for (ptrdiff_t c = 0; c <= a; c++)
            gram[a * width + c] = gram[c * width + a] = row[members[c]];
    }
}

/* Coordinate descent on b' gram b / 2 - b' target + penalty' |b|, for a gram with a unit
 * diagonal. Returns 1 once a pass moves b by at most `tolerance`, which bounds every
 * breach that remains. gradient is `width` long. */
static int descend(ptrdiff_t size, ptrdiff_t width, const double *restrict gram,
                   const double *restrict target, const double *restrict penalty,
                   double tolerance, int max_passes, double *restrict b,
                   double *restrict gradient)
{
    memset(gradient, 0, (size_t)width * sizeof(double));
    for (ptrdiff_t a = 0; a < size; a++)
        gradient[a] = -target[a];
    for (ptrdiff_t a = 0; a < size; a++)
        add_padded(width, b[a], gram + a * width, gradient);
    for (int pass = 0; pass < max_passes; pass++) {
        double moved = 0.0, next = gradient[0];
        for (ptrdiff_t a = 0; a < size; a++) {
            double pull = b[a] - next;
            double step = copysign(at_least(fabs(pull) - penalty[a], 0.0), pull) - b[a];
            /* Kept in a register, so that the next step need not wait for the stores. */
            const ptrdiff_t after = a + 1 < size ? a + 1 : a;
            next = gradient[after] + step * gram[a * width + after];
            if (step != 0.0) {
                b[a] += step;
                add_padded(width, step, gram + a * width, gradient);
                moved += fabs(step);
            }
        }
        if (!(moved > tolerance))
            return 1;
    }
    return 0;
}

/* Moves row `relaxation` times as far as to `exact`, but no further outside
 * centre +- radius than `exact` is. Returns the largest distance to `exact`. */
static double relax_row(ptrdiff_t size, const double *restrict exact,
                        const double *restrict centre, const double *restrict radius,
                        double relaxation, double *restrict row)
{
    /* Non-negative doubles order as their bits do, and NaN comes above them all. */
    int64_t largest = 0;
    for (ptrdiff_t i = 0; i < size; i++) {
        double step = exact[i] - row[i], value = exact[i] + (relaxation - 1.0) * step;
        double low = at_most(centre[i] - radius[i], exact[i]);
        double high = at_least(centre[i] + radius[i], exact[i]);
        int64_t distance = (int64_t)bits_of(fabs(step));
        largest = distance > largest ? distance : largest;
        row[i] = at_most(at_least(value, low), high);
    }
    return from_bits((uint64_t)largest);
}
