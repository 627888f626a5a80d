"""What the checks can find, what is done about each, and how a user overrules that."""

import re
from collections.abc import Collection, Sequence
from typing import Self, TypeAlias

import pandas as pd

from hdlss._utils.remarks import Remark, anonymous
from hdlss._utils.text import listed

Overrule: TypeAlias = str | Sequence[str] | None

# What is done about each finding that a user can overrule, by its code.
ACTIONS = {
    "copies": "grouped",
    "replicates": "grouped",
    "subject-column": "grouped",
    "recurring-groups": "grouped",
    "own-numbering": "separated",
    "training-overlap": "left out",
    "copies-across-groups": "reported",
    "groups-follow-class": "reported",
    "batch": "allowed for",
    "lacking-assay": "allowed for",
    "study-mix": "allowed for",
    "depth": "evened out",
    "lost-values": "evened out",
    "floor": "left out",
    "artefact": "reported",
    "confounder": "reported",
    "outcome-code": "refused",
    "dates": "refused",
    "time-units": "refused",
    "leak": "refused",
    "possible-leak": "reported",
    "own-top-features": "chosen again",
    "odd-samples": "reported",
    "no-call": "reported",
}
# These only pass on what happened, so there is nothing to overrule.
_NOTICES = {
    "faulty-samples": "reported",
    "explained-by-column": "reported",
    "uncorrected-method": "reported",
    "cohort-fit": "reported",
    "absent-class": "reported",
    "interrupted": "reported",
    "rare-levels": "pooled",
}
# Each fit evens out its own training rows. The rest is settled once for a whole study.
OF_EACH_FIT = ("depth", "lost-values", "floor")
# To skip the check of recurring groups would part them.
OF_WHOLE_STUDY = frozenset(ACTIONS) - {*OF_EACH_FIT, "recurring-groups"}
_WITHOUT_CLASSES = {
    r" That number alone has a balanced accuracy of \S+": "",
    r", so a study of one class has no part in them": "",
    r"separate the classes": "give the outcome",
    r"the (class|label)\b": "the outcome",
    r"mix of classes": "outcomes",
    r"Classes were": "Samples were",
    r"classes (were|only)": r"samples \1",
    r"(one|every) class\b": r"\1 range",
}


class Finding(Remark):
    """A message about a study, with a stable ``code`` and the ``action`` taken."""

    code: str

    def __new__(cls, code: str, text: str, without_names: str | None = None) -> Self:
        if code not in ACTIONS and code not in _NOTICES:
            raise ValueError(f"{code!r} is no finding")
        without_names = anonymous(text) if without_names is None else without_names
        finding = super().__new__(cls, text, without_names)
        finding.code = code
        return finding

    def __getnewargs__(self) -> tuple[str, str, str]:  # type: ignore[override]
        return self.code, str(self), self.anonymous

    @property
    def action(self) -> str:
        return (ACTIONS | _NOTICES)[self.code]

    def about(self, assay: str) -> "Finding":
        """The same, with the name of the assay that it concerns."""
        return Finding(self.code, f"{assay}: {self}", f"{assay}: {self.anonymous}")

    def to_dict(self) -> dict[str, str]:
        return {"code": self.code, "action": self.action, "text": str(self)}


def found(code: str, text: str) -> Finding:
    """Make a finding that ends with the option that undoes it."""
    how = (
        "If that is as it should be,"
        if ACTIONS[code] == "reported"
        else "To undo this,"
    )
    undo = f" {how} pass `overrule='{code}'`."
    return Finding(code, text + undo, anonymous(text) + undo)


def without_classes(finding: Finding) -> Finding:
    """Word it for a number or a time, whose ranges the checks took for classes."""

    def reworded(text: str) -> str:
        for pattern, words in _WITHOUT_CLASSES.items():
            text = re.sub(pattern, words, text)
        return text

    return Finding(finding.code, reworded(finding), reworded(finding.anonymous))


def refusal(code: str, text: str) -> ValueError:
    return ValueError(f"{text} To go on regardless, pass `overrule='{code}'`.")


def overruled(overrule: Overrule) -> frozenset[str]:
    """Check the codes that a user gave."""
    codes = [overrule] if isinstance(overrule, str) else overrule
    if codes is None:
        return frozenset()
    if not isinstance(codes, Collection) or not all(
        isinstance(code, str) and code in ACTIONS for code in codes
    ):
        raise ValueError(
            f"overrule takes the codes of findings, not {overrule!r}. They are "
            f"{listed(list(ACTIONS), len(ACTIONS))}."
        )
    return frozenset(codes)


def findings_table(findings: Sequence[Finding]) -> pd.DataFrame:
    rows = [finding.to_dict() for finding in findings]
    return pd.DataFrame(rows, columns=["code", "action", "text"])
