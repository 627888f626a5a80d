"""Reads sets of genes."""

from os import PathLike
from pathlib import Path

from hdlss.io._delimited import read_lines
from hdlss.io._request import DataFileError, naming


def read_gene_sets(
    path: str | PathLike[str], encoding: str = "utf-8-sig"
) -> dict[str, list[str]]:
    """Read a GMT file: on each line a name, a description and genes, between tabs.

    A weight after a gene and a comma, as Enrichr writes, is dropped.
    """
    sets: dict[str, list[str]] = {}
    with naming(path := Path(path).expanduser()):
        for number, line in enumerate(read_lines(path, encoding), 1):
            name, *cells = (cell.strip().strip('"') for cell in line.split("\t"))
            genes = [gene for cell in cells[1:] if (gene := cell.partition(",")[0])]
            if name in sets and genes and set(genes) != set(sets[name]):
                raise DataFileError(f"line {number:,} is a second set named {name!r}.")
            if genes:
                sets[name] = genes
        if not sets:
            raise DataFileError(
                "it has no gene set. A GMT file has a name, a description and the "
                "genes on each line, with tabs between them."
            )
    return sets
