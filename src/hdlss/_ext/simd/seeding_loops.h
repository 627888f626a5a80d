/* Squared correlations as bytes, from which CorEx's factors are seeded. */
#include <stdlib.h>

#include "loops.h"

static void squares_as_bytes(ptrdiff_t size, const float *restrict x, float scale,
                             uint8_t *restrict out)
{
    for (ptrdiff_t j = 0; j < size; j++) {
        float square = x[j] * x[j] * scale;
        out[j] = (uint8_t)(int32_t)(square < 255.0f ? square : 255.0f);
    }
}

/* The sum of max(x - level, 0), for at most 2^23 entries. */
static int32_t sum_above(ptrdiff_t size, const uint8_t *restrict x,
                         const uint8_t *restrict level)
{
    int32_t total = 0;
    for (ptrdiff_t j = 0; j < size; j++) {
        /* As an absolute difference of bytes, this is one instruction. */
        uint8_t larger = x[j] > level[j] ? x[j] : level[j];
        total += abs((int)larger - (int)level[j]);
    }
    return total;
}
