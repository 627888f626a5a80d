"""Splits a text file into rows of cells.

The csv module does it, as pandas pads a short row silently and is slow on wide files.
"""

import csv
import gzip
import itertools
import zlib
from collections.abc import Iterator
from pathlib import Path

from hdlss._utils.text import name_key
from hdlss.io._numbers import looks_numeric
from hdlss.io._request import DataFileError
from hdlss.io._table import TOP_ROWS, Row

# On a tie the comma loses, as it may be a decimal mark.
_SEPARATORS = "\t;|,"
_SAMPLED_LETTERS = 2000


def read_lines(path: Path, encoding: str) -> Iterator[str]:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding=encoding, newline="") as file:
            yield from file
    except UnicodeError:
        raise DataFileError(
            f"this is not {encoding.removesuffix('-sig')} text. Save it as UTF-8 CSV "
            "or as xlsx, or pass --encoding, such as cp1252 or utf-16."
        ) from None
    except (EOFError, LookupError, zlib.error) as error:
        raise DataFileError(f"cannot be read: {error}.") from None


def delimited_rows(path: Path, encoding: str, label: str | None) -> Iterator[Row]:
    """Each line's number and cells, without the empty rows."""
    lines = read_lines(path, encoding)
    top = list(itertools.islice(lines, TOP_ROWS))
    separator = _find_separator(top, name_key(label or ""))
    reader = csv.reader(
        itertools.chain(top, lines), delimiter=separator, skipinitialspace=True
    )
    start = 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise DataFileError(f"line {start} may have an open quote: {error}.") from None


def _find_separator(lines: list[str], label: str) -> str:
    """The one that sets the label apart; else that gives most numbers, or splits."""
    labelled = [line for line in lines if label and label in line.casefold()][:5]

    def plausibility(separator: str) -> tuple[bool, int, int]:
        headers = (_split(line, separator) for line in labelled)
        rows = [_split(line[:_SAMPLED_LETTERS], separator) for line in lines]
        return (
            any(len(cells) > 1 and label in map(name_key, cells) for cells in headers),
            sum(looks_numeric(cell) for cells in rows for cell in cells),
            sum(len(cells) > 1 for cells in rows),
        )

    scores = {separator: plausibility(separator) for separator in _SEPARATORS}
    best = max(scores, key=scores.__getitem__)
    has_label, n_numbers, n_split = scores[best]
    if has_label or n_numbers or 2 * n_split >= len(lines):
        return best
    # R's write.table uses spaces; but so does prose, so they come last.
    return " " if any(plausibility(" ")[:2]) else best


def _split(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        # Under the wrong separator a wide line is one cell, too long for csv.
        return []
