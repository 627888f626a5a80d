"""Splits a text file into rows of cells.

pandas would pad a short row silently, and is slow on wide files.
"""

import codecs
import csv
import io
import itertools
import lzma
import re
import zlib
from collections.abc import Iterator
from pathlib import Path

from xopen import xopen

from hdlss._utils.text import name_key
from hdlss.io._numbers import JOINT, looks_numeric
from hdlss.io._request import DataFileError
from hdlss.io._table import TOP_ROWS, Cells, Row

# On a tie the comma loses, as it may be a decimal mark.
_SEPARATORS = "\t;|,"
_SAMPLED_LETTERS = 2000


def unpacked_name(path: Path) -> str:
    return re.sub(r"(?i)\.(gz|bz2|xz)$", "", path.name)


def read_lines(path: Path, encoding: str) -> Iterator[str]:
    try:
        codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
        with io.TextIOWrapper(xopen(path, "rb", threads=0), codec, newline="") as file:
            yield from file
    except UnicodeError:
        raise DataFileError(
            f"this is not {encoding.removesuffix('-sig')} text. Save it as UTF-8 CSV "
            "or as xlsx, or pass `encoding=`, such as cp1252 or utf-16; for the sample "
            "sheet alone, `sheet_encoding=`."
        ) from None
    except (EOFError, LookupError, lzma.LZMAError, zlib.error) as error:
        raise DataFileError(f"cannot be read: {error}.") from None


def delimited_rows(lines: Iterator[str], label: str | None) -> Iterator[Row]:
    """Each line's number and cells, without the empty rows."""
    top = list(itertools.islice(lines, TOP_ROWS))
    is_gct = len(top) > 2 and top[0].startswith(("#1.2", "#1.3")) and "\t" in top[2]
    separator = "\t" if is_gct else _find_separator(top, name_key(label or ""))
    numbered, width = enumerate(itertools.chain(top, lines), 1), 0
    ahead = next(numbered, None)

    def continued(first: str) -> Iterator[str]:
        nonlocal ahead
        yield first
        while ahead is not None:
            line, ahead = ahead[1], next(numbered, None)
            yield line

    while ahead is not None:
        (number, line), ahead = ahead, next(numbered, None)
        if JOINT in line:
            raise DataFileError(f"line {number} holds a control character.")
        cells = _unquoted(line.rstrip("\r\n"), separator)
        # A mark that is never closed must not swallow the rows below.
        if (
            cells is None
            and line.count('"') % 2
            and all(
                text.count(separator) + 1 == width
                for text in (
                    line,
                    line if ahead is None or not ahead[1].strip() else ahead[1],
                )
            )
        ):
            cells = Cells(line.rstrip("\r\n").replace(separator, JOINT))
        try:
            row = cells or next(
                csv.reader(continued(line), delimiter=separator, skipinitialspace=True)
            )
        except csv.Error as error:
            raise DataFileError(
                f"line {number} may have an open quote: {error}."
            ) from None
        if (length := len(row)) and (row[0].strip() or any(map(str.strip, row))):
            width = length
            yield number, row


def _unquoted(line: str, separator: str) -> Cells | None:
    """A line with no quotes, or only round a plain first cell, needs no parser."""
    if line.startswith('"') and line.count('"') == 2:
        first, _, rest = line[1:].partition('"')
        if rest.startswith(separator) and separator != " ":
            return Cells(first + rest.replace(separator, JOINT))
    if '"' in line or separator == " ":
        return None
    return Cells(line.replace(separator, JOINT))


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
    # In 1.234,5;2.345,6 every cell has a comma too, but only the other parts the
    # header.
    if best == "," and not scores[best][0]:
        best = next((other for other in "\t;" if _parts_more_lines(other, lines)), best)
    # Lists inside cells, as of taxa or peptides, can hold more numbers than the table.
    tabs = {line.count("\t") for line in lines[len(lines) // 2 :] if line.strip()}
    if len(tabs) == 1 and 0 not in tabs and scores["\t"][0] >= scores[best][0]:
        best = "\t"
    has_label, n_numbers, n_split = scores[best]
    if has_label or n_numbers or 2 * n_split >= len(lines):
        return best
    # R's write.table uses spaces; but so does prose, so they come last.
    return " " if any(plausibility(" ")[:2]) else best


def _parts_more_lines(separator: str, lines: list[str]) -> bool:
    """Whether it parts the last rows alike, and also a header that has no comma."""
    counts = [line.count(separator) for line in lines if line.strip()]
    body = set(counts[len(counts) // 2 :])
    if len(body) != 1 or 0 in body:
        return False
    header = next(
        line for line in lines if line.count(separator) >= max(counts[-1] - 1, 1)
    )
    return header.count(",") < header.count(separator) / 2


def _split(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        # Under the wrong separator a wide line is one cell, too long for csv.
        return []
