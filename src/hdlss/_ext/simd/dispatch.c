#include "loops.h"

extern const hdlss_loops hdlss_loops_baseline;
extern const hdlss_loops hdlss_loops_avx2;

const hdlss_loops *hdlss_usable_loops(int rank)
{
#ifdef HDLSS_HAVE_AVX2
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("popcnt") && rank-- == 0)
        return &hdlss_loops_avx2;
#endif
    return rank == 0 ? &hdlss_loops_baseline : NULL;
}
