"""Reads sets of genes."""

import re
from collections import Counter
from os import PathLike
from pathlib import Path

from hdlss.io._delimited import read_lines
from hdlss.io._request import DataFileError, naming

_WEIGHT = re.compile(r",\s*[-+]?[\d.]+(e[-+]?\d+)?$", re.IGNORECASE)


def read_gene_sets(
    path: str | PathLike[str], encoding: str = "utf-8-sig"
) -> dict[str, list[str]]:
    """Read a GMT file: on each line a name, a description and genes, between tabs.

    Weights after the genes and a comma, as Enrichr writes, are dropped. A second set of
    one name gets a number after that.
    """
    sets: dict[str, list[str]] = {}
    path = Path(path).expanduser()
    with naming(path):
        lines = (line.split("\t") for line in read_lines(path, encoding))
        rows = [[cell.strip().strip('"') for cell in cells] for cells in lines]
        if ".gmx" in path.name.lower() or _has_row_of_descriptions(rows):
            raise DataFileError(
                "this is a GMX file, with a set in each column. Transpose it, as a "
                "spreadsheet's Paste Special does, and save it with tabs as a GMT file."
            )
        repeats = Counter[str]()
        for name, *cells in rows:
            genes = list(filter(None, cells[1:]))
            if all(map(_WEIGHT.search, genes)):
                genes = [_WEIGHT.sub("", gene) for gene in genes]
            if not genes or set(genes) == set(sets.get(name, ())):
                continue
            repeats[name] += 1
            sets[f"{name} ({repeats[name]})" if name in sets else name] = genes
        if not sets:
            raise DataFileError(
                "it has no gene set. A GMT file has a name, a description and the "
                "genes on each line, with tabs between them."
            )
    return sets


def _has_row_of_descriptions(rows: list[list[str]]) -> bool:
    """A GMX file's second row mostly says "na" for every set."""
    return len(rows) > 2 and {cell.lower() for cell in rows[1]} == {"na"}
