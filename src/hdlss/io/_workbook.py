"""Excel workbooks, as rows of text."""

import datetime
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from hdlss._utils.extras import require
from hdlss._utils.text import listed, name_key
from hdlss.io._names import require_name
from hdlss.io._numbers import looks_numeric
from hdlss.io._request import DataFileError, parsing_as
from hdlss.io._table import TOP_ROWS, Row

# About 50 million cells.
MAX_UNPACKED_BYTES = 2_000_000_000


def workbook_rows(
    path: Path, worksheet: str | None, decimal: str | None, label: str | None = None
) -> tuple[Iterator[Row], list[str]]:
    """The rows of one worksheet, and notices.

    Unless named, it is one that holds ``label``, with the most numbers at its top.
    """
    require("openpyxl", "io", "Reading xlsx")
    with (
        parsing_as("an xlsx workbook"),
        # openpyxl warns of every style and extension that it skips.
        warnings.catch_warnings(action="ignore", category=UserWarning),
    ):
        with zipfile.ZipFile(path) as archive:
            if sum(item.file_size for item in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise DataFileError(
                    "it unpacks to over 2 GB, the limit. Save it as TSV."
                )
        with pd.ExcelFile(path, engine="openpyxl") as book:
            names = list(map(str, book.sheet_names))
            if worksheet is not None:
                names = [names[require_name(names, worksheet, "worksheet")]]
            tops = {name: _texts(book, name, decimal, TOP_ROWS) for name in names}
            filled = [name for name in names if tops[name]] or names
            promises = {name: _promise(tops[name], label) for name in filled}
            chosen = max(filled, key=promises.__getitem__)
            rivals = [name for name in filled if promises[name][0]]
            if len(rivals) > 1:
                raise DataFileError(
                    f"the worksheets {listed(rivals)} all hold {label!r}. Pick one "
                    "with --part, or save it as a file of its own."
                )
            rows = _texts(book, chosen, decimal, None)
    others = [name for name in filled if name != chosen]
    notice = (
        f"Read the worksheet {chosen!r}, and not {listed(others)}; --part picks one."
    )
    return iter(rows), [notice] if others else []


def _promise(rows: list[Row], label: str | None) -> tuple[bool, int]:
    cells = [cell for _, row in rows for cell in row]
    has_label = label is not None and name_key(label) in map(name_key, cells)
    return has_label, sum(map(looks_numeric, cells))


def _texts(
    book: pd.ExcelFile, name: str, decimal: str | None, n_rows: int | None
) -> list[Row]:
    frame = pd.read_excel(
        book, name, header=None, dtype=object, na_filter=False, nrows=n_rows
    )
    rows = ([_text(cell, decimal) for cell in cells] for cells in frame.to_numpy())
    return [row for row in enumerate(rows, 1) if "".join(row[1]).strip()]


def _text(cell: object, decimal: str | None) -> str:
    if isinstance(cell, datetime.datetime):
        return str(cell).removesuffix(" 00:00:00")
    if isinstance(cell, float):
        return str(cell).replace(".", decimal or ".")
    return str(cell)
