"""Names, and pieces of messages."""

import re
from collections.abc import Callable, Sequence
from typing import Any


def listed(
    items: Sequence[Any], most: int = 5, show: Callable[[Any], str] = repr
) -> str:
    """The first few items, and a count of the rest."""
    shown = ", ".join(map(show, items[:most]))
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def shortened(text: str, most: int = 40) -> str:
    return text if len(text) <= most else f"{text[:most]}..."


def name_key(name: str) -> str:
    """What is left of a name when letter case and spacing do not count."""
    return " ".join(name.split()).casefold()


def label_key(text: str) -> str:
    """As ``name_key``, and 1.0 is 1."""
    return re.sub(r"^(-?\d+)\.0$", r"\1", name_key(text))


def aligned(rows: list[list[str]]) -> str:
    """A table with its first column to the left, and the others to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            [row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]
        ).rstrip()
        for row in rows
    )
