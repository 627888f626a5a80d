"""What the commands write."""

import errno
import gzip
import json
import os
import sys
import warnings
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from hdlss._utils.findings import Finding, notes_among
from hdlss._utils.outputs import OutputKind, check_output, is_stream, write_output
from hdlss._utils.tables import csv_text
from hdlss._utils.text import printable_lines
from hdlss._utils.warnings import DataWarning
from hdlss.cli._flags import as_flags

PREDICTIONS = OutputKind(
    "a table of predictions",
    rb'sample[,\t]prediction[,\t]("?probability_|low[,\t]|risk_group)',
)
CONTRIBUTIONS = OutputKind(
    "a table of contributions",
    rb"sample.(class.)?feature.value.contribution(.assay)?\s",
)
FEATURE_TABLE = OutputKind("a table of features", rb"feature[,\t]effect[,\t]low[,\t]")
RESULTS = OutputKind("the JSON of a result", rb'{\s*"hdlss_version":')
CARD = OutputKind("the JSON of a model", rb'{\s*"method": "\w+",\s*"parameters":')


def say(text: object) -> None:
    """Print; if the reader has gone, as ``head`` does, the work goes on."""
    try:
        print(as_flags(printable_lines(str(text))), flush=True)
    except OSError as error:
        # Windows reports a closed pipe as an invalid argument.
        if error.errno not in (errno.EPIPE, errno.EINVAL):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def shows_progress(options: Namespace) -> bool:
    return not options.quiet and sys.stderr.isatty()


def check_outputs(
    outputs: list[tuple[Path | None, OutputKind]], inputs: list[Path]
) -> None:
    """Refuse, before any work, an output that may not be written."""
    taken = set()
    for path, kind in outputs:
        if path is None:
            continue
        if str(path) == "-" or path.suffix.lower() == ".xlsx":
            raise ValueError(
                f"cannot write {path}: name a plain file, such as out.csv."
            )
        check_output(path, kind, inputs)
        target = path.expanduser().resolve()
        if target in taken and not is_stream(path):
            raise ValueError(f"{path} is named twice, and would be overwritten.")
        taken.add(target)


def check_folder(folder: Path) -> None:
    """Refuse, before any work, a folder that cannot be made or written in."""
    target = folder.expanduser().resolve()
    nearest = next(path for path in [target, *target.parents] if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise ValueError(f"cannot write in {folder}: it is a file, or read-only.")


def write_csv(table: pd.DataFrame, path: Path, kind: OutputKind) -> None:
    separator = "\t" if path.name.lower().endswith((".tsv", ".tsv.gz")) else ","
    _write(csv_text(table, separator), path, kind)


def write_json(content: object, path: Path, kind: OutputKind) -> None:
    _write(as_flags(json.dumps(content, indent=1)), path, kind)


def _write(text: str, path: Path, kind: OutputKind) -> None:
    if _is_terminal(path.expanduser()):
        text = printable_lines(text.replace("\r\n", "\n"))
    content = text.encode()
    is_packed = path.suffix.lower() == ".gz"
    write_output(path, kind, gzip.compress(content, mtime=0) if is_packed else content)


def _is_terminal(path: Path) -> bool:
    if not path.is_char_device():
        return False
    with path.open("wb") as device:
        return device.isatty()


@contextmanager
def printed_data_warnings() -> Iterator[None]:
    """For work whose result does not list them."""
    with warnings.catch_warnings(
        record=True, action="default", category=DataWarning
    ) as met:
        yield
    for warning in met or []:
        say(f"Warning: {warning.message}")


def say_notes(findings: Sequence[Finding]) -> None:
    for note in notes_among(findings):
        say(f"Note: {note}")
