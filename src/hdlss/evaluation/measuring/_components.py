"""How the data look before any model: their principal components, and a spectrum's."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from sklearn.utils.extmath import randomized_svd

from hdlss._core.samples import Samples
from hdlss._utils.arrays import Floats, Indices, zero_filled
from hdlss._utils.choices import SMALLEST_CELL
from hdlss.evaluation.measuring._run import Run, Section


@dataclass(frozen=True)
class Components(Section):
    """The samples' first two principal components, and each one's share of variance.

    ``coefficients`` are the first method's along a spectrum, fitted to all samples.
    """

    components: pd.DataFrame
    component_shares: list[float]
    coefficients: pd.DataFrame

    @classmethod
    def measure(cls, run: Run) -> Self:
        coefficients = pd.DataFrame() if run.coefficients is None else run.coefficients
        X = run.overview.unlabelled
        if X is None or X.shape[1] < 2:
            return cls(pd.DataFrame(), [], coefficients)
        X = zero_filled(X)
        axes, sizes, _ = randomized_svd(X, 2, n_iter=4, random_state=0)
        shares = sizes**2 / (np.einsum("ij,ij->", X, X, dtype=np.float64) or 1.0)
        samples = run.data.samples
        # In standard deviations, and rounded so as to show little of any one profile.
        scores: Floats = (axes * np.sqrt(len(X))).astype(np.float64).round(2)
        table = pd.DataFrame(scores, samples.ids, ["pc1", "pc2"])
        table["outcome"] = _strata(samples)
        batches = samples.studies
        if batches is None and run.design.steps:
            batches = run.design.steps[0].batches
        if batches is not None:
            table["batch"] = _numbered(batches)
        return cls(table, shares.tolist(), coefficients)


def _strata(samples: Samples) -> "pd.Categorical[str]":
    """Classes, or ranges of the outcome; never a sample's own value or time."""
    return pd.Categorical.from_codes(
        samples.strata.tolist(), pd.Index(samples.outcome.stratum_labels())
    )


def _numbered(batches: Indices) -> list[str]:
    """A batch's own name could be a person's, and a small batch could be one."""
    sizes = np.bincount(batches)
    return [
        f"batch {batch + 1}" if sizes[batch] >= SMALLEST_CELL else "others"
        for batch in batches.tolist()
    ]
