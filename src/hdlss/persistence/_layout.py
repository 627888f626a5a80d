"""How a kind of object is stored, and the check of one against that."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from hdlss._core.model import Model
from hdlss._core.state import get_state
from hdlss.persistence._checks import Check, Sizes, require


@dataclass(frozen=True)
class Layout:
    """A class, and a check for each field that a file stores of it.

    ``rules`` pairs a complaint with a test of the whole object.
    """

    kind: type
    fields: dict[str, Check]
    rules: dict[str, Callable[[Any], Any]] = field(default_factory=dict)

    def values(self, value: Any) -> dict[str, Any]:
        """By stored name. Feature names and a reading may be absent."""
        read: Any = get_state if isinstance(value, Model) else getattr
        return {
            name: read(value, name)
            for name in self.fields
            if name not in ("feature_names_in_", "reading_") or hasattr(value, name)
        }

    def check(self, value: Any, sizes: Sizes) -> None:
        for name, item in self.values(value).items():
            try:
                self.fields[name](item, sizes)
            except ValueError as error:
                raise ValueError(f"{name} {error}") from None
        for complaint, holds in self.rules.items():
            require(holds(value), complaint)
