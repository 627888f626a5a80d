"""Finds the wording of a result's kind of outcome."""

from hdlss.evaluation.wording._of_classes import OfClasses
from hdlss.evaluation.wording._of_numbers import OfNumbers
from hdlss.evaluation.wording._of_survival import OfSurvival
from hdlss.evaluation.wording._wording import AnyResults, Wording

_WORDINGS: dict[str, Wording] = {
    "class": OfClasses(),
    "number": OfNumbers(),
    "survival": OfSurvival(),
}


def wording_of(result: AnyResults) -> Wording:
    return _WORDINGS[result.outcome]
