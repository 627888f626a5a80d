"""Ridge regressions that trust the features' scores to different degrees, stacked."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from hdlss._core.classifier import Trained
from hdlss._core.inputs import Preparation
from hdlss._core.panel import swap_in_references
from hdlss._core.rule import apart
from hdlss._core.training import Training
from hdlss._utils.arrays import Floats, Indices, Mask
from hdlss._utils.progress import with_progress
from hdlss._utils.threads import Workers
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
class RidgeRule:
    """Class scores that are linear in some columns. A gap counts as the centre."""

    columns: Indices
    centre: Floats
    slopes: Floats  # [column, class]
    intercept: Floats

    def scores(self, X: Floats, workers: Workers) -> Floats:
        centred = np.nan_to_num(X[:, self.columns] - self.centre, copy=False)
        return centred @ self.slopes + self.intercept

    def reference(self) -> Floats:
        return self.centre

    def contributions(self, X: Floats) -> Floats:
        return np.nan_to_num(X[:, self.columns] - self.centre)[..., None] * self.slopes

    def sensitivity(self) -> Floats:
        return apart(self.slopes)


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
    held_out: Floats  # [version, member, sample, class]; see ``Training.tested``


class _Problem:
    """Rows to regress their class indicators on, with every class counting equally."""

    def __init__(self, X: Floats, codes: Indices) -> None:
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
    powers: Sequence[float],
    sizes: Sequence[int],
) -> list[_Members]:
    """For each size."""
    codes, varying = training.codes[rows], training.varying
    whole = _Problem(
        np.nan_to_num(training.X[rows].take(varying, axis=1), copy=False), codes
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
                problem = _Problem(np.nan_to_num(panel.X[rows]), codes)
                kept = np.arange(len(columns))
        preparation = training.preparation if panel is None else panel.preparation
        slopes = np.stack([problem.slopes(kept, power) for power in powers])
        held_out = (np.nan_to_num(tested)[:, None] - problem.centre[kept]) @ slopes
        found.append(
            _Members(
                columns, references, preparation, problem.centre[kept], slopes, held_out
            )
        )
    return found


def fit_ridge_stacks(
    training: Training, powers: Sequence[float], sizes: Sequence[int], verbose: bool
) -> list[RidgeStack]:
    """A stack for each size, which is the number of columns that it keeps."""
    codes, folds = training.codes, training.draw_folds()

    def held_out_scores(fold: int) -> list[Floats]:
        members = _fit_members(
            training.for_fold(folds != fold), folds != fold, powers, sizes
        )
        return [found.held_out for found in members]

    n_folds = folds.max() + 1
    n_versions = 1 if training.labels.studies is None else 2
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
    stacks, final = [], _fit_members(training, folds >= 0, powers, sizes)
    for members, held_out in zip(final, scores, strict=True):
        weights, scales, offsets = _blend(held_out[0], codes, evidence)
        factors = weights / scales
        intercept = -factors @ offsets
        slopes = np.tensordot(factors, members.slopes, 1)
        held_out = np.tensordot(factors, held_out, (0, 1)) + intercept
        if len(intercept) > 2:
            matrix, shift = fit_unmasking(held_out[0], codes)
            slopes, intercept = slopes @ matrix, intercept @ matrix + shift
            held_out = unmask_held_out(held_out, codes, folds)
        rule = RidgeRule(members.columns, members.centre, slopes, intercept)
        trained = Trained(rule, members.preparation, members.references, held_out)
        stacks.append(RidgeStack(trained, weights))
    return stacks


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
