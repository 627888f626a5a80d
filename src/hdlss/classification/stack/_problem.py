"""One ridge regression on features that are weighted by their F scores."""

from collections.abc import Sequence

import numpy as np

from hdlss._utils.arrays import Floats, Indices
from hdlss.classification.stack._covariates import within_class_slopes
from hdlss.stats._separation import class_means
from hdlss.stats._span import solve_dual, solve_ridge

# The degrees of freedom that the typical variance lends to each feature's own.
_PRIOR_DOF = 4
# Added to the variances of standardised features, which may be zero within classes.
TINY = 1e-6
_MOST_REGRESSED = 4096


def class_targets(codes: Indices) -> Floats:
    n_classes = codes.max() + 1
    return np.eye(n_classes)[codes] - 1 / n_classes


def root_weights(codes: Indices) -> Floats:
    """A column that makes the classes count equally."""
    counts = np.bincount(codes)
    return np.sqrt(len(codes) / (len(counts) * counts))[codes, None]


def moderated_f_scores(spread: Floats, scatter: Floats, counts: Indices) -> Floats:
    """From the sums of squares of the class means, and within the classes."""
    dof = max(counts.sum() - len(counts), 1)
    typical = np.median(scatter) / dof
    return (
        spread / ((scatter + _PRIOR_DOF * typical) / (dof + _PRIOR_DOF) + TINY) + TINY
    )


def emphasis_of(f_scores: Floats, power: float) -> Floats:
    return (f_scores / f_scores.max()) ** power


def penalty_of(power: float, n_rows: int) -> float:
    """Scores that have seen the labels overfit, and need the stronger one."""
    return (0.1 + 0.9 * min(power, 1)) / n_rows


def shortlist(f_scores: Floats, least: int) -> Indices:
    """What ``Problem.ranking`` leaves by the F scores alone, of ``least`` or more."""
    size = len(f_scores)
    while size > _MOST_REGRESSED and size // 2 >= least:
        size //= 2
    return np.sort(np.argpartition(-f_scores, size - 1)[:size])


class Problem:
    """Rows to regress their class indicators on, with every class counting equally.

    The covariates' ``terms`` are regressed out first. ``f_scores`` may be given, where
    these columns are only some of those that they were moderated among.
    """

    def __init__(
        self,
        X: Floats,
        codes: Indices,
        terms: Floats | None = None,
        f_scores: Floats | None = None,
    ) -> None:
        means, counts = class_means(X, codes)
        self.by_terms = X[:0]
        if terms is not None and terms.size:
            self.by_terms = within_class_slopes(terms, X - means[codes], codes)
            X = X - terms @ self.by_terms
            means, counts = class_means(X, codes)
        self.centre, weights = means.mean(axis=0), root_weights(codes)
        if f_scores is None:
            residuals = X - means[codes]
            scatter = np.einsum("ij,ij->j", residuals, residuals)
            spread = np.square(means - self.centre).sum(axis=0)
            f_scores = moderated_f_scores(spread, scatter, counts)
        self.f_scores, self._targets = f_scores, class_targets(codes) * weights
        self._by_feature = np.subtract(X.T, self.centre[:, None], order="C")
        self._by_feature *= weights.T

    def slopes(self, columns: Indices, powers: Sequence[float]) -> Floats:
        """For each power, the ridge on features that are multiplied by their F scores
        to that power, as [power, column, class]."""
        Z, n_rows = self._by_feature, len(self._targets)
        Z = Z if len(columns) == len(Z) else Z[columns]
        slopes = np.empty((len(powers), len(Z), self._targets.shape[1]))
        is_narrow = len(Z) < n_rows
        if is_narrow:
            gram, moments = Z @ Z.T, Z @ self._targets
        for out, power in zip(slopes, powers, strict=True):
            emphasis = emphasis_of(self.f_scores[columns], power)[:, None]
            penalty = penalty_of(power, n_rows)
            if is_narrow:
                found = solve_dual(
                    gram * emphasis * emphasis.T, moments * emphasis, penalty
                )
            else:
                found = solve_ridge((Z * emphasis).T, self._targets, penalty)
            np.multiply(found, emphasis, out=out)
        return slopes

    def ranking(self, least: int) -> Indices:
        """All columns, best first, by dropping the half with the least slopes in turn.

        Unlike the F scores, this passes over features that repeat one another.
        Among thousands the F scores decide, as the slopes would hardly differ.
        """
        order = np.arange(len(self.centre))
        size = len(order)
        while size > least:
            columns = np.sort(order[:size])
            strengths = self.f_scores[columns]
            if size <= _MOST_REGRESSED:
                strengths = np.square(self.slopes(columns, [1.0])[0]).sum(axis=1)
            order[:size] = columns[np.argsort(-strengths, kind="stable")]
            size //= 2
        return order
