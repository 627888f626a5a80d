"""What each sample was called, where the outcome is a class."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hdlss.evaluation.measuring._run import Run, Section


@dataclass(frozen=True)
class Calls(Section):
    """Each sample's probabilities, and the samples that were wrong in every repeat."""

    classes: NDArray[Any]
    probabilities: pd.DataFrame
    misclassified: pd.DataFrame
    auc_comparisons: pd.DataFrame

    @classmethod
    def measure(cls, run: Run) -> Self:
        classes, ids = run.data.classes, run.data.samples.ids.to_flat_index()
        labels, names, tables, rows = classes.tolist(), ids.tolist(), {}, []
        for method, own in run.held_out.items():
            means = own.scores.mean(axis=0) * (1 if own.has_probabilities else np.nan)
            tables[method] = pd.DataFrame(means, ids, classes)
            wrong = np.flatnonzero((own.predicted != own.codes).all(axis=0))
            for row in wrong[np.argsort(means[wrong, own.codes[wrong]], kind="stable")]:
                true = own.codes[row]
                usual = np.bincount(own.predicted[:, row]).argmax()
                call = labels[true], labels[usual], means[row, true]
                rows.append((method, names[row], *call))
        return cls(
            classes,
            pd.concat(tables, names=["method", "sample"]),
            pd.DataFrame(
                rows, columns=["method", "sample", "label", "prediction", "probability"]
            ),
            run.bootstrap.comparisons(run.draws, "roc_auc"),
        )
