"""Ridge regressions that trust the features' scores to different degrees, stacked."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from hdlss._core.classifier import Trained
from hdlss._core.inputs import Preparation
from hdlss._core.panel import swap_in_references
from hdlss._core.training import Training
from hdlss._utils.arrays import Floats, Indices, Mask
from hdlss._utils.progress import with_progress
from hdlss.classification.stack._covariates import (
    Terms,
    join_covariates,
    within_class_slopes,
)
from hdlss.classification.stack._rule import RidgeRule
from hdlss.classification.stack._unmasking import fit_unmasking, unmask_held_out
from hdlss.stats._separation import class_means
from hdlss.stats._span import solve_ridge

# The degrees of freedom that the typical variance lends to each feature's own.
_PRIOR_DOF = 4
# How many rows' worth of evidence holds the members' weights equal.
_PULL_TO_EQUAL = 5
# Which member carries over best varies from study to study, so each counts for few.
_ROWS_A_STUDY = 4
# Added to the variances of standardised features, which may be zero within classes.
_TINY = 1e-6


@dataclass(frozen=True)
class RidgeStack:
    trained: Trained[RidgeRule]
    weights: Floats  # of the members; they sum to one


@dataclass(frozen=True)
class _Members:
    """The ridges on one choice of columns."""

    columns: Indices
    references: Indices
    preparation: Preparation
    centre: Floats
    slopes: Floats  # [member, column, class]
    adjustment: Floats  # [member, term, class]
    held_out: Floats  # [version, member, sample, class]; see ``Training.tested``


class _Problem:
    """Rows to regress their class indicators on, with every class counting equally."""

    def __init__(self, X: Floats, codes: Indices, terms: Floats | None = None) -> None:
        means, counts = class_means(X, codes)
        self.by_terms = X[:0]
        if terms is not None and terms.size:
            self.by_terms = within_class_slopes(terms, X - means[codes], codes)
            X = X - terms @ self.by_terms
            means, counts = class_means(X, codes)
        self.centre = means.mean(axis=0)
        self._root_weights = np.sqrt(len(X) / (len(counts) * counts))[codes, None]
        self._targets = _targets(codes) * self._root_weights
        residuals = X - means[codes]
        scatter = np.einsum("ij,ij->j", residuals, residuals)
        dof = max(len(X) - len(counts), 1)
        typical = np.median(scatter) / dof
        variances = (scatter + _PRIOR_DOF * typical) / (dof + _PRIOR_DOF) + _TINY
        self.f_scores = np.square(means - self.centre).sum(axis=0) / variances + _TINY
        self._rows = np.subtract(X, self.centre, out=residuals)
        self._rows *= self._root_weights

    def slopes(self, columns: Indices, power: float) -> Floats:
        """The ridge on features that are multiplied by their F scores to this power."""
        scores = self.f_scores[columns]
        emphasis = (scores / scores.max()) ** power
        Z = self._rows if len(columns) == len(self.centre) else self._rows[:, columns]
        # Scores that have seen the labels overfit, and need the stronger penalty.
        penalty = (0.1 + 0.9 * min(power, 1)) / len(Z)
        return solve_ridge(Z * emphasis, self._targets, penalty) * emphasis[:, None]

    def ranking(self, least: int) -> Indices:
        """All columns, best first, by dropping the half with the least slopes in turn.

        Unlike the F scores, this passes over features that repeat one another.
        """
        order = np.arange(len(self.centre))
        size = len(order)
        while size > least:
            columns = np.sort(order[:size])
            strengths = np.square(self.slopes(columns, 1.0)).sum(axis=1)
            order[:size] = columns[np.argsort(-strengths, kind="stable")]
            size //= 2
        return order


def _fit_members(
    training: Training,
    rows: Mask,
    terms: Terms,
    powers: Sequence[float],
    sizes: Sequence[int],
) -> list[_Members]:
    """For each size."""
    codes, varying = training.codes[rows], training.varying
    whole = _Problem(
        np.nan_to_num(training.X[rows].take(varying, axis=1), copy=False),
        codes,
        terms.values[rows],
    )
    order, found = whole.ranking(min(sizes)), []
    for size in sizes:
        markers, references = swap_in_references(training, rows, varying[order[:size]])
        columns = np.sort(np.concatenate([markers, references]))
        panel = (
            training.panel(columns)
            if len(columns) < len(varying) or training.reads_beyond(columns)
            else None
        )
        problem, kept = whole, np.sort(order[:size])
        if panel is None:
            tested = [part[:, varying] for part in training.tested(~rows)]
        else:
            tested = [panel.X[~rows]] + ([] if panel.alone is None else [panel.alone])
            if training.reads_beyond(columns):
                problem = _Problem(
                    np.nan_to_num(panel.X[rows]), codes, terms.values[rows]
                )
                kept = np.arange(len(columns))
        preparation = training.preparation if panel is None else panel.preparation
        slopes = np.stack([problem.slopes(kept, power) for power in powers])
        held_out = (np.nan_to_num(tested)[:, None] - problem.centre[kept]) @ slopes
        adjustment = -problem.by_terms[:, kept] @ slopes
        held_out += terms.values[~rows] @ adjustment
        found.append(
            _Members(
                columns,
                references,
                preparation,
                problem.centre[kept],
                slopes,
                adjustment,
                held_out,
            )
        )
    return found


def fit_ridge_stacks(
    training: Training, powers: Sequence[float], sizes: Sequence[int], verbose: bool
) -> list[RidgeStack]:
    """A stack for each size, which is the number of columns that it keeps."""
    codes, folds = training.codes, training.draw_folds()
    terms = Terms.of(training)
    n_versions = 1 if training.labels.studies is None else 2
    if not len(training.varying):
        return [_of_covariates(training, terms, folds, n_versions, len(powers))] * len(
            sizes
        )

    def held_out_scores(fold: int) -> list[Floats]:
        members = _fit_members(
            training.for_fold(folds != fold), folds != fold, terms, powers, sizes
        )
        return [found.held_out for found in members]

    n_folds = folds.max() + 1
    scores = np.empty(
        (len(sizes), n_versions, len(powers), len(codes), codes.max() + 1)
    )
    by_fold = training.workers.map(held_out_scores, range(n_folds))
    for fold, found in enumerate(
        with_progress(by_fold, "Calibration", total=n_folds, show=verbose)
    ):
        scores[..., folds == fold, :] = found

    evidence, studies = len(codes), training.labels.studies
    if studies is not None:
        evidence = min(evidence, _ROWS_A_STUDY * (int(studies.max()) + 1))
    stacks, final = [], _fit_members(training, folds >= 0, terms, powers, sizes)
    for members, held_out in zip(final, scores, strict=True):
        weights, scales, offsets = _blend(held_out[0], codes, evidence)
        factors = weights / scales
        intercept = -factors @ offsets
        slopes = np.tensordot(factors, members.slopes, 1)
        adjustment = np.tensordot(factors, members.adjustment, 1)
        held_out = np.tensordot(factors, held_out, (0, 1)) + intercept
        if len(intercept) > 2:
            matrix, shift = fit_unmasking(held_out[0], codes)
            slopes, intercept = slopes @ matrix, intercept @ matrix + shift
            adjustment = adjustment @ matrix
            held_out = unmask_held_out(held_out, codes, folds)
        rule = RidgeRule(members.columns, members.centre, slopes, intercept)
        if len(terms.columns):
            rule, held_out = join_covariates(
                rule, adjustment, held_out, terms, codes, folds
            )
        trained = Trained(rule, members.preparation, members.references, held_out)
        stacks.append(RidgeStack(trained, weights))
    return stacks


def _of_covariates(
    training: Training, terms: Terms, folds: Indices, n_versions: int, n_members: int
) -> RidgeStack:
    """Where no feature varies."""
    none, n_classes = np.arange(0), len(training.classes)
    rule, held_out = join_covariates(
        RidgeRule(none, np.zeros(0), np.zeros((0, n_classes)), np.zeros(n_classes)),
        np.zeros((len(terms.columns), n_classes)),
        np.zeros((n_versions, len(folds), n_classes)),
        terms,
        training.codes,
        folds,
    )
    trained = Trained(rule, training.preparation, none, held_out)
    return RidgeStack(trained, np.full(n_members, 1 / n_members))


def _targets(codes: Indices) -> Floats:
    n_classes = codes.max() + 1
    return np.eye(n_classes)[codes] - 1 / n_classes


def _blend(
    held_out: Floats, codes: Indices, evidence: int
) -> tuple[Floats, Floats, Floats]:
    """The members' weights, scales and offsets, from [member, sample, class] scores."""
    n_members, _, n_classes = held_out.shape
    shares = 1 / (n_classes * np.bincount(codes))[codes]
    # A small class's mean is noisy, which pushes new rows toward the large class.
    offsets = shares @ held_out
    centred = (held_out - offsets[:, None]) * np.sqrt(shares)[:, None]
    centred = centred.reshape(n_members, -1)
    scales = np.maximum(np.linalg.norm(centred, axis=1), _TINY**2)
    targets = (_targets(codes) * np.sqrt(shares)[:, None]).ravel()
    pull = np.sqrt(_PULL_TO_EQUAL / evidence / (n_classes - 1))
    weights, _ = nnls(
        np.vstack([centred.T / scales, pull * (np.eye(n_members) - 1 / n_members)]),
        np.concatenate([targets, np.zeros(n_members)]),
    )
    if not weights.any():
        weights = np.ones(n_members)
    return weights / weights.sum(), scales, offsets
