"""Splits a delimited file into its header and its rows of cells."""

import csv
import gzip
import itertools
import zlib
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path

_SEPARATORS = ",;\t|"
# Titles and comments may stand above the header, but not more lines than this.
_HEADER_LINES = 100

Row = tuple[int, list[str]]


class TableError(ValueError):
    """A file that cannot be read as asked. The message is one line, for its user."""


def name_key(name: str) -> str:
    """What is left of a name when letter case and spacing do not count."""
    return " ".join(name.split()).casefold()


def read_rows(path: Path, column: str, encoding: str) -> Iterator[Row]:
    """Each line's number and cells, from the header on, without the empty rows.

    The header is the first line that names ``column``, which also shows the separator.
    """
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding=encoding, newline="") as file:
            top = list(itertools.islice(file, _HEADER_LINES))
            skipped, separator = _find_header(top, column)
            lines = itertools.chain(top[skipped:], file)
            reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
            for cells in reader:
                if any(cell.strip() for cell in cells):
                    yield skipped + reader.line_num, cells
    except UnicodeError:
        raise TableError(
            f"this is not {encoding.removesuffix('-sig')} text. Save it as UTF-8 CSV, "
            "or pass --encoding, such as cp1252 or utf-16."
        ) from None
    except OSError as error:
        raise TableError(f"cannot be read: {error.strerror or error}.") from None
    except (csv.Error, EOFError, LookupError, zlib.error) as error:
        raise TableError(f"cannot be read: {error}.") from None


def _split(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        # Under the wrong separator a wide line is one cell, too long for csv.
        return []


def _find_header(lines: list[str], column: str) -> tuple[int, str]:
    widest: list[str] = []
    for number, line in enumerate(lines):
        splits = {separator: _split(line, separator) for separator in _SEPARATORS}
        for separator, cells in splits.items():
            names = [name_key(cell) for cell in cells if cell.strip()]
            if len(names) > 1 and name_key(column) in names:
                return number, separator
            if len(names) > len(widest) + 1:
                widest = [cell.strip() for cell in cells if cell.strip()]
    if not any(line.strip() for line in lines):
        raise TableError("the file is empty.")
    if not widest:
        raise TableError("no columns separated by comma, semicolon, tab or '|'.")
    raise TableError(f"no column is named {column!r}. {suggest(column, widest)}")


def suggest(name: str, names: list[str]) -> str:
    """A sentence that helps to find the column that was meant."""
    if close := get_close_matches(name, names, n=1, cutoff=0.7):
        return f"Did you mean {close[0]!r}?"
    shown = [repr(name) for name in names]
    if len(shown) > 6:
        shown[3:-3] = ["..."]
    return f"The columns are {', '.join(shown)}."
