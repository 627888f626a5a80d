"""Runs a command, and turns failures into one line each."""

import gc
import io
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext

from hdlss._utils.text import printable
from hdlss.cli._flags import as_flags
from hdlss.cli._parser import parse

_INTERRUPTED = 130


@contextmanager
def _uncollected() -> Iterator[None]:
    """Keep the garbage collector from ever searching what is made here.

    Imports make no garbage, and searching them would take a fifth of a short command.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    options = parse(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Class names may hold letters that the terminal lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        # These take a second to import, which --help and a bad option are spared.
        with _uncollected() if argv is None else nullcontext():
            from hdlss._utils.warnings import without_data_warnings
            from hdlss.cli import _commands, _export, _modules

        # The commands print these with their results.
        with without_data_warnings():
            homes = {"modules": _modules, "export": _export}
            home = homes.get(options.command, _commands)
            getattr(home, f"run_{options.command}")(options)
    except (ValueError, MemoryError, ImportError, OSError) as error:
        cause = str(error) or "out of memory."
        if isinstance(error, OSError) and error.filename:
            cause = f"{error.filename}: {error.strerror}."
        print(
            "hdlss: error:",
            *map(printable, as_flags(cause).splitlines()),
            file=sys.stderr,
        )
        return 1
    except KeyboardInterrupt:
        print("hdlss: interrupted.", file=sys.stderr)
        return _INTERRUPTED
    return 0
