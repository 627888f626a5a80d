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

#define REAL double
#define BITS int64_t
#define ABS fabs
#define NAMED(name) name
#include "glasso_row_loops.h"

#define REAL float
#define BITS int32_t
#define ABS fabsf
#define NAMED(name) name##_single
#include "glasso_row_loops.h"
