import os
import signal

import pytest
from hypothesis import HealthCheck, settings

from hdlss._ext import _simd

# On Windows and macOS, Matplotlib would open windows.
os.environ["MPLBACKEND"] = "agg"

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    # The simd_path fixture holds no state that one example could leave to the next.
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(params=_simd.usable_paths())
def simd_path(request):
    """Runs the test once on each path that this machine has."""
    before = _simd.active_path()
    _simd.select_path(request.param)
    yield request.param
    _simd.select_path(before)


@pytest.fixture
def interruptible():
    """A job that a shell starts in the background ignores Ctrl-C."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)
