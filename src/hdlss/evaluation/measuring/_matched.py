"""What matching is worth: the same method's score on samples that come alone."""

from dataclasses import dataclass
from typing import Self

import pandas as pd

from hdlss.evaluation.measuring._run import Run, Section
from hdlss.evaluation.measuring._uncertainty import ENDS, Bootstrap


@dataclass(frozen=True)
class Matching(Section):
    """The number of matched sets, and the first method's headline without them."""

    n_sets: int
    lone: pd.DataFrame

    @classmethod
    def measure(cls, run: Run) -> Self:
        rows = {}
        design = run.design.with_lone_samples()
        if design is not None and run.on_lone_samples is not None:
            bootstrap = Bootstrap(design, run.folds, run.questions.confidence)
            rows[bootstrap.headline_name] = bootstrap.headline(run.on_lone_samples)
        sets = run.design.samples.matched
        table = pd.DataFrame(rows, ENDS, dtype=float).T.rename_axis("metric")
        return cls(0 if sets is None else int(sets.max() + 1), table)
