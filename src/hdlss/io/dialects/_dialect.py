"""What a dialect states. Every pattern matches a whole cell, in any letter case."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache

from hdlss._utils.choices import IN_COLUMNS

COUNTS, SHARES, INTENSITIES, OTHER = "counts", "proportions", "intensities", "other"


@dataclass(frozen=True)
class Block:
    """Columns of one quantity. With no group for the sample, the file is one."""

    columns: str
    kind: str | None = None


@dataclass(frozen=True)
class Dialect:
    name: str
    # It is recognised by a row that has a cell for each of these, ...
    header: tuple[str, ...]
    # ... and, if given, by a row near the top that starts with this.
    near: str | None = None
    # The names of a file that has no header; the last is always the last column's.
    unwritten_header: tuple[str, ...] = ()
    orientation: str = IN_COLUMNS
    # The columns that may name the rows, best first; and those that do so together.
    ids: tuple[str, ...] = ()
    joint_id: str | None = None
    # In a long table, the column of samples; ``ids`` then name the features.
    long_by: tuple[str, ...] = ()
    # The choices of ``part``, best first. With none, all but ``annotation`` is
    # values.
    blocks: dict[str, Block] = field(default_factory=dict)
    annotation: str | None = None
    # Rows that describe the columns.
    annotation_rows: str | None = None
    # Rows to drop: those marked in such a column, and those with such a name.
    flags: str | None = None
    dropped: str | None = None
    # Samples to drop.
    controls: str | None = None
    # The choices of ``part`` among rows, by their names, best first.
    row_parts: dict[str, str] = field(default_factory=dict)
    gaps: tuple[str, ...] = ()
    # If the program lists only what it detected: whether the rest is a "zero" or a
    # "gap".
    unlisted: str | None = None
    kind: str | None = None

    @property
    def key(self) -> str:
        """Its name for ``dialect``."""
        return dialect_key(self.name)


def dialect_key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


@lru_cache(maxsize=512)
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\s*(?:{pattern})\s*", re.IGNORECASE | re.DOTALL)


def matching(pattern: str | None, names: Iterable[str]) -> dict[int, re.Match[str]]:
    """By place."""
    if pattern is None:
        return {}
    found = enumerate(map(_compiled(pattern).fullmatch, names))
    return {place: match for place, match in found if match}
