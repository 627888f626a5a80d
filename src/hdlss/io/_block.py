"""Parses a table's block of numbers: by pandas where it can, and else cell by cell."""

import csv
import io
import re
from collections.abc import Callable
from contextlib import suppress
from operator import itemgetter

import numpy as np
import pandas as pd

from hdlss._utils.arrays import Floats, Indices, Mask
from hdlss._utils.progress import with_progress
from hdlss._utils.threads import split_range
from hdlss.io._numbers import JOINT, NumberParser
from hdlss.io._request import Request
from hdlss.io._table import Table

_CELLS_AT_ONCE = 500_000
# pandas's quick parser may miss the last digit of a long number. A small table can
# afford its exact one, and so must a number whose digits start late.
_SMALL = 200_000
_TINY = "0.0000000"
_ONE_A_LINE = bytes.maketrans(JOINT.encode(), b"\n")


def parse_block(
    table: Table, rows: Indices, columns: Indices, request: Request
) -> tuple[Floats, Mask]:
    """The values, with NaN for a gap and for text; and where the text is."""
    names = [table.names[c] for c in columns.tolist()]
    parser = NumberParser(names, request.decimal, request.missing)
    values = np.empty((len(rows), len(columns)))
    is_text = np.zeros(values.shape, dtype=bool)
    if not values.size:
        return values, is_text
    cut = _cutter(columns, len(table.names))
    parts = split_range(len(rows), max(_CELLS_AT_ONCE // len(columns), 1))
    for part in with_progress(parts, "Parsing", total=len(parts), show=request.verbose):
        lines = [(table.lines[r], cut(table.joined(r))) for r in rows[part].tolist()]
        text = JOINT.join(map(itemgetter(1), lines))
        parser.note_marks(lines, text)
        found = _by_pandas(parser.plain(text), parser.gaps, values.size <= _SMALL)
        if found is not None and found.size == values[part].size:
            values[part] = found.reshape(-1, len(columns))
            continue
        for at, (_, joined) in enumerate(lines, part.start):
            parser.parse(joined, values[at], is_text[at])
    parser.check_marks()
    for word in request.missing:
        with suppress(ValueError):
            values[values == float(word.replace(",", "."))] = np.nan
    return values, is_text


def _cutter(columns: Indices, width: int) -> Callable[[str], str]:
    """Takes these cells from a joined row, without splitting those in between."""
    first, last = int(columns[0]), int(columns[-1])
    if last - first + 1 == len(columns):
        return lambda row: row.split(JOINT, first)[-1].rsplit(JOINT, width - 1 - last)[
            0
        ]
    pick = itemgetter(*columns.tolist())
    return lambda row: JOINT.join(pick(row.split(JOINT)))


def _by_pandas(text: str, gaps: frozenset[str], is_exact: bool) -> Floats | None:
    """None if some cell is no number and no gap."""
    # It would read a block of True and False as numbers.
    if re.match(rf"[\s{JOINT}]*[tf]", text, re.IGNORECASE):
        return None
    spellings = {"NaN", *gaps, *map(str.upper, gaps), *map(str.title, gaps)}
    try:
        column = pd.read_csv(
            io.BytesIO(text.encode().translate(_ONE_A_LINE) + b"\n"),
            sep=JOINT,
            names=["value"],
            dtype=np.float64,
            quoting=csv.QUOTE_NONE,
            na_values=sorted(spellings),
            keep_default_na=False,
            skip_blank_lines=False,
            float_precision="round_trip" if is_exact or _TINY in text else "high",
        )
    except ValueError:
        return None
    return column["value"].to_numpy()
