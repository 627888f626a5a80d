"""Finds which dialect a file is in, and where its header is."""

import itertools
from collections.abc import Iterator, Sequence

from hdlss._utils.text import listed, name_key
from hdlss.io._names import ANNOTATION
from hdlss.io._numbers import looks_numeric
from hdlss.io._request import DataFileError
from hdlss.io._table import Row, top_rows
from hdlss.io.dialects import DIALECTS
from hdlss.io.dialects._dialect import Dialect, matching

_MOST_HEADER_ROWS, _MOST_CELLS = 15, 3000
# HTSeq is known only by its last rows, so a file this narrow is read to its end.
_NARROW = 4


def recognise(
    rows: Iterator[Row], key: str | None
) -> tuple[Dialect | None, Iterator[Row]]:
    """The dialect, and the rows from its header on; or None, and all the rows.

    ``key`` is None for any dialect, and "plain" for none.
    """
    top = top_rows(rows)
    if all(len(_filled(cells)) <= _NARROW for _, cells in top):
        top += rows
    starts = [cells[0] for _, cells in top[:100] + top[-8:]]
    candidates = [dialect for dialect in DIALECTS if key in (None, dialect.key)]
    for dialect in candidates:
        if key is None and dialect.near and not matching(dialect.near, starts):
            continue
        for at, (line, cells) in enumerate(top[:_MOST_HEADER_ROWS]):
            if not _fits(dialect, top, at):
                continue
            if names := dialect.unwritten_header:
                n_unnamed = len(_filled(cells)) - len(names)
                header = [names[0], *[""] * n_unnamed, *names[1:]]
                return dialect, itertools.chain([(line - 1, header)], top[at:], rows)
            return dialect, itertools.chain(top[at:], rows)
    if key is not None and candidates:
        raise DataFileError(
            f"it has no {candidates[0].name} header; it starts with "
            f"{listed(list(top[0][1]), 4)}. Leave out `dialect=`."
        )
    return None, itertools.chain(top, rows)


def _fits(dialect: Dialect, top: list[Row], at: int) -> bool:
    cells = top[at][1][:_MOST_CELLS]
    if len(cells) < 2 or not all(matching(name, cells) for name in dialect.header):
        return False
    if names := dialect.unwritten_header:
        if any(_is_corner(row[0]) for _, row in top[: at + 1]):
            return False
        n_numbers = sum(map(looks_numeric, cells[1:]))
        if dialect.header:
            return n_numbers == len(names) - 1
        # Only titles may stand above, and any other first row is a header.
        return at == _first_number(top) and n_numbers == len(names) - 1
    if dialect.near:
        return 0 in matching(dialect.header[0], cells[:1]) and all(cells[1:2])
    if dialect.long_by:
        # A wide table may have such columns too, but neither one repeats there.
        places = [
            min(matching("|".join(p), cells), default=0)
            for p in (dialect.long_by, dialect.ids)
        ]
        body = [row for _, row in top[at + 1 :] if len(row) >= len(cells)]
        repeats = any(len({row[c] for row in body}) < len(body) for c in places)
        is_vendors = any(block.kind for block in dialect.blocks.values())
        return is_vendors or (repeats and _has_one_quantity(dialect, cells, body))
    return True


def _filled(cells: Sequence[str]) -> Sequence[str]:
    """Without the empty cell after a trailing separator."""
    return cells[:-1] if len(cells) <= _NARROW + 1 and not cells[-1].strip() else cells


def _first_number(top: list[Row]) -> int:
    """The row of the first value, if the rows above it have a single cell."""
    return next((at for at, (_, row) in enumerate(top) if len(_filled(row)) > 1), 0)


def _is_corner(cell: str) -> bool:
    return bool(ANNOTATION.fullmatch(name_key(cell)))


def _has_one_quantity(
    dialect: Dialect, header: Sequence[str], body: list[Sequence[str]]
) -> bool:
    if len(header) > 30:
        return False
    is_named = any(matching(block.columns, header) for block in dialect.blocks.values())
    return is_named or (len(header) == 3 and sum(map(looks_numeric, body[0])) == 1)
