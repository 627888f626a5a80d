#include "loops.h"

extern const hdlss_loops hdlss_loops_baseline;
extern const hdlss_loops hdlss_loops_avx2;
extern const hdlss_loops hdlss_loops_avx512;

#define CPU_HAS(feature) __builtin_cpu_supports(feature)

const hdlss_loops *hdlss_usable_loops(int rank)
{
#ifdef HDLSS_HAVE_AVX2
    const int has_avx2 = CPU_HAS("avx2") && CPU_HAS("fma") && CPU_HAS("popcnt");
#ifdef HDLSS_HAVE_AVX512
    if (has_avx2 && CPU_HAS("avx512f") && CPU_HAS("avx512dq") && CPU_HAS("avx512vl") &&
        CPU_HAS("avx512bw") && rank-- == 0)
        return &hdlss_loops_avx512;
#endif
    if (has_avx2 && rank-- == 0)
        return &hdlss_loops_avx2;
#endif
    return rank == 0 ? &hdlss_loops_baseline : NULL;
}
