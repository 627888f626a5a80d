"""The kinds of outcome, by name."""

from hdlss._core.outcomes.base import Outcome
from hdlss._core.outcomes.classes import Classes
from hdlss._core.outcomes.numbers import Numbers
from hdlss._core.outcomes.survival import Survival

OUTCOMES: dict[str, type[Outcome]] = {
    kind.name: kind for kind in (Classes, Numbers, Survival)
}
