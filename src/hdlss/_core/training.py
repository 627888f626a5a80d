"""What a rule is fitted to: the prepared rows, their panels and their inner folds."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from hdlss._core.preparation import Preparation
from hdlss._core.preparing import fit_scaling
from hdlss._core.samples import Samples
from hdlss._core.studies.alignment import StudyOffsets
from hdlss._utils.arrays import Floats, Indices, Mask, as_slice
from hdlss._utils.progress import with_progress
from hdlss._utils.threads import Workers
from hdlss.stats._folds import out_of_fold

# Rows enough to tell whether a group's are alike.
_MOST_COMPARED = 1000
# Of the variance of a chance correlation. Less hardly changes the blocks learnt.
_MOST_INFLATION = 0.2
# A panel is asked for again soon: once its references are chosen, or in the next fold.
_PANELS_KEPT = 16


@dataclass(frozen=True)
class Training:
    """The training set: its raw ``values``, and its prepared ``versions``.

    The first version is ``X``. With studies there are two more, for the inner folds: X
    before the study filter, whose directions have seen every label; and each row as a
    lone sample of a new study. In a fold, the first of these less the ``offsets`` is X.
    """

    preparation: Preparation
    values: Floats
    versions: list[Floats]
    samples: Samples
    rng: np.random.RandomState
    workers: Workers
    verbose: bool
    offsets: StudyOffsets | None = None
    most_features: int | None = None  # beside the model's own limit

    @property
    def X(self) -> Floats:
        return self.versions[0]

    @property
    def strata(self) -> Indices:
        return self.samples.strata

    def columns(self, columns: Indices) -> Floats:
        """These columns of the table, from an ``X`` that may be a panel's."""
        if self.X.shape[1] < self.preparation.n_features:
            covered = np.flatnonzero(self.preparation.is_covered)
            return self.X[:, np.searchsorted(covered, columns)]
        return self.X[:, columns]

    def limit(self, max_features: int | None) -> int | None:
        """The most features that a model with this parameter may keep."""
        return min(filter(None, [max_features, self.most_features]), default=None)

    @cached_property
    def has_replicates(self) -> bool:
        """Whether a group's rows are so alike that chance correlations grow."""
        if (groups := self.samples.groups) is None:
            return False
        rows = np.argsort(groups, kind="stable")[:_MOST_COMPARED]
        X = np.nan_to_num(self.X[rows])
        squares = np.square(X @ X.T)
        squares /= np.trace(squares) / len(X) or 1.0
        same = groups[rows, None] == groups[rows]
        usual = squares[~same].mean() if not same.all() else 0.0
        np.fill_diagonal(same, False)
        inflation = (squares[same] - usual).sum() / len(X)
        return bool(inflation > _MOST_INFLATION)

    @cached_property
    def _last_panels(self) -> dict[bytes, Self]:
        return {}

    def reads_beyond(self, columns: Indices) -> bool:
        """Whether other columns have a say in these ones' prepared values."""
        is_given = np.zeros(self.preparation.n_features, dtype=bool)
        is_given[columns] = True
        return any(
            (own := is_given[as_slice(assay.columns)]).any()
            and (assay.shared & ~own).any()
            for assay in self.preparation.assays
        )

    def panel(self, columns: Indices) -> Self:
        """Prepare these rising columns as if nothing else had been measured.

        The result's versions have these columns alone.
        """
        if (known := self._last_panels.get(key := columns.tobytes())) is not None:
            return known
        part = self.preparation.subset(columns)
        assays = tuple(
            replace(assay, normalizer=assay.normalizer and assay.normalizer.for_panel())
            for assay in part.assays
        )
        part = replace(part, assays=assays)
        part, versions = fit_scaling(part, self.values, self.samples)
        if self.offsets is not None:
            X = self.offsets.remove(versions[1], part.is_measured[columns])
            versions = [X, versions[2]]
        panel = replace(self, preparation=part, versions=versions)
        if len(self._last_panels) >= _PANELS_KEPT:
            self._last_panels.clear()
        return self._last_panels.setdefault(key, panel)

    def with_panel(self, columns: Indices) -> Self:
        """As ``panel``, with the columns in their places among the others."""
        if not self.reads_beyond(columns):
            return self
        panel = self.panel(columns := np.sort(columns))
        versions = [version.copy() for version in self.versions]
        for version, own in zip(versions, panel.versions, strict=True):
            version[:, columns] = own
        return replace(panel, versions=versions)

    def narrowed(self, features: Indices) -> Self:
        """As ``panel``, with the covariates, and with zeros in all other columns."""
        return self.panel(np.union1d(features, self.preparation.covariates)).widened()

    def widened(self) -> Self:
        """With all the table's columns in the versions; zeros, where they have none."""
        shape = len(self.X), self.preparation.n_features
        if self.X.shape == shape:
            return self
        versions = [np.zeros(shape) for _ in self.versions]
        for version, own in zip(versions, self.versions, strict=True):
            version[:, self.preparation.is_covered] = own
        return replace(self, versions=versions)

    def seen_by(self, rows: Mask) -> list[Floats]:
        """The versions for a fit to these rows, before any offsets are removed."""
        return self.versions[:1] if rows.all() else self.versions[-2:]

    def offsets_for(self, rows: Mask) -> StudyOffsets | None:
        """What a fold that trains on these rows must remove from X."""
        if self.samples.studies is None or rows.all():
            return None
        return StudyOffsets.fit(self.samples.outcome, self.samples.studies, rows)

    def for_fold(self, rows: Mask) -> Self:
        """The training set as a fold that trains on these rows may see it."""
        if (offsets := self.offsets_for(rows)) is None:
            return self
        X = offsets.remove(self.versions[1], self.preparation.is_measured)
        return replace(self, versions=[X, self.versions[2]], offsets=offsets)

    def held_out_scores(
        self, folds: Indices, score: Callable[[Mask], Floats], workers: Workers
    ) -> Floats:
        """Run the inner folds. ``score`` gives a fold's as [version, ..., row, target].

        Where a fold could not place a study, its rows count as lone samples.
        """

        def run(function: Callable[[Mask], Floats], tests: list[Mask]) -> list[Floats]:
            done, total = workers.map(function, tests), len(tests)
            shown = with_progress(done, "Calibration", total=total, show=self.verbose)
            return list(shown)

        def placed(test: Mask) -> Floats:
            scores = score(test)
            if (offsets := self.offsets_for(~test)) is not None:
                is_lone = ~offsets.is_placed[test]
                scores[0][..., is_lone, :] = scores[-1][..., is_lone, :]
            return scores

        return out_of_fold(folds, placed, run)
