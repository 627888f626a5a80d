"""Joins covariates to the features' score, so that thousands cannot drown a few.

The features first lose what the covariates explain within the classes. Their held-out
score then enters a logistic regression as one term beside the covariates.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from hdlss._core.training import Training
from hdlss._utils.arrays import Floats, Indices
from hdlss.classification.stack._rule import LevelTable, RidgeRule
from hdlss.stats._separation import class_means

# A feature is adjusted for a term only beyond this squared t statistic.
_LEAST_EVIDENCE = 4.0
# The prior deviation of the log-odds that a deviation of a term, or a level, adds.
_PRIOR_DEVIATION = 1.5


@dataclass(frozen=True)
class Terms:
    """The covariates as centred numbers, with zero for a gap."""

    values: Floats  # [sample, term]
    columns: Indices  # of each term, in X
    centres: Floats

    @classmethod
    def of(cls, training: Training) -> "Terms":
        preparation, parts, columns = training.preparation, [], []
        for column in preparation.coder.covariates:
            if preparation.constant[column]:
                continue
            x, n_levels = training.X[:, [column]], preparation.n_levels[column]
            if n_levels > 2:
                x = np.where(np.isnan(x), np.nan, x == np.arange(n_levels))
            parts.append(x)
            columns += [column] * x.shape[1]
        values = np.hstack([training.X[:, :0], *parts])
        centres = np.nanmean(values, axis=0)
        return cls(np.nan_to_num(values - centres), np.array(columns, np.intp), centres)


def within_class_slopes(terms: Floats, residuals: Floats, codes: Indices) -> Floats:
    """Each feature's regression on the terms, as [term, feature]; zero if weak."""
    within = terms - class_means(terms, codes)[0][codes]
    inverse = np.linalg.inv(within.T @ within + np.eye(terms.shape[1]))
    slopes = inverse @ (within.T @ residuals)
    noise = np.square(residuals - within @ slopes).sum(axis=0)
    noise /= max(len(terms) - terms.shape[1] - codes.max() - 1, 1)
    doubt = _LEAST_EVIDENCE * np.outer(np.diag(inverse), noise)
    return slopes * np.maximum(1 - doubt / (np.square(slopes) + 1e-300), 0)


def join_covariates(
    rule: RidgeRule,
    adjustment: Floats,
    held_out: Floats,
    terms: Terms,
    codes: Indices,
    folds: Indices,
) -> tuple[RidgeRule, Floats]:
    """The rule with the covariates, and its held-out scores.

    ``adjustment`` is what the terms add to the features' score, as [term, class].
    """
    joined = np.empty_like(held_out)
    for fold in range(folds.max() + 1):
        test = folds == fold
        weight, slopes, bias = _logistic(
            held_out[0, ~test], terms.values[~test], codes[~test]
        )
        joined[:, test] = (
            weight * held_out[:, test] + terms.values[test] @ slopes + bias
        )
    weight, slopes, bias = _logistic(held_out[0], terms.values, codes)
    rule = replace(
        rule, slopes=weight * rule.slopes, intercept=weight * rule.intercept + bias
    )
    return _with_terms(rule, terms, slopes + weight * adjustment), joined


def _logistic(
    scores: Floats, terms: Floats, codes: Indices
) -> tuple[float, Floats, Floats]:
    """The score's weight, the terms' slopes and a bias; the classes count equally."""
    n_classes = scores.shape[1]
    scores = scores - scores.mean(axis=1, keepdims=True)
    # In these units, the weight is the log-odds that a deviation of the score adds.
    scale = np.sqrt(2 * scores.var(axis=0).sum() / (n_classes - 1)) or 1.0
    design = np.column_stack([terms, np.ones(len(terms))])
    shares = (len(codes) / n_classes / np.bincount(codes))[codes, None]
    targets = np.eye(n_classes)[codes]
    precision = np.repeat(
        [(3 * _PRIOR_DEVIATION) ** -2, 2 / _PRIOR_DEVIATION**2, 1e-3],
        [1, terms.shape[1] * n_classes, n_classes],
    )

    def loss(flat: Floats) -> tuple[float, Floats]:
        logits = flat[0] / scale * scores + design @ flat[1:].reshape(-1, n_classes)
        found = log_softmax(logits, axis=1)
        errors = shares * (np.exp(found) - targets)
        slope = np.append((errors * scores).sum() / scale, design.T @ errors)
        penalty = precision @ np.square(flat) / 2
        return penalty - (shares * targets * found).sum(), slope + precision * flat

    bounds = [(0, None)] + [(None, None)] * (len(precision) - 1)
    best = minimize(loss, np.zeros(len(precision)), jac=True, bounds=bounds).x
    slopes = best[1:].reshape(-1, n_classes)
    return best[0] / scale, slopes[:-1], slopes[-1]


def _with_terms(rule: RidgeRule, terms: Terms, slopes: Floats) -> RidgeRule:
    added, first, widths = np.unique(
        terms.columns, return_index=True, return_counts=True
    )
    tables = []
    for at in np.flatnonzero(widths > 1).tolist():
        own = terms.columns == added[at]
        scores = slopes[own] - terms.centres[own] @ slopes[own]
        tables.append(LevelTable(len(rule.columns) + at, scores))
    return RidgeRule(
        np.concatenate([rule.columns, added]),
        np.concatenate([rule.centre, terms.centres[first]]),
        np.vstack([rule.slopes, slopes[first] * (widths == 1)[:, None]]),
        rule.intercept,
        tuple(tables),
    )
