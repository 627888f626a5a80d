/* Asks the CPU itself: __builtin_cpu_supports needs a library that Windows lacks. */
#include "loops.h"

extern const hdlss_loops hdlss_loops_baseline;
extern const hdlss_loops hdlss_loops_avx2;
extern const hdlss_loops hdlss_loops_avx512;

#ifdef HDLSS_HAVE_AVX2

#if defined(_MSC_VER) && !defined(__clang__)
#include <immintrin.h>
#include <intrin.h>

static void ask_cpu(uint32_t leaf, uint32_t out[4]) { __cpuidex((int *)out, (int)leaf, 0); }
static uint32_t saved_registers(void) { return (uint32_t)_xgetbv(0); }
#else
static void ask_cpu(uint32_t leaf, uint32_t out[4])
{
    __asm__("cpuid"
            : "=a"(out[0]), "=b"(out[1]), "=c"(out[2]), "=d"(out[3])
            : "a"(leaf), "c"(0));
}

static uint32_t saved_registers(void)
{
    uint32_t low, high;
    /* Volatile, so that it stays behind the check that the CPU has it. */
    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return low;
}
#endif

#define BIT(place) (UINT32_C(1) << (place))
#define HAS_ALL(word, bits) (((word) & (bits)) == (bits))

/* Leaf 1, ECX: FMA, MOVBE, POPCNT, OSXSAVE and AVX. Leaf 7, EBX: BMI1, AVX2 and BMI2.
 * Windows compilers use them all under /arch:AVX2. */
#define AVX2_BASICS (BIT(12) | BIT(22) | BIT(23) | BIT(27) | BIT(28))
#define AVX2_EXTENSIONS (BIT(3) | BIT(5) | BIT(8))
/* Leaf 7, EBX: F, DQ, CD, BW and VL. */
#define AVX512_EXTENSIONS (BIT(16) | BIT(17) | BIT(28) | BIT(30) | BIT(31))
/* The registers that the operating system must keep across a switch of threads. */
#define AVX2_REGISTERS (BIT(1) | BIT(2))
#define AVX512_REGISTERS (BIT(5) | BIT(6) | BIT(7))

enum { BASELINE, AVX2, AVX512 };

static int widest_path(void)
{
    uint32_t highest[4], basics[4], extensions[4];
    ask_cpu(0, highest);
    ask_cpu(1, basics);
    if (highest[0] < 7 || !HAS_ALL(basics[2], AVX2_BASICS))
        return BASELINE;
    ask_cpu(7, extensions);
    const uint32_t registers = saved_registers();
    if (!HAS_ALL(extensions[1], AVX2_EXTENSIONS) || !HAS_ALL(registers, AVX2_REGISTERS))
        return BASELINE;
    if (!HAS_ALL(extensions[1], AVX512_EXTENSIONS) || !HAS_ALL(registers, AVX512_REGISTERS))
        return AVX2;
    return AVX512;
}
#endif

const hdlss_loops *hdlss_usable_loops(int rank)
{
#ifdef HDLSS_HAVE_AVX512
    if (widest_path() >= AVX512 && rank-- == 0)
        return &hdlss_loops_avx512;
#endif
#ifdef HDLSS_HAVE_AVX2
    if (widest_path() >= AVX2 && rank-- == 0)
        return &hdlss_loops_avx2;
#endif
    return rank == 0 ? &hdlss_loops_baseline : NULL;
}
