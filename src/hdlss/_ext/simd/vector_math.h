/* Branch-free functions that a compiler can vectorise, unlike libm's. */
#ifndef HDLSS_VECTOR_MATH_H
#define HDLSS_VECTOR_MATH_H

#include <math.h>
#include <stdint.h>
#include <string.h>

#define LN2_HIGH 0x1.62e42fee00000p-1
#define LN2_LOW 0x1.a39ef35793c76p-33
#define LN2 0x1.62e42fefa39efp-1
#define ROOT_HALF_BITS UINT64_C(0x3fe6a09e667f3bcd)

static inline uint64_t bits_of(double x)
{
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

static inline double from_bits(uint64_t bits)
{
    double x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

static inline double at_least(double x, double bound) { return x > bound ? x : bound; }
static inline double at_most(double x, double bound) { return x < bound ? x : bound; }

static inline int32_t count_bits(uint64_t word)
{
#if defined(__POPCNT__) || (defined(__GNUC__) && defined(__aarch64__))
    return __builtin_popcountll(word);
#else
    word -= (word >> 1) & 0x5555555555555555u;
    word = (word & 0x3333333333333333u) + ((word >> 2) & 0x3333333333333333u);
    word = (word + (word >> 4)) & 0x0f0f0f0f0f0f0f0fu;
    return (int32_t)((word * 0x0101010101010101u) >> 56);
#endif
}

/* Where variables are all alike, coordinate descent in a fixed order crawls. */
static inline void shuffle(ptrdiff_t size, int32_t *items, uint32_t *state)
{
    for (ptrdiff_t last = size - 1; last > 0; last--) {
        *state = *state * 1664525u + 1013904223u;
        const ptrdiff_t other = (ptrdiff_t)(((uint64_t)*state * (uint64_t)(last + 1)) >> 32);
        const int32_t item = items[other];
        items[other] = items[last];
        items[last] = item;
    }
}

/* exp(x) for x <= 0: x = k ln 2 + r, then Taylor's series in r. */
static inline double exp_of_negative(double x)
{
    const double rounder = 0x1.8p52; /* adding it leaves round(x) in the low bits */
    x = at_least(x, -700.0);
    double shifted = x * (1.0 / LN2) + rounder;
    double k = shifted - rounder;
    double r = (x - k * LN2_HIGH) - k * LN2_LOW;
    /* Pairs of terms, because one Horner chain would wait on every product. */
    double r2 = r * r, r4 = r2 * r2;
    double low = (1.0 + r) + r2 * (1.0 / 2 + r * (1.0 / 6));
    double middle = (1.0 / 24 + r * (1.0 / 120)) + r2 * (1.0 / 720 + r * (1.0 / 5040));
    double high = (1.0 / 40320 + r * (1.0 / 362880)) +
                  r2 * (1.0 / 3628800 + r * (1.0 / 39916800));
    double series = low + r4 * (middle + r4 * high);
    return series * from_bits((bits_of(shifted) + 1023) << 52);
}

/* x = 2^k m with m near 1, for normal x > 0. */
static inline uint64_t shifted_bits(double x)
{
    return bits_of(x) + (bits_of(1.0) - ROOT_HALF_BITS);
}

static inline double exponent_of(double x)
{
    return from_bits((shifted_bits(x) >> 52) | bits_of(0x1p52)) - (0x1p52 + 1023);
}

static inline double mantissa_of(double x)
{
    return from_bits((shifted_bits(x) & 0x000fffffffffffffu) + ROOT_HALF_BITS);
}

/* log(x) by the series of artanh, given s = (m - 1) / (m + 1) for its mantissa. */
static inline double log_from_ratio(double x, double s)
{
    double z = s * s, z2 = z * z, z4 = z2 * z2;
    double low = (2.0 + z * (2.0 / 3)) + z2 * (2.0 / 5 + z * (2.0 / 7));
    double high = (2.0 / 9 + z * (2.0 / 11)) + z2 * (2.0 / 13 + z * (2.0 / 15));
    return exponent_of(x) * LN2 + s * (low + z4 * (high + z4 * (2.0 / 17)));
}

static inline double log_of_positive(double x)
{
    double m = mantissa_of(x);
    return log_from_ratio(x, (m - 1.0) / (m + 1.0));
}

/* The same in single precision. 0x3f3504f3 is the root of a half. */
static inline float log_of_single(float x)
{
    uint32_t bits;
    float m;
    memcpy(&bits, &x, sizeof bits);
    bits -= 0x3f3504f3;
    const uint32_t mantissa = (bits & 0x007fffff) + 0x3f3504f3;
    memcpy(&m, &mantissa, sizeof m);
    float s = (m - 1.0f) / (m + 1.0f), z = s * s;
    float series = 2.0f + z * (2.0f / 3 + z * (2.0f / 5 + z * (2.0f / 7 + z * (2.0f / 9))));
    return (float)((int32_t)bits >> 23) * (float)LN2 + s * series;
}

#endif
