"""What an evaluation and a validation both tell of their study."""

import pandas as pd

from hdlss._core.outcomes.words import WORDS, Words
from hdlss._utils.findings import Finding, findings_table, notes_among, warnings_among


class Checked:
    """A result that has a kind of outcome, and what the checks found."""

    outcome: str
    all_findings: list[Finding]

    @property
    def warnings(self) -> list[Finding]:
        """What the checks found that you must act on."""
        return warnings_among(self.all_findings)

    @property
    def notes(self) -> list[Finding]:
        """What else they found, and have dealt with."""
        return notes_among(self.all_findings)

    @property
    def words(self) -> Words:
        """How to speak of this kind of outcome."""
        return WORDS[self.outcome]

    @property
    def findings(self) -> pd.DataFrame:
        """Each finding's ``code``, the ``action`` taken, its ``text`` and ``level``."""
        return findings_table(self.all_findings)
