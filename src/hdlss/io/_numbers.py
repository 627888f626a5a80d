"""Turns rows of cells into numbers, whichever decimal mark they use."""

import re
from dataclasses import dataclass

import numpy as np

from hdlss._utils.arrays import Floats, Mask
from hdlss._utils.text import shortened
from hdlss.io._names import MISSING
from hdlss.io._request import DataFileError

# ASCII's unit separator, which joins the cells of a row.
JOINT = "\x1f"
_MINUS = "\N{MINUS SIGN}"
_NUMBER = re.compile(rf"\s*[+{_MINUS}-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?\s*")
_MAY_BE_THOUSANDS = re.compile(rf"\s*[+{_MINUS}-]?[1-9]\d{{0,2}},\d{{3}}\s*")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,]\d{3})+[.,]\d+")
_DATE = re.compile(r"\d+[-/]\d+[-/]\d+.*|\d+\.\d\d?\.\d+")


@dataclass(frozen=True)
class Cell:
    line: int
    name: str
    text: str

    def __str__(self) -> str:
        text = shortened(self.text.strip())
        return f"line {self.line}, column {self.name!r} holds {text!r}"

    def not_a_number(self) -> DataFileError:
        if _GROUPED.fullmatch(self.text.strip()):
            return DataFileError(
                f"{self}, which seems to group thousands. Name the decimal mark with "
                "--decimal."
            )
        return DataFileError(
            f"{self}, which is not a finite number. Correct it, write NA if it is "
            "missing, or leave the column out with --ignore."
        )


def looks_numeric(cell: str) -> bool:
    return len(cell) < 100 and bool(_NUMBER.fullmatch(cell))


def is_word(text: str) -> bool:
    """(1.5) or 12% is no word, but a number in a form that is not read."""
    return any(map(str.isalpha, text)) or bool(_DATE.fullmatch(text.strip()))


class NumberParser:
    """Parses one row after another.

    ``decimal`` is the decimal mark; the other mark then groups thousands. With None
    either is accepted, and ``check_marks`` says whether the file was consistent.
    """

    def __init__(self, names: list[str], decimal: str | None) -> None:
        self._names = names
        self._decimal = decimal
        self._first: dict[str, Cell] = {}
        self._grouping = grouping = "," if decimal == "." else "."
        self._grouped = re.compile(
            rf"\s*[+{_MINUS}-]?[1-9]\d{{0,2}}([{grouping}]\d{{3}})+([{decimal}]\d*)?\s*"
        )

    def parse(self, line: int, cells: list[str], values: Floats, is_text: Mask) -> None:
        """Fill in the row's values, with NaN for a gap and for text."""
        plain = joined = JOINT.join(cells)
        if self._decimal is None:
            self._note_marks(line, cells, joined)
        elif self._grouping in joined:
            plain = JOINT.join(map(self._ungrouped, cells))
        # Python reads 1_2 as twelve, but in a table it is a name.
        plain = plain.replace(",", ".").replace(_MINUS, "-").replace("_", "?")
        numbers = map(float, cells if plain == joined else plain.split(JOINT))
        found: list[float] = []
        while len(found) < len(cells):
            try:
                # This loops in C, and keeps what it had read when a cell fails.
                found.extend(numbers)
            except ValueError:
                is_text[len(found)] = (
                    cells[len(found)].strip().casefold() not in MISSING
                )
                found.append(np.nan)
        values[:] = np.fromiter(found, np.float64, len(found))

    def check_marks(self) -> None:
        comma = self._first.get("comma")
        if (point := self._first.get("point")) and (
            either := comma or self._first.get("doubtful")
        ):
            raise DataFileError(
                f"two decimal marks: {point}, but {either}. If one groups thousands, "
                "name the other with --decimal."
            )
        if (doubtful := self._first.get("doubtful")) and not comma:
            raise DataFileError(
                f"{doubtful}, where the comma may mark decimals or thousands. "
                "Pass --decimal ',' or --decimal '.'."
            )

    def _ungrouped(self, cell: str) -> str:
        # Anything but whole groups of three digits is left to fail as text.
        valid = self._grouping in cell and self._grouped.fullmatch(cell)
        return cell.replace(self._grouping, "" if valid else "?")

    def _note_marks(self, line: int, cells: list[str], joined: str) -> None:
        for mark, kind in [(".", "point"), (",", "comma")]:
            if kind in self._first or mark not in joined:
                continue
            for column, cell in enumerate(cells):
                if mark in cell and looks_numeric(cell):
                    found = "doubtful" if _MAY_BE_THOUSANDS.fullmatch(cell) else kind
                    self._first.setdefault(found, Cell(line, self._names[column], cell))
                    if found == kind:
                        break
