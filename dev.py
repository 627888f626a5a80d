"""Builds hdlss in a virtual environment of its own, then runs, tests or documents it.

It needs only Python 3.11 or later and a C compiler.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import tomllib
import venv
from itertools import chain
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent
PYTEST = ["-m", "pytest", "-q", "--numprocesses=auto", "--maxprocesses=4"]
SANITIZED_BUILD = [
    "-Dboundscheck=true",
    "-Db_sanitize=address,undefined",
    "-Db_lundef=false",
    "-Dbuildtype=debugoptimized",
    "-Dc_args=-fno-sanitize-recover=all",
]
KERNEL_TESTS = [
    "_core",
    "_ext",
    "classification",
    "corex",
    "covariance",
    "evaluation/test_features.py",
    "feature_selection",
    "modules",
    "preprocessing",
]


def run(*command: str | Path, **variables: str) -> None:
    environment = os.environ | variables
    if status := subprocess.run(command, cwd=ROOT, env=environment).returncode:
        sys.exit(status)


def make_environment(name: str) -> Path:
    """Create the environment if it is not there, and return its folder of programs."""
    home = ROOT / f".venv-{name}"
    programs = home / ("Scripts" if os.name == "nt" else "bin")
    if not any(programs.glob("pip*")):
        venv.create(home, with_pip=True, clear=True, symlinks=os.name != "nt")
    return programs


def install(programs: Path, *requirements: str) -> None:
    run(programs / "python", "-m", "pip", "install", "--quiet", *requirements)


def install_group(programs: Path, group: str) -> None:
    install(programs, "pip>=25.1")
    install(programs, "--group", group)


def install_hdlss(programs: Path, *requirements: str) -> None:
    print("Building and installing hdlss; this takes a minute or two.", flush=True)
    install(programs, *requirements)


def settings() -> dict[str, Any]:
    return tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))


def oldest_versions() -> list[str]:
    """Every floor that the package declares, those of its extras too."""
    project = settings()["project"]
    floors = chain(project["dependencies"], *project["optional-dependencies"].values())
    return [floor.replace(">=", "==") for floor in floors if ">=" in floor]


def demo(_: argparse.Namespace) -> None:
    programs = make_environment("demo")
    install_hdlss(programs, ".")
    run(programs / "hdlss", "demo")


def test(options: argparse.Namespace) -> None:
    programs = make_environment("oldest" if options.oldest else "test")
    pins = oldest_versions() if options.oldest else []
    with tempfile.TemporaryDirectory() as folder:
        wheel = options.wheel and options.wheel.resolve()
        if options.sdist:
            install(programs, "build")
            # With no format named, build makes the sdist and then the wheel from it.
            run(programs / "python", "-m", "build", "--outdir", folder)
            (wheel,) = Path(folder).glob("*.whl")
        if wheel:
            # pip would keep an installed copy that has the same version number.
            install(programs, "--force-reinstall", "--no-deps", str(wheel))
        install_hdlss(programs, f"{wheel or '.'}[test]", *pins)
    run(programs / "python", *PYTEST)
    if options.docs:
        build_site(programs)


def sanitize(_: argparse.Namespace) -> None:
    programs = make_environment("sanitize")
    install_hdlss(programs, ".[test]", *(f"-Csetup-args={a}" for a in SANITIZED_BUILD))
    # Python is not built with the sanitizer, so its runtime has to load first. It needs
    # the C++ library beside it, to catch the exceptions of SciPy's extensions.
    runtimes = [
        subprocess.check_output(["gcc", f"-print-file-name={name}"], text=True).strip()
        for name in ("libasan.so", "libstdc++.so")
    ]
    run(
        programs / "python",
        *PYTEST,
        "--capture=sys",
        *(f"tests/{name}" for name in KERNEL_TESTS),
        LD_PRELOAD=" ".join(runtimes),
        # The interpreter keeps memory until it exits, which is no leak of ours.
        ASAN_OPTIONS="detect_leaks=0",
        PYTHONMALLOC="malloc",
    )


def aarch64(_: argparse.Namespace) -> None:
    programs = make_environment("aarch64")
    install(programs, *settings()["build-system"]["requires"], "ninja")
    path = f"{programs}{os.pathsep}{os.environ['PATH']}"
    run(programs / "python", "tools/aarch64.py", PATH=path)


def build_site(programs: Path) -> None:
    install_group(programs, "docs")
    run(programs / "sphinx-build", "-q", "--fail-on-warning", "docs", "build/html")


def docs(_: argparse.Namespace) -> None:
    programs = make_environment("docs")
    install_hdlss(programs, ".[plot]")
    build_site(programs)
    print("The manual starts at", ROOT / "build" / "html" / "index.html")


def lint(_: argparse.Namespace) -> None:
    programs = make_environment("lint")
    install_group(programs, "lint")
    # cython-lint looks for pycodestyle on the PATH.
    os.environ["PATH"] = f"{programs}{os.pathsep}{os.environ['PATH']}"
    kernels = sorted(ROOT.glob("src/hdlss/_ext/*.p[yx][xd]"))
    run(programs / "ruff", "check")
    run(programs / "ruff", "format", "--check")
    run(programs / "cython-lint", *kernels)
    run(programs / "mypy")
    run(programs / "lint-imports", "--no-cache", PYTHONPATH="src")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    for command, summary in [
        (demo, "run the demo"),
        (test, "run the tests on the installed package"),
        (sanitize, "test the kernels with bounds checks and sanitizers (Linux, GCC)"),
        (aarch64, "cross-compile for Arm, and test the kernels under qemu (Debian)"),
        (docs, "build the manual as a site"),
        (lint, "run ruff, cython-lint, mypy and import-linter"),
    ]:
        commands.add_parser(command.__name__, help=summary).set_defaults(run=command)
    tests = commands.choices["test"]
    source = tests.add_mutually_exclusive_group()
    source.add_argument(
        "--sdist",
        action="store_true",
        help="test the wheel built from the sdist, which holds committed files only",
    )
    source.add_argument("--wheel", type=Path, help="test this wheel")
    tests.add_argument(
        "--oldest", action="store_true", help="with the oldest declared dependencies"
    )
    tests.add_argument("--docs", action="store_true", help="then build the manual")
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
