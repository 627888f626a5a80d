"""Chooses a number's penalty, and whether to squash, on the inner folds.

A class is predicted about as well under any penalty. A concentration from a spectrum
follows a linear law almost exactly, which a heavy penalty or a squash would bend.
"""

from dataclasses import dataclass, replace

import numpy as np

from hdlss._core.assay import Assay
from hdlss._core.preparing import fit_scaling
from hdlss._core.training import Training
from hdlss._utils.arrays import Floats, Indices, groups_of
from hdlss.preprocessing.normalizing._kinds import Normalization
from hdlss.stack._problem import Table
from hdlss.stats._moments import column_moments

# As shares of a row's sum of squares: from all but none, to far too much.
_PENALTIES = np.logspace(-7, 1, 17)
# Only the standardised values carry a linear law beyond the training range, so they are
# taken unless their error is more than this many times the squashed values'.
_LINEAR_MARGIN = 1.2
# From this mean kurtosis, twice a normal law's, a new outlier is the greater risk, and
# the margin is on the other side.
_HEAVY_TAILS = 6
# From this one, a single sample would rule a linear fit.
_WILD_TAILS = 15
# The heaviest penalty is taken that loses no more than this share of the error, or of
# what is explained. The plain ridge of a wide table needs none, but the members that
# listen to few features do.
_AS_GOOD = 0.01
_AS_MEASURED = Normalization(None, "the outcome is linear in them as they are")
# Features enough to tell the tails.
_MOST_JUDGED = 500


@dataclass(frozen=True)
class Tuned:
    """The best penalty for a training set, and the share of variance that it leaves."""

    training: Training
    penalty: float
    error: float


def tune(training: Training, folds: Indices, may_be_linear: bool) -> Tuned:
    """Take the better of the squashed values and, if allowed, the standardised ones.

    The second are not normalised, unless a kind was asked for.
    """
    squashed, mains = _best_penalty(training, folds), training.preparation.mains
    columns = np.concatenate([main.columns for main in mains])
    if not may_be_linear or any(
        m.normalization.kind not in (None, "spectra") for m in mains
    ):
        return squashed
    values = training.values[:, columns[:: 1 + len(columns) // _MOST_JUDGED]]
    means, variances, _ = column_moments(values)
    standardised = (values - means) / np.sqrt(
        np.where(variances > 0, variances, np.inf)
    )
    if (kurtosis := np.nan_to_num(standardised**4).mean()) > _WILD_TAILS:
        return squashed

    def as_measured(assay: Assay) -> Assay:
        if assay.normalization.kind and not assay.normalization.requested:
            assay = replace(assay, normalizer=None, normalization=_AS_MEASURED)
        return replace(assay, squash=replace(assay.squash, linear=True))

    assays = tuple(map(as_measured, training.preparation.assays))
    preparation, versions = fit_scaling(
        replace(training.preparation, assays=assays),
        training.values,
        training.samples,
        training.workers,
    )
    plain = replace(training, preparation=preparation, versions=versions).widened()
    linear = _best_penalty(plain, folds)
    margin = _LINEAR_MARGIN if kurtosis < _HEAVY_TAILS else 1 / _LINEAR_MARGIN
    return linear if linear.error < margin * squashed.error else squashed


def _best_penalty(training: Training, folds: Indices) -> Tuned:
    """Cross-validate the plain ridge along all the penalties, from one Gram matrix."""
    rows = _in_own_span(training)
    studies = training.samples.studies
    target = training.samples.outcome.targets()[0][:, 0].copy()
    for own in [] if studies is None else groups_of(studies):
        rows[own] -= rows[own].mean(axis=0)
        target[own] -= target[own].mean()
    held_out = np.empty((len(rows), len(_PENALTIES)))
    for fold in np.unique(folds):
        test = folds == fold
        centre, mean = rows[~test].mean(axis=0), target[~test].mean()
        seen = rows[~test] - centre
        squares, axes = np.linalg.eigh(seen.T @ seen)
        penalties = _PENALTIES * squares.sum() / len(seen) + 1e-12
        products = axes.T @ (seen.T @ (target[~test] - mean))
        slopes = axes @ (products[:, None] / (np.abs(squares)[:, None] + penalties))
        held_out[test] = (rows[test] - centre) @ slopes
    # The link sets the scale, so only the correlation counts.
    held_out -= held_out.mean(axis=0)
    lengths = np.linalg.norm(held_out, axis=0) * np.linalg.norm(target)
    correlations = np.maximum(target @ held_out, 0) / np.maximum(lengths, 1e-300)
    errors = 1 - np.square(correlations)
    slack = _AS_GOOD * min(errors.min(), 1 - errors.min())
    best = np.flatnonzero(errors <= errors.min() + slack + 1e-12)[-1]
    return Tuned(training, float(_PENALTIES[best]), float(errors.min()))


def _in_own_span(training: Training) -> Floats:
    """Rows with the features' own inner products, in no more columns than rows."""
    table = Table.of(training.versions[-2:], training.preparation.varying)
    if len(table.columns) <= len(training.X):
        return table.chunk(slice(None)).copy()
    gram = sum(chunk @ chunk.T for chunk in map(table.chunk, table.chunks()))
    squares, axes = np.linalg.eigh(gram)
    return axes * np.sqrt(np.maximum(squares, 0))
