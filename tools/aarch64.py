"""Cross-compiles the kernels for Linux on aarch64, and tests them under qemu-user.

It needs the Debian packages in ``PACKAGES``. ``dev.py aarch64`` runs it, in an
environment that has Meson and Cython.
"""

import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
WORK = ROOT / "build" / "aarch64"
PACKAGES = (
    "gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user libpython3-dev:arm64 "
    "libstdc++6:arm64"
)
TOOL = "aarch64-linux-gnu-{}".format
# These only copy, and follow indices to do so.
SCALAR_LOOPS = {"gather_gram", "spread_rows", "take_lanes"}
TWIN_TESTS = [
    "tests/_ext",
    "tests/classification/blocks/test_bayesian.py",
    "tests/covariance/test_graphical_lasso.py",
    "tests/feature_selection/test_information.py",
    "tests/preprocessing/test_discretizers.py",
]
NEON = re.compile(r"\t(?!mov|dup|ins)\w+\tv\d+\.(2d|4s|8h|16b|8b)")


def output(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def make_python() -> Path:
    """An emulated interpreter. Debian installs only its library beside the host's."""
    libraries = sorted(Path("/usr/lib/aarch64-linux-gnu").glob("libpython3.*.so"))
    if not (libraries and shutil.which(TOOL("gcc")) and shutil.which("qemu-aarch64")):
        sys.exit(f"Run dpkg --add-architecture arm64, and install: {PACKAGES}")
    source, binary, script = WORK / "main.c", WORK / "interpreter", WORK / "python"
    source.write_text(
        "int Py_BytesMain(int, char **);\n"
        "int main(int count, char **words) { return Py_BytesMain(count, words); }\n"
    )
    output(TOOL("gcc"), source, libraries[-1], "-o", binary)
    emulator = ["qemu-aarch64", "-cpu", "neoverse-n1", "-0", str(script), str(binary)]
    site = shlex.quote(str(WORK / "site"))
    script.write_text(
        f"#!/bin/sh\nexport PYTHONHOME=/usr PYTHONPATH={site}\n"
        f'exec {shlex.join(emulator)} "$@"\n'
    )
    script.chmod(0o755)
    return script


def install(python: Path, *requirements: str) -> None:
    """The host's pip fetches the wheels, as the emulated one would be slow."""
    version = output(python, "-c", "import sys; print(*sys.version_info[:2], sep='.')")
    platforms = [f"--platform=manylinux_2_{n}_aarch64" for n in range(17, 35)]
    output(
        *(sys.executable, "-m", "pip", "install", "--quiet", "--only-binary=:all:"),
        *("--upgrade", "--target", WORK / "site", "--python-version", version.strip()),
        *platforms,
        "--platform=manylinux2014_aarch64",
        *requirements,
    )


def build(python: Path) -> Path:
    """A wheel for aarch64."""
    cross = WORK / "cross.ini"
    cross.write_text(
        f"[binaries]\nc = '{TOOL('gcc')}'\nar = '{TOOL('ar')}'\n"
        f"strip = '{TOOL('strip')}'\npython = '{python}'\n"
        "[host_machine]\nsystem = 'linux'\ncpu_family = 'aarch64'\ncpu = 'aarch64'\n"
        "endian = 'little'\n"
    )
    output(
        *("env", "_PYTHON_HOST_PLATFORM=linux-aarch64", sys.executable, "-m", "pip"),
        *("wheel", "--quiet", "--no-deps", "--no-build-isolation", "-w", WORK / "dist"),
        f"-Csetup-args=--cross-file={cross}",
        ROOT,
    )
    (wheel,) = (WORK / "dist").glob("*.whl")
    return wheel


def check_neon(library: Path) -> None:
    """Every loop in the table must compute on vectors, itself or in what it calls."""
    listing = output(TOOL("objdump"), "-d", "--no-show-raw-insn", library)
    bodies = dict(re.findall(r"^\w+ <(.+)>:\n((?:.+\n)+)", listing, re.MULTILINE))
    table = (ROOT / "src/hdlss/_ext/simd/loops.c").read_text("utf-8")
    counts = {}
    for name in re.findall(r"\.(\w+) = \1,", table):
        callees = re.findall(r"\tbl?\t\w+ <([^+>]+)>", bodies[name])
        code = "".join(bodies.get(function, "") for function in {name, *callees})
        counts[name] = len(NEON.findall(code))
        print(f"{name:26}{counts[name]:5} NEON instructions")
    if lacking := {name for name in counts if not counts[name]} - SCALAR_LOOPS:
        sys.exit(f"Not vectorised: {', '.join(sorted(lacking))}")


def main() -> None:
    shutil.rmtree(WORK, ignore_errors=True)
    WORK.mkdir(parents=True)
    python = make_python()
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    install(python, *project["dependencies"], "hypothesis", "pytest", "pytest-xdist")
    shutil.unpack_archive(build(python), WORK / "site", "zip")
    check_neon(WORK / "site/hdlss/_ext/_simd.abi3.so")
    tests = [python, "-m", "pytest", "-q", "--numprocesses=auto", *TWIN_TESTS]
    sys.exit(subprocess.run(tests, cwd=ROOT).returncode)


if __name__ == "__main__":
    main()
