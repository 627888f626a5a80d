"""Progress bars."""

from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")


def with_progress(
    items: Iterable[Item], description: str, *, total: int | None, show: bool
) -> Iterable[Item]:
    """Pass the items through, with a bar on standard error if ``show``."""
    if not show:
        return items
    return tqdm(items, desc=description, total=total, leave=False, mininterval=0.5)
