"""What a fit is given."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hdlss._core.inputs import Preparation
from hdlss._utils.arrays import Floats, Indices
from hdlss._utils.threads import Workers
from hdlss.stats._folds import (
    N_INNER_FOLDS,
    class_counts_by_group,
    grouped_folds,
    independent_counts,
    inner_folds,
)

_MOST_COMPARED = 1000
_MOST_INFLATION = 0.2


@dataclass(frozen=True)
class Training:
    """The prepared training set, and the means to fit it."""

    preparation: Preparation
    X: Floats
    classes: NDArray[Any]
    codes: Indices
    groups: Indices | None
    group_names: list[Any]
    rng: np.random.RandomState
    workers: Workers

    @property
    def varying(self) -> Indices:
        return self.preparation.varying

    @property
    def n_units(self) -> int:
        """The rows that count as independent."""
        return int(independent_counts(self.codes, self.groups).sum())

    @cached_property
    def has_replicates(self) -> bool:
        """Whether a group's rows are so alike that chance correlations grow."""
        if self.groups is None:
            return False
        rows = np.argsort(self.groups, kind="stable")[:_MOST_COMPARED]
        X = np.nan_to_num(self.X[rows])
        squares = np.square(X @ X.T)
        squares /= np.trace(squares) / len(X) or 1.0
        same = self.groups[rows, None] == self.groups[rows]
        usual = squares[~same].mean() if not same.all() else 0.0
        np.fill_diagonal(same, False)
        # The share by which the variance of two features' correlation is inflated.
        return bool((squares[same] - usual).sum() / len(X) > _MOST_INFLATION)

    def draw_folds(self) -> Indices:
        """Each row's inner fold. No group is split, and every class can be learnt."""
        if self.groups is None or len(self.group_names) == len(self.codes):
            return inner_folds(self.codes, self.rng)
        present = class_counts_by_group(self.codes, self.groups) > 0
        if (n_groups := present.sum(axis=0)).min() == 1:
            alone = n_groups.argmin()
            raise ValueError(
                f"All of class {self.classes.tolist()[alone]!r} is in group "
                f"{self.group_names[present[:, alone].argmax()]!r}, so no inner fold "
                "can test it. Each class needs at least two groups."
            )
        n_folds = min(N_INNER_FOLDS, len(present))
        return grouped_folds(
            self.codes, self.classes, self.groups, n_folds, 1, self.rng
        )
