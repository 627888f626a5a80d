"""Parses the command line, and turns failures into one line each."""

import argparse
import io
import sys
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path

from hdlss.cli._commands import run_demo, run_evaluate

_INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    options = _parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Class names may hold letters that the terminal lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        options.run(options)
    except (ValueError, MemoryError) as error:
        cause = " ".join(str(error).splitlines()) or "out of memory."
        print(f"hdlss: error: {cause}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("hdlss: interrupted.", file=sys.stderr)
        return _INTERRUPTED
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="hdlss", description="Classify data with far more features than samples."
    )
    parser.add_argument("--version", action="version", version=version("hdlss"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    summary = "compare the methods on simulated data"
    demo = commands.add_parser("demo", help=summary, description=summary)
    demo.set_defaults(run=run_demo)
    _add_validation_options(demo)

    summary = "compare the methods on a table with samples in rows"
    evaluate = commands.add_parser("evaluate", help=summary, description=summary)
    evaluate.set_defaults(run=run_evaluate)
    add = evaluate.add_argument
    add("table", type=Path, metavar="TABLE", help="a CSV or TSV file, maybe gzipped")
    add("--label", required=True, metavar="COLUMN", help="the column of classes")
    add(
        "--ignore",
        action="append",
        default=[],
        metavar="COLUMN",
        help="a column that is no feature; may be repeated",
    )
    add(
        "--decimal",
        choices=[".", ","],
        metavar="MARK",
        help="the decimal mark, '.' or ','; the other may then group thousands",
    )
    add("--encoding", default="utf-8-sig", help="the file's encoding (default: UTF-8)")
    _add_validation_options(evaluate)
    return parser


def _add_validation_options(parser: argparse.ArgumentParser) -> None:
    for flag, least, most, default, meaning in [
        ("--folds", 2, 1000, 5, "folds of the cross-validation"),
        ("--repeats", 1, 1000, 3, "repeats of the cross-validation"),
        ("--seed", 0, 2**32 - 1, 0, "seed of the folds and of any simulation"),
        ("--jobs", -1, 1024, 1, "folds to run at once; -1 uses every core"),
    ]:
        parser.add_argument(
            flag,
            type=_integer_between(least, most),
            default=default,
            metavar="N",
            help=f"{meaning} (default: {default})",
        )
    parser.add_argument("--quiet", action="store_true", help="show no progress")


def _integer_between(least: int, most: int) -> Callable[[str], int]:
    def integer(text: str) -> int:
        if not least <= int(text) <= most:
            raise argparse.ArgumentTypeError(f"must be from {least} to {most}")
        return int(text)

    return integer
