"""What a fit is given."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hdlss._core.fingerprints import Fingerprints, fit_fingerprints
from hdlss._core.inputs import Labels, Preparation, Prepared, fit_preparation
from hdlss._core.studies.design import study_folds
from hdlss._utils.arrays import Floats, Indices, Mask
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
    given: Floats  # as the user gave them
    values: Floats  # the same, once any are thinned or blanked
    X: Floats
    classes: NDArray[Any]
    labels: Labels
    groups: Indices | None
    group_names: list[Any]
    rng: np.random.RandomState
    workers: Workers
    alone: Floats | None = None  # as in ``Prepared``

    @property
    def codes(self) -> Indices:
        return self.labels.codes

    @cached_property
    def varying(self) -> Indices:
        """The features that are not constant; a covariate is no feature."""
        columns = self.preparation.varying
        return columns[~np.isin(columns, self.preparation.coder.covariates)]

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

    @cached_property
    def _read(self) -> tuple[Mask, int]:
        """The columns that have a say in others' prepared values, and their count."""
        read, preparation = np.zeros(self.X.shape[1], dtype=bool), self.preparation
        if preparation.normalizer is not None:
            read |= preparation.normalizer.used
        if preparation.study_filter is not None:
            read |= preparation.study_filter.weights > 0
        return read, int(read.sum())

    def fingerprints(self, used: Indices) -> Fingerprints | None:
        """Of the features that a model uses, since a later cohort will have those."""
        used = used[~np.isin(used, self.preparation.coder.covariates)]
        return fit_fingerprints(self.given, used) or self._fingerprints_of_all

    @cached_property
    def _fingerprints_of_all(self) -> Fingerprints | None:
        return fit_fingerprints(self.given, self.varying)

    def reads_beyond(self, columns: Indices) -> bool:
        """Whether other columns have a say in these ones' prepared values."""
        read, count = self._read
        return bool(count > np.count_nonzero(read[columns]))

    def panel_values(self, columns: Indices) -> tuple[Floats, Floats | None]:
        """These columns, and their ``alone``, prepared as if there were no others."""
        if not self.reads_beyond(columns):
            alone = None if self.alone is None else self.alone.take(columns, axis=1)
            return self.X.take(columns, axis=1), alone
        found = self._panel(columns)
        return found.X, found.alone

    def panel_preparation(self, columns: Indices) -> Preparation:
        """The one that gives ``panel_values``, for a table with all the columns."""
        whole = self.preparation
        if not self.reads_beyond(columns):
            return whole
        part, n_features = self._panel(columns).preparation, self.X.shape[1]
        return replace(
            whole,
            normalizer=whole.normalizer and whole.normalizer.narrowed(columns),
            squash=whole.squash.patched(columns, part.squash),
            study_filter=part.study_filter
            and part.study_filter.placed(columns, n_features),
            profile=part.profile
            and whole.profile
            and whole.profile.patched(columns, part.profile),
        )

    def _panel(self, columns: Indices) -> Prepared:
        whole = self.preparation
        normalizer = whole.normalizer and whole.normalizer.take(columns)
        return fit_preparation(
            whole.coder.take(columns),
            self.values.take(columns, axis=1),
            normalizer and normalizer.narrowed(np.arange(len(columns))),
            self.labels,
            squash=not whole.squash.linear,
            may_be_constant=True,
        )

    def narrowed(self, columns: Indices) -> "Training":
        """With these columns as ``panel_values`` gives them, in their places."""
        if not self.reads_beyond(columns):
            return self
        found, X, alone = self._panel(columns), self.X.copy(), self.alone
        X[:, columns] = found.X
        if alone is not None:
            alone = alone.copy()
            alone[:, columns] = found.alone
        return replace(
            self, preparation=self.panel_preparation(columns), X=X, alone=alone
        )

    def for_fold(self, fitted: Mask) -> "Training":
        """With the studies aligned on these rows alone, since that sees the labels."""
        if self.labels.studies is None:
            return self
        labels, whole = replace(self.labels, fitted=fitted), self.preparation
        found = fit_preparation(
            whole.coder,
            self.values,
            whole.normalizer,
            labels,
            squash=not whole.squash.linear,
            may_be_constant=True,
        )
        return replace(self, labels=labels, X=found.X, alone=found.alone)

    def tested(self, held_out: Mask) -> list[Floats]:
        """Those rows; with studies, first as an aligned cohort, and then each alone."""
        return [self.X[held_out]] + ([] if self.alone is None else [self.alone])

    def draw_folds(self) -> Indices:
        """Each row's inner fold. No group is split, and every class can be learnt."""
        if self.labels.studies is not None:
            folds = study_folds(self.codes, self.labels.studies, self.groups)
            if folds is not None:
                return folds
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
