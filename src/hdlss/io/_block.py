"""Parses a table's block of numbers, many rows at a time."""

from collections.abc import Callable
from itertools import chain, islice
from operator import itemgetter
from typing import Literal

import numpy as np

from hdlss._utils.arrays import Floats, Indices, Mask
from hdlss._utils.progress import with_progress
from hdlss._utils.threads import split_range
from hdlss.io._numbers import JOINT, NumberParser, blank_codes, mark_shown
from hdlss.io._request import Request
from hdlss.io._table import Table

_CELLS_AT_ONCE = 125_000
# The cells that show a table's decimal mark, and the share of them that is no slip.
_MOST_SEARCHED = 2000
_LEAST_SHOWING = 0.05


def parse_block(
    table: Table,
    rows: Indices,
    columns: Indices,
    request: Request,
    in_rows: bool = True,
) -> tuple[Floats, Mask]:
    """The values, with NaN for a missing value and for text; and where the text is."""
    values = table.numbers(rows, columns)
    if values is None:
        values, is_text = _parsed(table, rows, columns, request, in_rows)
    else:
        is_text = np.zeros(values.shape, dtype=bool)
    blank_codes(values, request.missing)
    return values, is_text


def decimal_of(table: Table, request: Request) -> str | None:
    """The table's decimal mark as given; None if it can only be the sample sheet's."""
    if request.decimal is None or request.sheet is None:
        return request.decimal
    rows = (table.row(row)[1:] for row in range(len(table)))
    cells = list(islice(chain.from_iterable(rows), _MOST_SEARCHED))
    shown = [mark for mark in map(mark_shown, cells) if mark]
    is_other = request.decimal not in shown and len(shown) > _LEAST_SHOWING * len(cells)
    return None if is_other else request.decimal


def _parsed(
    table: Table, rows: Indices, columns: Indices, request: Request, in_rows: bool
) -> tuple[Floats, Mask]:
    names = [table.names[c] for c in columns.tolist()]
    parser = NumberParser(names, decimal_of(table, request), request.missing)
    # Samples become rows in the end, and a transpose of this order needs no copy.
    order: Literal["C", "F"] = "C" if in_rows else "F"
    values = np.empty((len(rows), len(columns)), order=order)
    is_text = np.zeros(values.shape, dtype=bool)
    if not values.size:
        return values, is_text
    cut = _cutter(columns, len(table.names))
    parts = split_range(len(rows), max(_CELLS_AT_ONCE // len(columns), 1))
    for part in with_progress(parts, "Parsing", total=len(parts), show=request.verbose):
        lines = [(table.lines[r], cut(table.joined(r))) for r in rows[part].tolist()]
        text = JOINT.join(map(itemgetter(1), lines))
        parser.note_marks(lines, text)
        found, is_word = parser.parse(text)
        values[part] = found.reshape(-1, len(columns))
        is_text[part] = is_word.reshape(-1, len(columns))
    parser.check_marks(map(cut, map(table.joined, rows.tolist())), values)
    return values, is_text


def _cutter(columns: Indices, width: int) -> Callable[[str], str]:
    """Takes these cells from a joined row, without splitting those in between."""
    first = int(columns[0])
    last = int(columns[-1])
    if (first, last, len(columns)) == (1, width - 1, width - 1):
        return lambda row: row.partition(JOINT)[2]
    if last - first + 1 == len(columns):
        return lambda row: row.split(JOINT, first)[-1].rsplit(JOINT, width - 1 - last)[
            0
        ]
    pick = itemgetter(*columns.tolist())
    return lambda row: JOINT.join(pick(row.split(JOINT)))
