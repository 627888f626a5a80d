"""Builds hdlss in a virtual environment of its own, then runs the demo or the tests.

It needs only Python 3.11 or later and a C compiler.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent


def run(*command: str | Path) -> None:
    if status := subprocess.run(command, cwd=ROOT).returncode:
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


def demo(_: argparse.Namespace) -> None:
    programs = make_environment("demo")
    print("Building and installing hdlss; this takes a minute or two.", flush=True)
    install(programs, ".")
    run(programs / "hdlss", "demo")


def test(options: argparse.Namespace) -> None:
    programs = make_environment("test")
    python = programs / "python"
    print("Building and installing hdlss; this takes a minute or two.", flush=True)
    if options.sdist:
        install(programs, "build")
        with tempfile.TemporaryDirectory() as folder:
            # With no format named, build makes the sdist and then the wheel from it.
            run(python, "-m", "build", "--outdir", folder)
            (wheel,) = Path(folder).glob("*.whl")
            # pip would keep an installed copy that has the same version number.
            install(programs, "--force-reinstall", "--no-deps", str(wheel))
            install(programs, f"{wheel}[test]")
    else:
        install(programs, ".[test]")
    run(python, "-m", "pytest", "-q")


def lint(_: argparse.Namespace) -> None:
    programs = make_environment("lint")
    install(programs, "pip>=25.1")
    install(programs, "--group", "lint")
    # cython-lint looks for pycodestyle on the PATH.
    os.environ["PATH"] = f"{programs}{os.pathsep}{os.environ['PATH']}"
    kernels = sorted(ROOT.glob("src/hdlss/_ext/*.p[yx][xd]"))
    run(programs / "ruff", "check")
    run(programs / "ruff", "format", "--check")
    run(programs / "cython-lint", *kernels)
    run(programs / "mypy")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    commands.add_parser("demo", help="run the demo").set_defaults(run=demo)
    tests = commands.add_parser("test", help="run the tests on the installed package")
    tests.set_defaults(run=test)
    tests.add_argument(
        "--sdist",
        action="store_true",
        help="test the wheel built from the sdist, which holds committed files only",
    )
    linters = commands.add_parser("lint", help="run ruff, cython-lint and mypy")
    linters.set_defaults(run=lint)
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
