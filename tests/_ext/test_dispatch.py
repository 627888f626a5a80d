"""The paths offered, against what the operating system says of the CPU."""

import platform
from pathlib import Path

import pytest

from hdlss._ext import _simd

NEEDS = {
    "avx512": {"avx512f", "avx512dq", "avx512cd", "avx512bw", "avx512vl"},
    "avx2": {"avx2", "fma", "bmi1", "bmi2", "movbe", "popcnt"},
    "baseline": set(),
}


@pytest.mark.skipif(
    (platform.system(), platform.machine()) != ("Linux", "x86_64"),
    reason="it reads Linux's list of x86 features",
)
def test_every_path_that_the_cpu_has_is_offered():
    flags = set(Path("/proc/cpuinfo").read_text().split())
    assert _simd.usable_paths() == [p for p, needs in NEEDS.items() if needs <= flags]
