/* Passes over whole rows of the working covariance. It is included once for each
 * precision, which REAL, BITS, ABS and NAMED give. */

static inline BITS NAMED(bits_in)(REAL x)
{
    BITS bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

/* out = weights @ matrix[rows, :size], four rows for each store. */
static void NAMED(combine_rows)(ptrdiff_t size, const REAL *matrix, ptrdiff_t stride,
                                ptrdiff_t n_rows, const int32_t *rows,
                                const double *weights, REAL *out)
{
    memset(out, 0, (size_t)size * sizeof(REAL));
    ptrdiff_t r = 0;
    for (; r + 4 <= n_rows; r += 4) {
        const REAL *a = matrix + rows[r] * stride, *b = matrix + rows[r + 1] * stride;
        const REAL *c = matrix + rows[r + 2] * stride, *d = matrix + rows[r + 3] * stride;
        const REAL wa = (REAL)weights[r], wb = (REAL)weights[r + 1];
        const REAL wc = (REAL)weights[r + 2], wd = (REAL)weights[r + 3];
#pragma omp simd
        for (ptrdiff_t i = 0; i < size; i++)
            out[i] += (wa * a[i] + wb * b[i]) + (wc * c[i] + wd * d[i]);
    }
    for (; r < n_rows; r++) {
        const REAL *a = matrix + rows[r] * stride, wa = (REAL)weights[r];
#pragma omp simd
        for (ptrdiff_t i = 0; i < size; i++)
            out[i] += wa * a[i];
    }
}

/* Lists the i with |value - centre| > radius + slack. They are rare, so a vector test
 * clears a run of entries at a time. */
static ptrdiff_t NAMED(list_breaches)(ptrdiff_t size, const REAL *value,
                                      const REAL *centre, const REAL *radius, REAL slack,
                                      int32_t *out)
{
    const ptrdiff_t run = 64;
    ptrdiff_t found = 0;
    for (ptrdiff_t first = 0; first < size; first += run) {
        ptrdiff_t stop = first + run < size ? first + run : size;
        BITS signs = 0;
        for (ptrdiff_t i = first; i < stop; i++)
            signs |= NAMED(bits_in)(radius[i] + slack - ABS(value[i] - centre[i]));
        if (signs < 0)
            for (ptrdiff_t i = first; i < stop; i++) {
                out[found] = (int32_t)i;
                found += ABS(value[i] - centre[i]) > radius[i] + slack;
            }
    }
    return found;
}

/* gram = matrix[members][:, members], with rows `width` long and zeros to fill them. */
static void NAMED(gather_gram)(ptrdiff_t size, ptrdiff_t width,
                               const REAL *restrict matrix, ptrdiff_t stride,
                               const int32_t *restrict members, double *restrict gram)
{
    for (ptrdiff_t a = 0; a < size; a++) {
        const REAL *row = matrix + members[a] * stride;
        memset(gram + (a + 1) * width - HDLSS_PADDING, 0, HDLSS_PADDING * sizeof(double));
        for (ptrdiff_t c = 0; c <= a; c++)
            gram[a * width + c] = gram[c * width + a] = row[members[c]];
    }
}

/* Moves row `relaxation` times as far as to `exact`, but no further outside
 * centre +- radius than `exact` is. Returns the largest distance to `exact`. */
static double NAMED(relax_row)(ptrdiff_t size, const REAL *restrict exact,
                               const REAL *restrict centre, const REAL *restrict radius,
                               REAL relaxation, REAL *restrict row)
{
    /* Non-negative numbers order as their bits do, and NaN comes above them all. */
    BITS largest = 0;
    for (ptrdiff_t i = 0; i < size; i++) {
        REAL step = exact[i] - row[i], value = exact[i] + (relaxation - 1) * step;
        REAL low = centre[i] - radius[i], high = centre[i] + radius[i];
        low = low < exact[i] ? low : exact[i];
        high = high > exact[i] ? high : exact[i];
        BITS distance = NAMED(bits_in)(ABS(step));
        largest = distance > largest ? distance : largest;
        value = value > low ? value : low;
        row[i] = value < high ? value : high;
    }
    REAL change;
    memcpy(&change, &largest, sizeof change);
    return change;
}

#undef REAL
#undef BITS
#undef ABS
#undef NAMED
