"""Turns rows of cells into numbers, whichever decimal mark they use."""

import re
from dataclasses import dataclass

import numpy as np

from hdlss._utils.arrays import Floats
from hdlss.io._rows import TableError

MISSING = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null"})
_MAY_BE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
# Spreadsheets and word processors write a true minus sign.
_AS_PYTHON = str.maketrans({",": ".", "\N{MINUS SIGN}": "-"})


@dataclass(frozen=True)
class Cell:
    line: int
    name: str
    text: str

    def __str__(self) -> str:
        shown = self.text if len(self.text) <= 40 else self.text[:40] + "..."
        return f"line {self.line}, column {self.name!r} holds {shown!r}"


class NumberParser:
    """Parses one row after another, and remembers the cells that need a verdict.

    ``decimal`` is the decimal mark; the other mark then groups thousands. With None
    either is accepted, and ``check_marks`` says whether the file was consistent.
    """

    def __init__(self, names: list[str], decimal: str | None) -> None:
        self.first_text: dict[int, Cell] = {}
        self._names = names
        self._decimal = decimal
        self._first: dict[str, Cell] = {}
        grouping = "," if decimal == "." else "."
        self._grouping = grouping
        self._grouped = re.compile(
            rf"[+-]?[1-9]\d{{0,2}}([{grouping}]\d{{3}})+([{decimal}]\d*)?"
        )

    def parse(self, line: int, cells: list[str]) -> Floats:
        """The row's values, with NaN for a missing one and for text."""
        return np.array([self._value(line, *cell) for cell in enumerate(cells)])

    def check_marks(self) -> None:
        comma = self._first.get("comma")
        if (point := self._first.get("point")) and (
            either := comma or self._first.get("doubtful")
        ):
            raise TableError(
                f"two decimal marks: {point}, but {either}. If one groups thousands, "
                "name the other with --decimal."
            )
        if (doubtful := self._first.get("doubtful")) and not comma:
            raise TableError(
                f"{doubtful}, where the comma may mark decimals or thousands. "
                "Pass --decimal ',' or --decimal '.'."
            )

    def _value(self, line: int, column: int, cell: str) -> float:
        text = cell = cell.strip()
        if self._decimal and self._grouping in text:
            # Anything but whole groups of three digits is left to fail as text.
            valid = self._grouped.fullmatch(text)
            text = text.replace(self._grouping, "" if valid else "?")
        try:
            # Python reads 1_2 as twelve, but in a table it is a name.
            value = float("?" if "_" in text else text.translate(_AS_PYTHON))
        except ValueError:
            if cell.casefold() not in MISSING and column not in self.first_text:
                self.first_text[column] = Cell(line, self._names[column], cell)
            return np.nan
        if self._decimal is None and (mark := _mark(text)) and mark not in self._first:
            self._first[mark] = Cell(line, self._names[column], cell)
        return value


def _mark(number: str) -> str | None:
    if "," in number:
        return "doubtful" if _MAY_BE_THOUSANDS.fullmatch(number) else "comma"
    return "point" if "." in number else None
