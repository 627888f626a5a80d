"""Reads a delimited table that has samples in rows and a column of labels."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hdlss._utils.arrays import Floats
from hdlss._utils.progress import with_progress
from hdlss.io._numbers import MISSING, NumberParser
from hdlss.io._rows import Row, TableError, name_key, read_rows, suggest

# 4 GB as numbers: 10,000 samples by 50,000 features.
MAX_CELLS = 500_000_000
# Row numbers often follow the classes, so as a feature they would give the label away.
_IDENTIFIER = re.compile(
    r"|unnamed: \d+|index|id|(sample|patient|subject|case|row)s?[ _.-]?(id|no|number)?"
)

_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,]\d{3})+[.,]\d+")


@dataclass(frozen=True)
class Table:
    """Features and labels. ``notices`` says what was merged or left out."""

    X: Floats
    y: NDArray[np.str_]
    feature_names: list[str]
    notices: list[str]


def read_table(
    path: Path,
    label: str,
    *,
    ignore: Sequence[str] = (),
    decimal: str | None = None,
    encoding: str = "utf-8-sig",
    verbose: bool = False,
) -> Table:
    """Read the file, or raise a ``TableError`` that names it and the cause."""
    try:
        rows = read_rows(path, label, encoding)
        return _read(rows, label, ignore, decimal, verbose)
    except TableError as error:
        raise TableError(f"{path}: {error}") from None


def _read(
    rows: Iterator[Row],
    label: str,
    ignore: Sequence[str],
    decimal: str | None,
    verbose: bool,
) -> Table:
    names, rows = _header_and_body(rows)
    label_column = _find_label(names, label)
    columns, identifiers = _feature_columns(names, label_column, ignore)
    features = [names[column] for column in columns]
    parser = NumberParser(features, decimal)

    values: list[Floats] = []
    labels, lines, unlabelled = [], [], []
    for line, cells in with_progress(rows, "Reading", total=None, show=verbose):
        if name_key(cells[label_column]) in MISSING:
            unlabelled.append(line)
            continue
        if (len(values) + 1) * len(columns) > MAX_CELLS:
            raise TableError(f"more than {MAX_CELLS:,} values, which is the limit.")
        values.append(parser.parse(line, [cells[column] for column in columns]))
        labels.append(cells[label_column].strip())
        lines.append(line)
    if not values:
        raise TableError(f"no row has a label in column {names[label_column]!r}.")

    X = np.array(values)
    text_columns = _check_numbers(X, parser, features, lines)
    y, notices = _merge_spellings(labels)
    if identifiers:
        notices.append(f"Left out as identifiers: {_listed(identifiers)}.")
    if text_columns:
        listed = _listed([features[column] for column in text_columns])
        notices.append(f"Left out as text: {listed}.")
    if unlabelled:
        notices.append(f"Left out for want of a label: line {_listed(unlabelled)}.")
    kept = np.delete(np.arange(len(features)), text_columns)
    if not len(kept):
        raise TableError("no column holds numbers.")
    return Table(X[:, kept], y, [features[column] for column in kept], notices)


def _header_and_body(rows: Iterator[Row]) -> tuple[list[str], Iterator[Row]]:
    """The names, and rows that have exactly one cell for each."""
    names = [name.strip() for name in next(rows)[1]]
    first = next(rows, None)
    if first is None:
        raise TableError("there are no rows under the header.")
    if len(first[1]) == len(names) + 1 and first[1][-1].strip():
        # R writes no name above its row names.
        names.insert(0, "")
    while not names[-1]:
        names.pop()

    def body(row: Row | None) -> Iterator[Row]:
        while row:
            line, cells = row
            if len(cells) < len(names) or "".join(cells[len(names) :]).strip():
                raise TableError(
                    f"line {line} has {len(cells):,} cell(s), but the header names "
                    f"{len(names):,} columns."
                )
            yield row
            row = next(rows, None)

    return names, body(first)


def _find_label(names: list[str], label: str) -> int:
    exact = [i for i, name in enumerate(names) if name == label]
    found = exact or [i for i, n in enumerate(names) if name_key(n) == name_key(label)]
    if len(found) != 1:
        raise TableError(f"{len(found)} columns are named {label!r}; one must be.")
    return found[0]


def _feature_columns(
    names: list[str], label_column: int, ignore: Sequence[str]
) -> tuple[list[int], list[str]]:
    """The columns to read, and the names of those passed over as identifiers."""
    keys = [name_key(name) for name in names]
    for name in ignore:
        if name_key(name) not in keys:
            raise TableError(f"no column is named {name!r}. {suggest(name, names)}")
    ignored = {name_key(name) for name in ignore}
    columns, identifiers = [], []
    for column, key in enumerate(keys):
        if column == label_column or key in ignored:
            continue
        if _IDENTIFIER.fullmatch(key):
            identifiers.append(names[column] or f"unnamed column {column + 1}")
        else:
            columns.append(column)
    return columns, identifiers


def _check_numbers(
    X: Floats, parser: NumberParser, features: list[str], lines: list[int]
) -> list[int]:
    """Refuse text among numbers, and infinity. Return the columns of text alone."""
    for column, cell in parser.first_text.items():
        if _GROUPED.fullmatch(cell.text):
            raise TableError(
                f"{cell}, which seems to group thousands. Name the decimal mark with "
                "--decimal."
            )
        # (1.5) or 12% is a number in a form that is not read, rather than a word.
        is_word = any(map(str.isalpha, cell.text))
        if not (is_word and np.isnan(X[:, column]).all()):
            raise TableError(
                f"{cell}, which is not a number. Correct it, write NA if it is "
                "missing, or leave the column out with --ignore."
            )
    parser.check_marks()
    if (infinite := np.argwhere(np.isinf(X))).size:
        row, column = infinite[0]
        raise TableError(
            f"line {lines[row]}, column {features[column]!r} is infinite. "
            "Write NA if it is missing."
        )
    return sorted(parser.first_text)


def _merge_spellings(labels: list[str]) -> tuple[NDArray[np.str_], list[str]]:
    """Give labels that differ only in case or spacing their commonest spelling."""
    spellings: dict[str, list[str]] = {}
    for spelling, _ in Counter(labels).most_common():
        spellings.setdefault(name_key(spelling), []).append(spelling)
    notices = [
        f"Read {_listed(others)} as the label {usual!r}."
        for usual, *others in spellings.values()
        if others
    ]
    return np.array([spellings[name_key(label)][0] for label in labels]), notices


def _listed(items: Sequence[object], most: int = 5) -> str:
    shown = ", ".join(map(repr, items[:most]))
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"
