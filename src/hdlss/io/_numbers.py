"""Turns rows of cells into numbers, whichever decimal mark they use."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import compress

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from hdlss._utils.arrays import Floats, Mask
from hdlss._utils.text import name_key, shortened
from hdlss.io._names import MISSING
from hdlss.io._request import DataFileError

# ASCII's unit separator, which joins the cells of a row.
JOINT = "\x1f"
_MINUS = "\N{MINUS SIGN}"
_NUMBER = re.compile(rf"\s*[+{_MINUS}-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?\s*")
_MAY_BE_THOUSANDS = re.compile(rf"\s*[+{_MINUS}-]?[1-9]\d{{0,2}},\d{{3}}\s*")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,]\d{3})+[.,]\d+")
_DOT_THOUSANDS = re.compile(rf"\s*[+{_MINUS}-]?[1-9]\d{{0,2}}\.\d{{3}}\s*")
_HUNDREDS = re.compile(r"\s*[1-9]\d\d\s*")
# A lone row of fewer cells may be one sample's age and weight beside its measurements.
_LEAST_IN_LONE_ROW = 6
# Words for a missing number, that could be a class elsewhere.
_MISSING_VALUES = {
    *("filtered", "no data", "n. def."),
    *("#div/0!", "#num!", "#value!", "#ref!", "#name?", "#null!"),
}
# What assay software writes for a value above its range: Biocrates and Olink, Luminex,
# pharmacokinetic reports, and plate readers. It is matched without spaces.
_ABOVE_RANGE = re.compile(
    r"(>|above)(ul?oq|ulq|ulod|max|range|limit)|oor>|>oor|alq|aql|overflow|ovrflw"
)
# Such a cell holds this until its feature's other values are known.
ABOVE_LIMIT = np.finfo(np.float64).max
# By decimal mark: a number that is well formed with it, and with any groups of three.
_WELL_FORMED = {
    mark: re.compile(
        rf"[+{_MINUS}-]?(\d*|[1-9]\d{{0,2}}([{other}]\d{{3}})+)([{mark}]\d*)?"
        r"(?<=[\d.,])([eE][+-]?\d+)?"
    )
    for mark, other in (".,", ",.")
}
_DOUBLE = r"[+-]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?|inf(inity)?|nan)"
_ONE_A_LINE = bytes.maketrans(JOINT.encode(), b"\n")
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
                "`decimal=`."
            )
        if self.text.lstrip().startswith(">"):
            return DataFileError(
                f"{self}, which seems to be above a limit. As a missing value it could "
                "count as low: write the limit as a plain number, or '> ULOQ'."
            )
        return DataFileError(
            f"{self}, which is not a finite number. Correct it, name it in `missing=` "
            "if it means a missing value, or leave the column out with `ignore=`."
        )


def looks_numeric(cell: str) -> bool:
    return len(cell) < 100 and bool(_NUMBER.fullmatch(cell))


def ungrouped_number(cell: str) -> float | None:
    """The value of a cell that groups no thousands, so that a comma marks decimals."""
    return float(_with_plain_marks(cell)) if looks_numeric(cell) else None


def _with_plain_marks(text: str) -> str:
    return text.replace(",", ".").replace(_MINUS, "-")


def words_for_missing(missing: Sequence[str]) -> frozenset[str]:
    """The keys of the words that stand for a missing number, with the user's own."""
    return MISSING | _MISSING_VALUES | set(map(name_key, missing))


def blank_codes(values: Floats, missing: Sequence[str]) -> None:
    """Put NaN for the numbers that the user named as missing, in any spelling."""
    for word in missing:
        with suppress(ValueError):
            values[values == float(word.replace(",", "."))] = np.nan


def marks_shown(cells: Iterable[str]) -> dict[str, str]:
    """Find the decimal marks that these cells prove, each with a cell that does."""
    shown: dict[str, str] = {}
    for cell in cells:
        mark = mark_shown(cell)
        if mark is not None:
            shown.setdefault(mark, cell)
    return shown


def mark_shown(cell: str) -> str | None:
    """The decimal mark, if only one makes a number of this cell: 12.5 or 1,250.5."""
    cell = cell.strip()
    if len(cell) > 100 or not any(map(str.isdigit, cell)):
        return None
    marks = [mark for mark, form in _WELL_FORMED.items() if form.fullmatch(cell)]
    return marks[0] if len(marks) == 1 else None


def has_grouped_look(cells: Iterable[str]) -> bool:
    """Whether whole hundreds stand among the cells, as 836 does beside 1.230."""
    return any(map(_HUNDREDS.fullmatch, cells))


def is_word(text: str) -> bool:
    """(1.5) or 12% is no word, but a number in a form that is not read."""
    if any(map(str.isalpha, text)) or not any(map(str.isdigit, text)):
        return True
    return bool(_DATE.fullmatch(text.strip()))


def _doubles(joined: str, missing_words: list[str]) -> Floats:
    """Parse joined cells, by Arrow's reader. Unlike pandas's, it is exact."""
    lines = joined.encode().translate(_ONE_A_LINE) + b"\n"
    table = csv.read_csv(
        pa.py_buffer(lines),
        csv.ReadOptions(use_threads=False, column_names=["value"]),
        csv.ParseOptions(delimiter=JOINT, quote_char=False, ignore_empty_lines=False),
        csv.ConvertOptions(
            column_types={"value": pa.float64()}, null_values=missing_words
        ),
    )
    return np.array(table["value"].to_numpy())


class NumberParser:
    """Parses one batch of rows after another.

    ``decimal`` is the decimal mark; the other mark then groups thousands. With None
    either is accepted, and ``check_marks`` says whether the file was consistent.
    """

    def __init__(
        self, names: list[str], decimal: str | None, missing: Sequence[str]
    ) -> None:
        self.missing_words = words_for_missing(missing)
        self._usual_missing_words = sorted(
            {
                "NaN",
                *self.missing_words,
                *map(str.upper, self.missing_words),
                *map(str.title, self.missing_words),
            }
        )
        self._names = names
        self._decimal = decimal
        self._first: dict[str, Cell] = {}
        self._grouping = grouping = "," if decimal == "." else "."
        self._grouped = re.compile(
            rf"\s*[+{_MINUS}-]?[1-9]\d{{0,2}}([{grouping}]\d{{3}})+([{decimal}]\d*)?\s*"
        )

    def note_marks(self, rows: list[tuple[int, str]], text: str) -> None:
        """Of joined rows with their line numbers; ``text`` is all of them."""
        if self._decimal is not None:
            return
        for mark, kind in [(".", "point"), (",", "comma")]:
            if kind not in self._first and mark in text:
                self._find_mark(mark, kind, rows)

    def plain(self, joined: str) -> str:
        """With numbers as Python writes them."""
        if self._decimal is not None and self._grouping in joined:
            joined = JOINT.join(map(self._ungrouped, joined.split(JOINT)))
        return _with_plain_marks(joined)

    def parse(self, joined: str) -> tuple[Floats, Mask]:
        """The cells' values, with NaN if missing or text; and which are text."""
        plain = self.plain(joined).replace("\n", " ").replace("\r", " ")
        with suppress(pa.ArrowInvalid):
            values = _doubles(plain, self._usual_missing_words)
            return values, np.zeros(len(values), dtype=bool)
        # Some cell is no number, and no missing value in a usual spelling. Blank all
        # such.
        codes, cells = pd.factorize(np.array(joined.split(JOINT), dtype=object))
        numbers = pd.Series(self.plain(JOINT.join(cells)).split(JOINT)).str.strip()
        is_number = numbers.str.fullmatch(_DOUBLE, case=False).to_numpy(bool)
        values = _doubles(
            JOINT.join(numbers.where(is_number, "").str.lstrip("+")), [""]
        )
        is_text = np.zeros(len(cells), dtype=bool)
        for place in np.flatnonzero(~is_number).tolist():
            key = name_key(cells[place])
            if key not in self.missing_words and _ABOVE_RANGE.fullmatch(
                key.replace(" ", "")
            ):
                values[place] = ABOVE_LIMIT
            else:
                is_text[place] = key not in self.missing_words
        return values[codes], is_text[codes]

    def check_marks(self, rows: Iterable[str], values: Floats) -> None:
        """Refuse ambiguous marks, given all the joined rows and their values."""
        self._check_dots(rows, values)
        comma = self._first.get("comma")
        point = self._first.get("point")
        if point and (either := comma or self._first.get("doubtful")):
            raise DataFileError(
                f"two decimal marks: {point}, but {either}. If one groups thousands, "
                "name the other with `decimal=`."
            )
        doubtful = self._first.get("doubtful")
        if doubtful and not comma:
            raise DataFileError(
                f"{doubtful}, where the comma may mark decimals or thousands. "
                "Pass `decimal=','` or `decimal='.'`."
            )

    def _check_dots(self, rows: Iterable[str], values: Floats) -> None:
        """Refuse counts such as 1.230 beside 836, if every dot could group thousands.

        All rows are judged, as a table sorted by size has its hundreds far down.
        """
        point = self._first.get("point")
        if point is None or not _DOT_THOUSANDS.fullmatch(point.text):
            return
        is_hundreds = (values >= 100) & (values < 1000)
        if not is_hundreds.any():
            return
        has_dot = np.isfinite(values)
        for row, joined in enumerate(rows):
            cells = joined.split(JOINT)
            has_dot[row] &= ["." in cell for cell in cells]
            if not all(map(_DOT_THOUSANDS.fullmatch, compress(cells, has_dot[row]))):
                return
        # A row or a column of whole numbers, such as weights, is no such case.
        is_hundreds &= ~has_dot
        n_rows, n_columns = values.shape
        if n_columns > 1:
            is_hundreds &= has_dot.any(axis=1, keepdims=True)
        if n_rows > 1 or n_columns < _LEAST_IN_LONE_ROW:
            is_hundreds &= has_dot.any(axis=0)
        if is_hundreds.any():
            raise DataFileError(
                f"{point}, where the dot may mark decimals or thousands. Pass "
                "`decimal='.'` or, for thousands, `decimal=','`."
            )

    def _ungrouped(self, cell: str) -> str:
        # Anything but whole groups of three digits is left to fail as text.
        valid = self._grouping in cell and self._grouped.fullmatch(cell)
        return cell.replace(self._grouping, "" if valid else "?")

    def _find_mark(self, mark: str, kind: str, rows: list[tuple[int, str]]) -> None:
        for line, joined in rows:
            for column, cell in enumerate(
                joined.split(JOINT) if mark in joined else []
            ):
                if mark in cell and looks_numeric(cell):
                    found = "doubtful" if _MAY_BE_THOUSANDS.fullmatch(cell) else kind
                    self._first.setdefault(found, Cell(line, self._names[column], cell))
                    if found == kind:
                        return
