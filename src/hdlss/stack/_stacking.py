"""Weights the ridges by how they did in the inner folds (Breiman 1996)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import nnls

from hdlss._core.model import Fit
from hdlss._core.outcomes.base import Outcome
from hdlss._core.panel import swap_in_references
from hdlss._core.training import Training
from hdlss._utils.arrays import Floats, Indices, Mask
from hdlss._utils.threads import Workers
from hdlss.stack._problem import Fold, Problem, Table, pose
from hdlss.stack._ridge import WIDE, Ridges, fit_ridges, ranking, shortlist
from hdlss.stack._rule import RidgeRule

# Which member carries over best varies from study to study, so each counts for few.
_ROWS_A_STUDY = 4


@dataclass(frozen=True)
class Stack:
    """The stacked ridges of one size. The ``weights`` of the members sum to one.

    The scores also gain ``covariates @ adjustment``, for what these explain.
    """

    rule: RidgeRule
    training: Training
    references: Indices
    held_out: Floats
    weights: Floats
    adjustment: Floats

    @property
    def fit(self) -> Fit[RidgeRule]:
        return Fit(self.rule, self.training, self.references, self.held_out)


@dataclass(frozen=True)
class _Members:
    """The ridges of one fold, on one choice of columns."""

    training: Training
    columns: Indices
    references: Indices
    problem: Problem
    held_out: Floats  # [version, member, row, target]
    slopes: Floats  # [member, column, target]


def fit_stacks(
    training: Training,
    folds: Indices,
    covariates: Floats,
    ridges: Ridges,
    sizes: Sequence[int],
    features: Indices,
) -> list[Stack]:
    """Fit a stack for each size, which is how many of the features it keeps."""
    is_wide = len(features) > WIDE * len(folds) and not training.reads_beyond(features)
    whole = [size for size in sizes if is_wide and size >= len(features)]
    panels = [size for size in sizes if size not in whole]
    masks = [folds != fold for fold in range(folds.max() + 2)]  # the last has every row
    # The folds that see one table are posed together and, if it is wide, fitted so.
    teams = [masks] if training.samples.studies is None else [masks[:-1], masks[-1:]]
    posed: list[tuple[Table, Problem]] = []
    on_all: list[_Members] = []
    for team in teams:
        table = Table.of(training.seen_by(team[0]), features)
        own_folds = [Fold(training, rows, covariates) for rows in team]
        problems = pose(table, own_folds, training.workers)
        posed += [(table, problem) for problem in problems]
        if whole:
            scores, slopes = fit_ridges(
                table, problems, ridges.of(features), training.workers
            )
            on_all += [
                _Members(training, features, features[:0], own, held_out, slopes)
                for own, held_out in zip(problems, scores, strict=True)
            ]

    def fit_fold(number: int) -> list[_Members]:
        members = _fit_panels(training, *posed[number], ridges, panels)
        return [on_all[number] if size in whole else members[size] for size in sizes]

    def score(test: Mask) -> Floats:
        return np.stack([own.held_out for own in fit_fold(folds[test][0])], axis=1)

    by_size = training.held_out_scores(folds, score, training.workers).swapaxes(0, 1)
    return [
        _stacked(*pair, ridges.pull) for pair in zip(fit_fold(-1), by_size, strict=True)
    ]


def _fit_panels(
    training: Training,
    table: Table,
    problem: Problem,
    ridges: Ridges,
    sizes: Sequence[int],
) -> dict[int, _Members]:
    """Choose one fold's panel of each size, and fit its ridges."""
    if not sizes:
        return {}
    n_features, places = len(table.columns), shortlist(problem.f_scores, max(sizes) + 1)
    listed = table.columns[places]
    table = table.take(places)
    problem = problem.take(places)
    order, fold, panels = ranking(table, problem, min(sizes)), problem.fold, {}
    for size in sizes:
        best = listed[order[:size]]
        markers, references = swap_in_references(training, fold.rows, best)
        columns, panel = np.union1d(markers, references), training
        if training.reads_beyond(columns):
            kept = np.union1d(columns, training.preparation.covariates)
            panel = training.panel(kept)
            own = Table.of(panel.seen_by(fold.rows), np.searchsorted(kept, columns))
            (posed,) = pose(own, [fold], Workers())
        else:
            own, posed = table.take(kept := np.sort(order[:size])), problem.take(kept)
        # A panel's features have all been chosen, whatever their prior.
        is_whole = size >= n_features
        members = ridges.of(columns) if is_whole else replace(ridges, priors=None)
        (scores,), slopes = fit_ridges(own, [posed], members, Workers())
        panels[size] = _Members(panel, columns, references, posed, scores, slopes)
    return panels


def _stacked(members: _Members, held_out: Floats, pull: float) -> Stack:
    samples = members.training.samples
    evidence = len(samples.ids)
    if samples.studies is not None:
        evidence = min(evidence, _ROWS_A_STUDY * len(samples.study_names))
    weights, scales, means = blend(held_out[0], samples.outcome, evidence / pull)
    factors = weights / scales
    slopes, intercept = np.tensordot(factors, members.slopes, 1), -factors @ means
    centre, of_covariates = np.split(members.problem.coefficients, [1])
    rule = RidgeRule(members.columns, centre[0], slopes, intercept)
    held_out = np.tensordot(factors, held_out, (0, 1)) + intercept
    fit = rule, members.training, members.references, held_out
    return Stack(*fit, weights, -of_covariates @ slopes)


def blend(
    held_out: Floats, outcome: Outcome, evidence: float
) -> tuple[Floats, Floats, Floats]:
    """The members' weights, scales and means, from [member, sample, target] scores.

    The weights are those of non-negative least squares on the standardised scores, with
    a penalty on their differences that is one over ``evidence``.
    """
    n_members, n_samples, n_targets = held_out.shape
    targets, shares = outcome.targets()
    roots = np.sqrt(shares / n_samples)[:, None]
    # A small class's mean is noisy, which pushes new rows toward the large class.
    means = shares @ held_out / n_samples
    centred = ((held_out - means[:, None]) * roots).reshape(n_members, -1)
    scales = np.maximum(np.linalg.norm(centred, axis=1), 1e-12)
    pull = np.sqrt(1 / evidence / max(n_targets - 1, 1))
    weights, _ = nnls(
        np.vstack([centred.T / scales, pull * (np.eye(n_members) - 1 / n_members)]),
        np.concatenate([(targets * roots).ravel(), np.zeros(n_members)]),
    )
    weights = weights if weights.any() else np.ones(n_members)
    return weights / weights.sum(), scales, means
