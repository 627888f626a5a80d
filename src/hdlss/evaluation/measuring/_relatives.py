"""Two accuracies, where samples that are much alike differ in their outcome.

Such samples are relatives, or one subject in several states. Holding them out together
tells how a model does on strangers. Parting them tells how it does on their kin.
"""

from dataclasses import dataclass
from typing import Self

import pandas as pd

from hdlss.evaluation.measuring._run import Run, Section
from hdlss.evaluation.measuring._uncertainty import ENDS, Bootstrap


@dataclass(frozen=True)
class Relatives(Section):
    """The first method's headline on ``strangers`` and on ``relatives``, or nothing."""

    relatives: pd.DataFrame

    @classmethod
    def measure(cls, run: Run) -> Self:
        rows = {}
        design = run.design.with_relatives_apart()
        if design is not None and run.on_relatives is not None:
            folds = design.folds(design.samples.outcome)
            apart = Bootstrap(design, folds, run.questions.confidence)
            rows["strangers"] = run.bootstrap.headline(
                run.held_out[run.first].predicted
            )
            rows["relatives"] = apart.headline(run.on_relatives)
        table = pd.DataFrame(rows, ENDS, dtype=float).T
        return cls(table.rename_axis("tested_on"))
