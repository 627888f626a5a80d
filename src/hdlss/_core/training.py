"""What a fit is given."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hdlss._core.inputs import Preparation
from hdlss._utils.arrays import Floats, Indices
from hdlss._utils.threads import Workers
from hdlss.preprocessing._squash import fit_squash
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
    values: Floats  # in their own units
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

    @cached_property
    def references(self) -> Indices:
        """The columns that could size a panel, best first."""
        if (normalizer := self.preparation.normalizer) is None:
            return np.arange(0)
        ranked = normalizer.references()
        return ranked[~self.preparation.constant[ranked]]

    def reads_beyond(self, columns: Indices) -> bool:
        """Whether other columns have a say in these ones' prepared values."""
        fitted = self.preparation.normalizer
        return fitted is not None and fitted.used.sum() > fitted.used[columns].sum()

    def panel(self, columns: Indices) -> tuple[Preparation, Floats]:
        """A preparation that reads only these columns, and those columns under it."""
        preparation, X = self.preparation, self.X.take(columns, axis=1)
        if preparation.normalizer is None or not self.reads_beyond(columns):
            return preparation, X
        normalizer = preparation.normalizer.narrowed(columns)
        own = columns[is_own := normalizer.used[columns]]
        part, X[:, is_own] = fit_squash(
            normalizer.take(own).apply(self.values.take(own, axis=1)),
            linear=preparation.squash.linear,
            may_be_constant=True,
        )
        squash = preparation.squash.patched(own, part)
        return replace(preparation, normalizer=normalizer, squash=squash), X

    def narrowed(self, columns: Indices) -> "Training":
        """With these columns as ``panel`` gives them, in their places."""
        if not self.reads_beyond(columns):
            return self
        X = self.X.copy()
        preparation, X[:, columns] = self.panel(columns)
        return replace(self, preparation=preparation, X=X)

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
