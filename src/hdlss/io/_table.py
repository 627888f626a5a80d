"""A header and the rows of text under it."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from statistics import median_high

from hdlss._utils.progress import with_progress
from hdlss._utils.text import name_key
from hdlss.io._names import ANNOTATION
from hdlss.io._numbers import JOINT, looks_numeric
from hdlss.io._request import DataFileError, check_size

# Titles and comments may stand above the header, but not more rows than this.
TOP_ROWS = 100
_TOP_CELLS = 500_000

Row = tuple[int, list[str]]


class Table:
    """Takes rows from the header on, and holds one cell of each for every name."""

    def __init__(self, rows: Iterable[Row], verbose: bool = False) -> None:
        rows = iter(rows)
        header = next(rows, None)
        top = _top(rows)
        if header is None or not top:
            raise DataFileError("there are no rows under the header.")
        self.names = [name.strip() for name in header[1]]
        if all(len(cells) == len(self.names) + 1 for _, cells in top[:2]) and any(
            cells[-1].strip() for _, cells in top
        ):
            # R writes no name above its row names.
            self.names.insert(0, "")
        while not self.names[-1]:
            self.names.pop()
        self.lines: list[int] = []
        # One string for a row takes a fraction of the memory of one for each cell.
        self._rows: list[bytes] = []
        body = itertools.chain(top, rows)
        for line, cells in with_progress(body, "Reading", total=None, show=verbose):
            self._append(line, cells)

    def __len__(self) -> int:
        return len(self._rows)

    def row(self, row: int) -> list[str]:
        return self._rows[row].decode().split(JOINT)

    def columns(
        self, columns: Sequence[int], n_rows: int | None = None
    ) -> list[list[str]]:
        if not len(columns):
            return []
        cuts = max(columns) + 1
        rows = (row.decode().split(JOINT, cuts) for row in self._rows[:n_rows])
        picked = ([cells[column] for column in columns] for cells in rows)
        return [list(column) for column in zip(*picked, strict=True)]

    def _append(self, line: int, cells: list[str]) -> None:
        width = len(self.names)
        if len(cells) < width or "".join(cells[width:]).strip():
            raise DataFileError(
                f"line {line} has {len(cells):,} cell(s), but the header names "
                f"{width:,} columns."
            )
        joined = JOINT.join(cells[:width])
        if joined.count(JOINT) >= width:
            raise DataFileError(f"line {line} holds a control character.")
        check_size((len(self) + 1) * width)
        self.lines.append(line)
        self._rows.append(joined.encode())


def from_header(
    rows: Iterator[Row], label: str | None, *, is_sheet: bool = False
) -> Iterator[Row]:
    """The rows without the titles above the header."""
    top = _top(rows)
    start = _find_header([cells for _, cells in top], name_key(label or ""), is_sheet)
    return itertools.chain(top[start:], rows)


def _top(rows: Iterator[Row]) -> list[Row]:
    """The first rows, and fewer of them if they are very wide."""
    top, n_cells = [], 0
    for row in itertools.islice(rows, TOP_ROWS):
        top.append(row)
        n_cells += len(row[1])
        if n_cells > _TOP_CELLS and len(top) >= 10:
            break
    return top


def _find_header(rows: list[list[str]], label: str, is_sheet: bool) -> int:
    filled = [[i for i, cell in enumerate(row) if cell.strip()] for row in rows]
    wide = [number for number, places in enumerate(filled) if places[-1] > 0]
    if not wide:
        raise DataFileError(
            "no columns separated by comma, semicolon, tab, '|' or space."
        )
    for number in wide if label else []:
        # In the first column of a matrix, the label may start a row of classes.
        if label in map(name_key, rows[number][0 if is_sheet else 1 :]):
            return number
    width = median_high(filled[number][-1] + 1 for number in wide[len(wide) // 2 :])
    start = next(number for number in wide if filled[number][-1] + 2 >= width)

    def has_numbers(number: int) -> bool:
        return any(map(looks_numeric, rows[number][1:]))

    corner = name_key(rows[start][0])
    if start and width == 2 and has_numbers(start) and not ANNOTATION.fullmatch(corner):
        # R's header for a single sample has one cell, like a title.
        return start - 1
    # A note such as "Exported, today" can be as wide as a narrow table.
    while start + 1 < len(rows) and not has_numbers(start + 1):
        if (
            len(filled[start + 1]) <= len(filled[start])
            or name_key(rows[start + 1][0]) == label != ""
        ):
            break
        start += 1
    return start
