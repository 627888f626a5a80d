"""Reports how this installation runs."""

import platform
from importlib.metadata import version

from joblib import cpu_count
from threadpoolctl import threadpool_info

from hdlss._ext import _simd


def show_config() -> None:
    """Print the SIMD path in use, the BLAS, and the versions that a bug report needs.

    The fastest path that the CPU supports is chosen at import. Set the environment
    variable ``HDLSS_SIMD=baseline`` beforehand to override it.
    """
    blas = sorted(
        f"{pool['internal_api']} {pool['version']}"
        for pool in threadpool_info()
        if pool["user_api"] == "blas"
    )
    facts = {
        "hdlss": version("hdlss"),
        "SIMD path": _simd.active_path(),
        "Kernels": f"compiled; this CPU can run {', '.join(_simd.usable_paths())}",
        "BLAS": f"SciPy's; loaded: {', '.join(blas) or 'not identified'}",
        "Cores": cpu_count(),
        "Python": f"{platform.python_version()} on {platform.platform()}",
        **{name: version(name) for name in ("numpy", "scipy", "scikit-learn")},
    }
    for name, value in facts.items():
        print(f"{name}: {value}")
