"""Ridge regressions that trust the features' scores to different degrees, stacked."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from hdlss._core.classifier import Trained
from hdlss._core.panel import swap_in_references
from hdlss._core.training import Training
from hdlss._utils.arrays import Floats, Indices, Mask
from hdlss._utils.chunks import doubles
from hdlss._utils.progress import with_progress
from hdlss.classification.stack._covariates import (
    Terms,
    join_covariates,
)
from hdlss.classification.stack._problem import TINY, Problem, class_targets, shortlist
from hdlss.classification.stack._rule import RidgeRule
from hdlss.classification.stack._unmasking import fit_unmasking, unmask_held_out
from hdlss.classification.stack._wide import WideProblems

# How many rows' worth of evidence holds the members' weights equal.
_PULL_TO_EQUAL = 5
# Which member carries over best varies from study to study, so each counts for few.
_ROWS_A_STUDY = 4
# Features a sample, from which the folds are best fitted together.
_WIDE = 4


@dataclass(frozen=True)
class RidgeStack:
    trained: Trained[RidgeRule]
    weights: Floats  # of the members; they sum to one


@dataclass(frozen=True)
class _Members:
    """The ridges on one choice of columns."""

    columns: Indices
    references: Indices
    centre: Floats
    slopes: Floats  # [member, column, class]
    adjustment: Floats  # [member, term, class]
    held_out: Floats  # [version, member, sample, class]; see ``Training.tested``


def _fit_members(
    training: Training,
    rows: Mask,
    terms: Terms,
    powers: Sequence[float],
    sizes: Sequence[int],
    best: tuple[Indices, Floats] | None = None,
) -> list[_Members]:
    """For each size; from the ``best`` columns and their F scores, if given."""
    codes, (listed, f_scores) = (
        training.codes[rows],
        best or (training.varying, None),
    )
    whole = Problem(
        _filled(training.X.take(listed, axis=1)[rows]),
        codes,
        terms.values[rows],
        f_scores,
    )
    order, found = whole.ranking(min(sizes)), []
    for size in sizes:
        markers, references = swap_in_references(training, rows, listed[order[:size]])
        columns = np.sort(np.concatenate([markers, references]))
        X, alone = training.panel_values(columns)
        problem, kept = whole, np.sort(order[:size])
        if training.reads_beyond(columns):
            problem = Problem(_filled(X[rows]), codes, terms.values[rows])
            kept = np.arange(len(columns))
        tested = _filled(np.array([X[~rows]] + ([] if alone is None else [alone])))
        slopes = problem.slopes(kept, powers)
        held_out = (tested[:, None] - problem.centre[kept]) @ slopes
        adjustment = -problem.by_terms[:, kept] @ slopes
        held_out += terms.values[~rows] @ adjustment
        found.append(
            _Members(
                columns, references, problem.centre[kept], slopes, adjustment, held_out
            )
        )
    return found


def _filled(X: Floats) -> Floats:
    """With zero for a gap. X is a copy already."""
    X = doubles(X)
    X[np.isnan(X)] = 0
    return X


def _fit_folds(
    training: Training,
    masks: Mask,
    terms: Terms,
    powers: Sequence[float],
    sizes: Sequence[int],
    verbose: bool,
) -> list[list[_Members]]:
    """For each set of rows, and each size."""
    varying, n_samples = training.varying, len(training.codes)
    wide, shared = None, {}
    if (
        len(varying) > _WIDE * n_samples
        and training.labels.studies is None
        and not len(terms.columns)
    ):
        wide = WideProblems(
            training.X, varying, training.codes, masks, training.workers
        )
    whole = [size for size in sizes if size >= len(varying)]
    if wide is not None and whole and not training.reads_beyond(varying):
        held_out, slopes = wide.fit(powers)
        members = [
            _Members(
                varying,
                varying[:0],
                wide.centres[-1],
                slopes,
                slopes[:, :0],
                scores[None],
            )
            for scores in held_out
        ]
        shared = dict.fromkeys(whole, members)
    rest = [size for size in sizes if size not in shared]

    def fit(number: int) -> list[_Members]:
        found, rows = (
            {size: fits[number] for size, fits in shared.items()},
            masks[number],
        )
        if rest:
            listed = None
            if wide is not None:
                places = shortlist(wide.f_scores[number], max(rest) + 1)
                listed = varying[places], wide.f_scores[number][places]
            part = training if rows.all() else training.for_fold(rows)
            found |= zip(
                rest,
                _fit_members(part, rows, terms, powers, rest, listed),
                strict=True,
            )
        return [found[size] for size in sizes]

    fits = training.workers.map(fit, range(len(masks)))
    return list(with_progress(fits, "Calibration", total=len(masks), show=verbose))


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

    masks = folds != np.arange(folds.max() + 2)[:, None]  # the last has every row
    *by_fold, final = _fit_folds(training, masks, terms, powers, sizes, verbose)
    scores = np.empty(
        (len(sizes), n_versions, len(powers), len(codes), codes.max() + 1)
    )
    for fold, found in enumerate(by_fold):
        scores[..., folds == fold, :] = [members.held_out for members in found]

    evidence, studies = len(codes), training.labels.studies
    if studies is not None:
        evidence = min(evidence, _ROWS_A_STUDY * (int(studies.max()) + 1))
    stacks = []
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
        trained = Trained(
            rule,
            training.panel_preparation(members.columns),
            members.references,
            held_out,
        )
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
    scales = np.maximum(np.linalg.norm(centred, axis=1), TINY**2)
    targets = (class_targets(codes) * np.sqrt(shares)[:, None]).ravel()
    pull = np.sqrt(_PULL_TO_EQUAL / evidence / (n_classes - 1))
    weights, _ = nnls(
        np.vstack([centred.T / scales, pull * (np.eye(n_members) - 1 / n_members)]),
        np.concatenate([targets, np.zeros(n_members)]),
    )
    if not weights.any():
        weights = np.ones(n_members)
    return weights / weights.sum(), scales, offsets
