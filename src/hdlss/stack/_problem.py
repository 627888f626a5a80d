"""Poses each fold's regression: its centring, its adjustments and its F scores.

All that a fold learns here is a linear function of its rows, or a sum of squares. So
one pass over the table serves every fold, and no fold copies its rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hdlss._core.training import Training
from hdlss._utils.arrays import Floats, Indices, Mask, as_slice
from hdlss._utils.chunks import column_chunks
from hdlss._utils.threads import Workers, split_range
from hdlss.stats._separation import f_scores

# The degrees of freedom that the typical variance lends to each feature's own; limma
# commonly estimates about this many.
_PRIOR_DOF = 4
# Keeps the powers of an F score of zero defined.
_LEAST_F = 1e-6
# A feature is adjusted for a covariate only beyond this squared t statistic.
_LEAST_EVIDENCE = 4.0
# Chunks whose sums are reduced together; those of a whole table would outweigh it.
_AT_ONCE = 8


@dataclass(frozen=True)
class Table:
    """Some rising columns of the prepared versions, with zero for a missing value."""

    versions: list[Floats]
    columns: Indices
    has_gaps: bool

    @classmethod
    def of(cls, versions: list[Floats], columns: Indices | None = None) -> Self:
        columns = np.arange(versions[0].shape[1]) if columns is None else columns
        return cls(versions, columns, bool(np.isnan(versions[0].sum())))

    def chunks(self) -> list[slice]:
        return column_chunks(len(self.versions[0]), len(self.columns))

    def chunk(self, places: slice | Indices, version: int = 0) -> Floats:
        """It may be a view."""
        X, columns = self.versions[version], as_slice(self.columns[places])
        chunk = X[:, columns] if isinstance(columns, slice) else X.take(columns, axis=1)
        return np.where(np.isnan(chunk), 0, chunk) if self.has_gaps else chunk

    def take(self, places: Indices) -> "Table":
        copies = [self.chunk(places, version) for version in range(len(self.versions))]
        return Table(copies, np.arange(len(places)), has_gaps=False)


class Fold:
    """The rows of one fit, and the linear functions of them that it needs.

    Its ``terms`` are a constant, the covariates and, in an inner fold, the studies.
    """

    def __init__(self, training: Training, rows: Mask, covariates: Floats) -> None:
        outcome = training.samples.outcome.take(rows)
        targets, weights = outcome.targets()
        self.rows, self.n_covariates = rows, covariates.shape[1]
        self.root_weights = np.sqrt(weights)[:, None]
        regressors = outcome.regressors()
        self.targets, self.n_targets = regressors * self.root_weights, targets.shape[1]
        offsets = training.offsets_for(rows)
        studies = covariates[:, :0] if offsets is None else offsets.members
        self.terms = np.column_stack([np.ones(len(rows)), covariates, studies])

        nuisance = self.terms[rows, 1:]
        basis = np.linalg.qr(np.column_stack([np.ones(len(weights)), regressors]))[0]
        within = nuisance - basis @ (basis.T @ nuisance)
        # The weighted mean, and then each class mean's distance from it.
        averages = np.vstack([np.ones(len(weights)), targets.T * targets.shape[1]])
        averages *= weights / len(weights)
        self._dof = max(len(weights) - basis.shape[1], 1)
        self._gram, self._averaged = within.T @ within, averages @ nuisance
        own = [basis.T, averages, within.T]
        self._ends = np.cumsum([len(part) for part in own])
        self.functions = np.zeros((self._ends[-1] + studies.shape[1], len(rows)))
        self.functions[: self._ends[-1], rows] = np.vstack(own)
        if offsets is not None:
            self.functions[self._ends[-1] :] = offsets.estimator

    def completed(self, fitted: Floats) -> Floats:
        """Add, on the last axis, any target that ``targets`` left out as implied."""
        if fitted.shape[-1] == self.n_targets:
            return fitted
        return np.concatenate([fitted, -fitted.sum(axis=-1, keepdims=True)], axis=-1)

    def summarise(self, products: Floats, squares: Floats) -> Floats:
        """Each column's coefficients, and its scatter between and within the classes.

        They come from ``functions @ X``, and X's sums of squares over the fold's rows.
        """
        explained, averages, along, offsets = np.split(products, self._ends)
        scatter = squares - np.square(explained).sum(axis=0)
        slopes = np.vstack([np.zeros((self.n_covariates, len(squares))), offsets])

        def scatter_left() -> Floats:
            removed = (slopes * (2 * along - self._gram @ slopes)).sum(axis=0)
            return np.maximum(scatter - removed, 0)

        if n := self.n_covariates:
            # Each feature's regression on the covariates, beside the outcome. It is
            # shrunk by 1 - 4 / t^2, so that thousands of noisy slopes add no noise.
            inverse = np.linalg.inv(self._gram[:n, :n] + np.eye(n))
            slopes[:n] = inverse @ (along[:n] - self._gram[:n, n:] @ offsets)
            noise = scatter_left() / max(self._dof - n, 1)
            variances = np.outer(np.diag(inverse), noise)
            doubt = _LEAST_EVIDENCE * variances / (np.square(slopes[:n]) + 1e-300)
            slopes[:n] *= np.maximum(1 - doubt, 0)
        if len(slopes):
            averages, scatter = averages - self._averaged @ slopes, scatter_left()
        between = np.square(averages[1:]).sum(axis=0)
        return np.vstack([averages[:1], slopes, between, np.maximum(scatter, 0)])

    def pose(self, summary: Floats) -> "Problem":
        """The F scores need every column's scatter, to moderate each one's."""
        scores = f_scores(summary[-2], summary[-1], self._dof, _PRIOR_DOF)
        return Problem(self, summary[:-2].copy(), scores + _LEAST_F)


@dataclass(frozen=True)
class Problem:
    """A fold's regression of its targets on ``X - fold.terms @ coefficients``."""

    fold: Fold
    coefficients: Floats  # [term, column]
    f_scores: Floats

    def take(self, places: Indices) -> Self:
        coefficients, scores = self.coefficients[:, places], self.f_scores[places]
        return replace(self, coefficients=coefficients, f_scores=scores)


def pose(table: Table, folds: Sequence[Fold], workers: Workers) -> list[Problem]:
    """Each fold's problem, from one pass over the table."""
    functions = np.vstack([fold.functions for fold in folds])
    rows = np.array([fold.rows for fold in folds], dtype=np.float64)

    ends = np.cumsum([len(fold.functions) for fold in folds])
    summaries = [
        np.empty((fold.terms.shape[1] + 2, len(table.columns))) for fold in folds
    ]

    def sums_of(part: slice) -> Floats:
        chunk = table.chunk(part).astype(np.float64, copy=False)
        return np.vstack([functions @ chunk, rows @ np.square(chunk)])

    def summarise(parts: list[slice]) -> None:
        *products, squares = np.split(np.hstack(list(map(sums_of, parts))), ends)
        for fold, summary, *sums in zip(
            folds, summaries, products, squares, strict=True
        ):
            summary[:, parts[0].start : parts[-1].stop] = fold.summarise(*sums)

    chunks = table.chunks()
    list(
        workers.map(
            summarise, [chunks[own] for own in split_range(len(chunks), _AT_ONCE)]
        )
    )
    return list(map(Fold.pose, folds, summaries))
