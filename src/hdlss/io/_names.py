"""The names of columns, samples, features and classes, as people write them."""

import re
from collections import Counter
from collections.abc import Sequence
from difflib import get_close_matches

from hdlss._utils.text import label_key, listed, name_key, shortened
from hdlss.io._request import DataFileError

MISSING = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null"})

_NO_NAME = r"|unnamed: \d+|\.\.\.\d+"
_SUFFIX = r"s?[ _.-]?(id|no|code|number|name|symbol|title|accession|description)?s?"
# R's read.csv calls an unnamed column X.
_ROW_NAMES = re.compile(rf"{_NO_NAME}|x")
SAMPLE_ID = re.compile(
    rf"{_NO_NAME}|index|id|barcode|(sample|patient|subject|case|row){_SUFFIX}"
)
# Row numbers, batches and dates often follow the classes, and would give them away.
BATCH = re.compile(rf"batch{_SUFFIX}|(.*[ _.-])?date([ _.-].*)?")
NO_FEATURE = re.compile(f"{SAMPLE_ID.pattern}|{BATCH.pattern}")
ANNOTATION = re.compile(
    rf"{_NO_NAME}|index|id|id_ref|name|description|symbol|chr|chrom|chromosome|start"
    r"|end|strand|(effective_?)?length|locus"
    r"|(row|gene|probe|probe[ _]?set|feature|transcript|protein|entrez|ensembl|hugo"
    rf"|hgnc|refseq|uniprot|ncbi)([ _.-]?gene)?{_SUFFIX}"
)


def is_missing(text: str) -> bool:
    return name_key(text) in MISSING


def find_name(names: Sequence[str], wanted: str | None) -> int | None:
    """Its place, in any letter case unless one name is spelt exactly so."""
    if wanted is None:
        return None
    key = name_key(wanted)
    found = [i for i, name in enumerate(names) if name == wanted] or [
        i for i, name in enumerate(names) if name_key(name) == key
    ]
    if len(found) > 1:
        raise DataFileError(f"{len(found)} columns are named {wanted!r}; one must be.")
    return found[0] if found else None


def require_name(names: Sequence[str], wanted: str, kind: str = "column") -> int:
    place = find_name(names, wanted)
    if place is None:
        raise DataFileError(no_such_name(names, wanted, kind))
    return place


def no_such_name(names: Sequence[str], wanted: str, kind: str = "column") -> str:
    shown = [repr(shortened(name)) for name in names]
    if len(shown) > 12:
        shown[4:-4] = ["..."]
    hint = f"The {kind}s are {', '.join(shown)}." if shown else f"It has no {kind}s."
    if close := get_close_matches(wanted, names, n=1, cutoff=0.7):
        hint = f"Did you mean {close[0]!r}?"
    return f"no {kind} is named {wanted!r}. {hint}"


def overlap(first: Sequence[str], second: Sequence[str]) -> float:
    """The share of all their names that two lists have in common."""
    ours, theirs = (set(map(name_key, names)) - MISSING for names in (first, second))
    return len(ours & theirs) / max(len(ours | theirs), 1)


def counts_up(cells: Sequence[str]) -> bool:
    return any(
        all(cell.strip() == str(number) for number, cell in enumerate(cells, first))
        for first in (0, 1)
    )


def is_row_counter(name: str, cells: Sequence[str]) -> bool:
    """Whether this is the column of row numbers that R and pandas write."""
    return is_row_numbers(name, cells) and counts_up(cells)


def is_row_numbers(name: str, cells: Sequence[str]) -> bool:
    """The same, perhaps filtered or sorted."""
    return bool(_ROW_NAMES.fullmatch(name_key(name))) and all(map(str.isdecimal, cells))


def repeated(names: Sequence[str]) -> list[str]:
    """One spelling of each name that occurs twice, in any letter case."""
    counts = Counter(map(name_key, names))
    return list({name_key(n): n for n in names if counts[name_key(n)] > 1}.values())


def merge_spellings(texts: Sequence[str], kind: str) -> tuple[list[str], list[str]]:
    """Each text in its commonest case and spacing, and a notice of each change."""
    spellings: dict[str, list[str]] = {}
    for spelling, _ in Counter(texts).most_common():
        spellings.setdefault(label_key(spelling), []).append(spelling)
    notices = [
        f"Read {listed(changed)} as the {kind} {found[0].strip()!r}."
        for found in spellings.values()
        if len(found) > 1 and (changed := [s for s in found if s != found[0].strip()])
    ]
    return [spellings[label_key(text)][0].strip() for text in texts], notices
