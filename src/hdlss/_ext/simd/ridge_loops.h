/* Systems too small for LAPACK, which would spend its time packing them. */
#include <math.h>

/* Solves A x = b for each row b of vectors, by Cholesky's A = U'U. Only triu(A) is read,
 * and A is overwritten. Returns 0 if A is not positive definite. */
static int solve_small(ptrdiff_t size, double *A, ptrdiff_t n_vectors, double *vectors)
{
    for (ptrdiff_t i = 0; i < size; i++) {
        double *restrict row = A + i * size;
        ptrdiff_t k = 0;
        for (; k + 4 <= i; k += 4) { /* Four rows at once save loads and stores. */
            const double *restrict u = A + k * size;
            const double a = u[i], b = u[size + i], c = u[2 * size + i], d = u[3 * size + i];
#pragma omp simd
            for (ptrdiff_t j = i; j < size; j++)
                row[j] = row[j] - a * u[j] - b * u[size + j] - c * u[2 * size + j] -
                         d * u[3 * size + j];
        }
        for (; k < i; k++) {
            const double *restrict u = A + k * size;
            for (ptrdiff_t j = i; j < size; j++)
                row[j] -= u[i] * u[j];
        }
        if (!(row[i] > 0.0))
            return 0;
        const double gain = 1.0 / sqrt(row[i]);
        for (ptrdiff_t j = i + 1; j < size; j++)
            row[j] *= gain;
        row[i] = gain; /* The diagonal holds its reciprocal. */
    }
    for (double *x = vectors; x < vectors + n_vectors * size; x += size) {
        for (ptrdiff_t i = 0; i < size; i++) {
            const double known = x[i] *= A[i * size + i];
#pragma omp simd
            for (ptrdiff_t j = i + 1; j < size; j++)
                x[j] -= known * A[i * size + j];
        }
        for (ptrdiff_t i = size - 1; i >= 0; i--) {
            double sum = 0.0;
#pragma omp simd reduction(+ : sum)
            for (ptrdiff_t j = i + 1; j < size; j++)
                sum += A[i * size + j] * x[j];
            x[i] = (x[i] - sum) * A[i * size + i];
        }
    }
    return 1;
}
