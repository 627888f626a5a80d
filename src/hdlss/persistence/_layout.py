"""How a kind of object is stored, and the check of one against that."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from hdlss._core.classifier import Classifier
from hdlss._core.state import get_state
from hdlss.persistence._checks import Check, Sizes, require


@dataclass(frozen=True)
class Layout:
    """The keys are the names in the file, which never change.

    ``renamed`` gives the code's name for a field, where it differs. ``added`` gives
    the values of fields and parameters in the files written before they existed.
    ``rules`` pairs a complaint with a test of the whole object.
    """

    kind: type
    fields: dict[str, Check]
    renamed: dict[str, str] = field(default_factory=dict)
    added: dict[str, Any] = field(default_factory=dict)
    rules: dict[str, Callable[[Any], Any]] = field(default_factory=dict)

    def values(self, value: Any) -> dict[str, Any]:
        """By stored name. Only ``feature_names_in_`` may be absent."""
        read: Any = get_state if isinstance(value, Classifier) else getattr
        return {
            name: read(value, self.renamed.get(name, name))
            for name in self.fields
            if name != "feature_names_in_" or hasattr(value, name)
        }

    def check(self, value: Any, sizes: Sizes) -> None:
        for name, item in self.values(value).items():
            try:
                self.fields[name](item, sizes)
            except ValueError as error:
                raise ValueError(f"{name} {error}") from None
        for complaint, holds in self.rules.items():
            require(holds(value), complaint)
