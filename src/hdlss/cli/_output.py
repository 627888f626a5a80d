"""What the commands write."""

import errno
import gzip
import json
import os
import sys
import warnings
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from hdlss._utils.files import replacing
from hdlss._utils.tables import csv_text
from hdlss._utils.warnings import DataWarning


def say(text: object) -> None:
    """Print; if the reader has gone, as ``head`` does, the work goes on."""
    try:
        print(text, flush=True)
    except OSError as error:
        # Windows reports a closed pipe as an invalid argument.
        if error.errno not in (errno.EPIPE, errno.EINVAL):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def shows_progress(options: Namespace) -> bool:
    return not options.quiet and sys.stderr.isatty()


def check_outputs(outputs: list[Path | None], inputs: list[Path | None]) -> None:
    """Refuse, before any work, a path that cannot be written or that is in use."""
    taken = [path.expanduser().resolve() for path in inputs if path]
    for path in filter(None, outputs):
        target = path.expanduser().resolve()
        if str(path) == "-" or path.suffix.lower() == ".xlsx":
            raise ValueError(
                f"cannot write {path}: name a plain file, such as out.csv."
            )
        if target.is_dir():
            raise ValueError(f"{path} is a folder; name a file to write.")
        if path.exists() and not path.is_file():
            continue
        if target in taken:
            raise ValueError(f"{path} is named twice, and would be overwritten.")
        if not (target.parent.is_dir() and os.access(target.parent, os.W_OK)):
            raise ValueError(
                f"cannot write {path}: its folder is missing or read-only."
            )
        if sys.platform == "win32" and _is_locked(target):
            raise ValueError(
                f"cannot write {path}: it is open in another program, or read-only."
            )
        taken.append(target)


def _is_locked(target: Path) -> bool:
    """Windows cannot replace a file that a spreadsheet has open, or a read-only one."""
    try:
        target.open("r+b").close()
    except OSError as error:
        return isinstance(error, PermissionError)
    return not os.access(target, os.W_OK)


def check_folder(folder: Path) -> None:
    """Refuse, before any work, a folder that cannot be made or written in."""
    target = folder.expanduser().resolve()
    nearest = next(path for path in [target, *target.parents] if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise ValueError(f"cannot write in {folder}: it is a file, or read-only.")


def write_csv(table: pd.DataFrame, path: Path) -> None:
    separator = "\t" if path.name.lower().endswith((".tsv", ".tsv.gz")) else ","
    _write(csv_text(table, separator), path)


def write_json(content: object, path: Path) -> None:
    _write(json.dumps(content, indent=1), path)


def _write(text: str, path: Path) -> None:
    is_packed = path.suffix.lower() == ".gz"
    with replacing(path) as file:
        file.write(
            gzip.compress(text.encode(), mtime=0) if is_packed else text.encode()
        )


@contextmanager
def printed_data_warnings() -> Iterator[None]:
    """For work whose result does not list them."""
    with warnings.catch_warnings(
        record=True, action="default", category=DataWarning
    ) as met:
        yield
    for warning in met or []:
        say(f"Warning: {warning.message}")
