"""Messages that name samples on a terminal, and name none in a report."""

from collections.abc import Callable, Sequence
from typing import Any, Self

from hdlss._utils.text import identified


class Remark(str):
    """A message that may name people, with an ``anonymous`` version that does not."""

    anonymous: str

    def __new__(cls, text: str, anonymous: str) -> Self:
        remark = super().__new__(cls, text)
        remark.anonymous = anonymous
        return remark

    def __getnewargs__(self) -> tuple[str, str]:  # type: ignore[override]
        return str(self), self.anonymous


def naming_samples(
    before: str,
    names: Sequence[Any],
    after: str = ".",
    most: int = 5,
    show: Callable[[Any], str] = repr,
) -> Remark:
    """Put the first few names, in brackets, between two parts of a message."""
    return Remark(f"{before} ({identified(names, most, show)}){after}", before + after)


def listing_samples(what: str, names: Sequence[Any], most: int = 5) -> Remark:
    """List the names after a heading. The anonymous version counts them."""
    return Remark(f"{what}: {identified(names, most)}.", f"{what}: {len(names):,}.")


def anonymous(message: str) -> str:
    """The message as a report may show it."""
    return message.anonymous if isinstance(message, Remark) else message
