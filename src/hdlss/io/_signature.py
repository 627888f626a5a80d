"""Reads a published signature: a list, weights, up and down sets, or a GMT."""

import re
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from hdlss._utils.text import feature_key, listed
from hdlss.io._delimited import delimited_rows, read_lines
from hdlss.io._feature_list import is_heading
from hdlss.io._gene_sets import read_gene_sets
from hdlss.io._numbers import ungrouped_number
from hdlss.io._request import DataFileError, naming

Signature = list[str] | dict[str, list[str]] | pd.Series
_WEIGHT = re.compile(
    r"(lasso|cox)?\W*(weights?|coef(ficient)?s?|betas?|estimate|s[01]|x)"
)
_NO_FEATURE = re.compile(r"\(?intercept\)?|totals?")
_MOST_TITLES = 5
_SIDES = {"up": "up", "+": "up", "down": "down", "dn": "down", "-": "down"}


def read_signature(path: str | PathLike[str], encoding: str = "utf-8-sig") -> Signature:
    """Read a signature, in a form that ``signatures=`` takes.

    A file with a feature on each line gives a list. A further column of numbers gives
    their weights, if it has no heading or one such as ``weight`` or ``coefficient``.
    A column of ``up`` and ``down``, or two columns so headed, gives those sets. A GMT
    file holds one set, or two whose names end in ``UP`` and ``DN``.
    """
    path = Path(path).expanduser()
    if ".gmt" in path.name.lower():
        sets = read_gene_sets(path, encoding)
        with naming(path):
            return _of_sets(sets)
    with naming(path):
        lines = [line for line in read_lines(path, encoding) if line.strip()]
        if not any(re.search('[\t,;"]', line) for line in lines[-2:]):
            return _of_rows([_words_of(line) for line in lines])
        rows = delimited_rows(iter(lines), None)
        return _of_rows([[cell.strip() for cell in cells] for _, cells in rows])


def _words_of(line: str) -> list[str]:
    """A name may hold spaces, so only a weight or a direction after it is parted."""
    *name, last = line.split()
    is_value = _is_value(last) or _WEIGHT.fullmatch(last.lower())
    return [" ".join(name), last] if name and is_value else [line.strip()]


def _of_sets(sets: dict[str, list[str]]) -> Signature:
    if len(sets) == 1:
        return next(iter(sets.values()))
    sides = {_side(re.split("[_ .]", name)[-1]): genes for name, genes in sets.items()}
    if len(sets) > 2 or sides.keys() != {"up", "down"}:
        raise DataFileError(
            f"it holds the sets {listed(list(sets))}. A signature is one set, or two "
            "whose names end in UP and DN."
        )
    return {"up": sides["up"], "down": sides["down"]}


def _of_rows(rows: list[list[str]]) -> Signature:
    if not rows:
        raise DataFileError("it is empty.")
    if len(rows) == 1 and all(ungrouped_number(cell) is None for cell in rows[0]):
        return list(filter(None, rows[0]))
    table = pd.DataFrame(rows).fillna("")
    table = table.loc[:, (table != "").any()]
    is_full = (table != "").sum(axis=1) >= min(table.shape[1], 2)
    table = table.loc[is_full.idxmax() :]  # A title stands alone above the table.
    headings = [feature_key(cell) for cell in table.iloc[0]]
    if sorted(map(_side, headings)) == ["down", "up"]:
        columns = table.iloc[1:].to_numpy().T.tolist()
        return {
            _side(side): list(filter(None, names))
            for side, names in zip(headings, columns, strict=True)
        }
    if table.shape[1] == 1:
        return _below_heading(table.iloc[:, 0].tolist())
    has_values = table.map(_is_value).any(axis=1).to_numpy()
    n_above = int(has_values.argmax())
    if not has_values.any():
        n_above = int(not headings[0] or is_heading(headings[0]))
    if n_above:
        headings = [feature_key(cell) for cell in table.iloc[n_above - 1]]
        table = table.iloc[n_above:].set_axis(headings, axis=1)
    return _of_table(table, has_headings=n_above > 0)


def _below_heading(cells: list[str]) -> list[str]:
    """A heading may stand under titles. A name may hold spaces, as a title does."""
    has_spaces = " " in cells[-1]
    headings = [
        row
        for row, cell in enumerate(cells[:-1][:_MOST_TITLES])
        if is_heading(cell)
        and not (has_spaces and " " in cell)
        and (row == 0 or len(cell) > 3)
    ]
    return cells[max(headings, default=-1) + 1 :]


def _of_table(table: pd.DataFrame, has_headings: bool) -> Signature:
    """The first column names the features, unless it numbers or weighs them."""
    if _WEIGHT.fullmatch(str(table.columns[0])):
        table = table.iloc[:, np.roll(np.arange(table.shape[1]), -1)]
    numbering = [str(number) for number in range(len(table) + 1)]
    is_numbered = table.iloc[:, 0].tolist() in (numbering[1:], numbering[:-1])
    if is_numbered:
        table = table.iloc[:, 1:]
    table = table[~table.iloc[:, 0].str.lower().str.fullmatch(_NO_FEATURE)]
    names = table.iloc[:, 0]
    others = [cells for _, cells in table.iloc[:, 1:].items()]
    if has_headings:
        weights = [cells for cells in others if _WEIGHT.fullmatch(str(cells.name))]
    else:
        weights = [
            cells for cells in others if cells.map(ungrouped_number).notna().any()
        ]
    directions = [cells for cells in others if cells.map(_side).all()]
    if directions and not weights:
        sides = directions[0].map(_side)
        return {side: names[sides == side].tolist() for side in ("up", "down")}
    if len(weights) == 1:
        # R prints a zero of a sparse matrix as a dot.
        values = weights[0].replace(".", "0").map(ungrouped_number)
        if values.isna().any():
            raise DataFileError(
                f"the weight of {listed(names[values.isna()].tolist())} is not a "
                "number."
            )
        return pd.Series(values.to_numpy(float), names.tolist())
    if weights or any(cells.map(ungrouped_number).notna().all() for cells in others):
        raise DataFileError(
            "it is unclear which of its columns, if any, holds the weights. Head that "
            "one 'weight', or keep the names alone to have them refitted."
        )
    return names.tolist()


def _is_value(cell: str) -> bool:
    return ungrouped_number(cell) is not None or bool(_side(cell))


def _side(cell: str) -> str:
    """Up or down, in any usual spelling; else empty."""
    return _SIDES.get(re.sub(r"\W?regulated$", "", cell.lower()), "")
