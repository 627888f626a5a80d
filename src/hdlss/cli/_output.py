"""What the commands write."""

import json
import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from hdlss._utils.files import replacing
from hdlss._utils.warnings import DataWarning

_FORMULA = re.compile(r"[\t\r]|\s*(?![+-]\d+(\.\d+)?\Z)[=+@-].", re.DOTALL)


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
        taken.append(target)


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """An apostrophe goes before text that a spreadsheet would run as a formula."""
    safe = table.copy()
    for name, column in table.select_dtypes(exclude=["number", "bool"]).items():
        safe[name] = column.map(_as_text)
    with replacing(path) as file:
        # With this terminator, csv also quotes a cell that holds a lone CR.
        separator = "\t" if path.suffix.lower() == ".tsv" else ","
        file.write(
            safe.to_csv(index=False, sep=separator, lineterminator="\r\n").encode()
        )


def write_json(content: object, path: Path) -> None:
    with replacing(path) as file:
        file.write(json.dumps(content, indent=1).encode())


@contextmanager
def printed_data_warnings() -> Iterator[None]:
    """For work whose result does not list them."""
    with warnings.catch_warnings(
        record=True, action="default", category=DataWarning
    ) as met:
        yield
    for warning in met or []:
        print(f"Warning: {warning.message}")


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
