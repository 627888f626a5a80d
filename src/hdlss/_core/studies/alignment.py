"""Gives the training studies one location and scale, whatever their mix of classes.

A value is its study's location, plus its class's effect, plus noise. The effects come
from comparisons within studies alone, so a study's offset is never taken for signal.
"""

from dataclasses import dataclass

import numpy as np

from hdlss._core.studies.filter import StudyFilter, mean_of_known
from hdlss._utils.arrays import Floats, Indices, Mask

# The rows' worth of evidence that a feature's scale is that of its study's others.
SCALE_PRIOR_DOF = 60
_LEVEL_PRIOR_DOF = 2


@dataclass(frozen=True)
class Aligned:
    """``alone`` has the rows not fitted, each as a lone sample of a new study."""

    Z: Floats
    alone: Floats
    filter: StudyFilter
    deviation: Floats  # within a study's class


def align(Z: Floats, codes: Indices, studies: Indices, fitted: Mask) -> Aligned:
    """A study with no ``fitted`` row is centred on the mean of its own class means."""
    is_known = np.bincount(studies, fitted) > 0
    rows = fitted | ~is_known[studies]
    counts, means, scatter = _cells(Z, codes, studies, rows)
    dof = np.maximum(counts - 1, 0).sum(axis=1)
    gains, deviation = _gains(scatter, dof, is_known)
    effects = _class_effects(counts[is_known], (means * gains[:, None])[is_known])

    sizes = counts.sum(axis=1)
    weights = counts / np.where(sizes, sizes, np.nan)[:, None]
    locations = (weights * (means - effects / gains[:, None])).sum(axis=1)
    balanced = np.where(counts, means, np.nan).mean(axis=1)
    locations[~is_known] = balanced[~is_known]
    study_filter = StudyFilter.fit(locations[is_known], deviation)
    centre = mean_of_known(locations[is_known])

    offsets = locations - centre
    kept = [
        1 - trust_in_offsets(offset * study_filter.weights, 1 / np.maximum(size, 1))
        for offset, size in zip(offsets, sizes, strict=True)
    ]
    aligned = Z - locations[studies]
    aligned *= gains[studies]
    aligned += (centre + kept * offsets)[studies]
    aligned = study_filter.apply(aligned)

    alone = np.empty((np.count_nonzero(~fitted), Z.shape[1]))
    for study in np.unique(studies[~fitted]):
        others = is_known & (np.arange(len(is_known)) != study)
        others = locations[others if others.any() else is_known]
        own = studies == study
        found = StudyFilter.fit(others, deviation).apply(Z[own & ~fitted])
        alone[own[~fitted]] = found = found + (centre - mean_of_known(others))
        if np.isnan(locations[study]).all():
            aligned[own & ~fitted] = found
    return Aligned(aligned, alone, study_filter, deviation)


def trust_in_offsets(
    offsets: Floats, noise: Floats | float, typical: float | None = None
) -> Floats:
    """The share of each standardised offset that is real, by empirical Bayes.

    ``noise`` is their sampling variance, and ``typical`` that of the real offsets.
    """
    excess = np.square(offsets) - noise
    if typical is None:
        typical = max(np.nansum(excess) / max(np.isfinite(excess).sum(), 1), 0)
    # One feature may have moved far more than the rest.
    real = np.fmax(typical, excess - 8 * noise)
    return real / (real + noise)


def _cells(
    Z: Floats, codes: Indices, studies: Indices, rows: Mask
) -> tuple[Floats, Floats, Floats]:
    """Counts and means as [study, class, feature], and each study's scatter."""
    shape = studies.max() + 1, codes.max() + 1, Z.shape[1]
    counts, means, scatter = np.zeros(shape), np.zeros(shape), np.zeros(shape[::2])
    for study, code in np.unique(np.column_stack([studies, codes])[rows], axis=0):
        cell = Z[rows & (studies == study) & (codes == code)]
        counts[study, code] = (~np.isnan(cell)).sum(axis=0)
        means[study, code] = mean = np.nan_to_num(mean_of_known(cell))
        scatter[study] += np.nansum(np.square(cell - mean), axis=0)
    # What rounding leaves of a constant is no spread.
    scatter[scatter <= 1e-26 * (counts * np.square(means)).sum(axis=1)] = 0
    return counts, means, scatter


def _gains(scatter: Floats, dof: Floats, is_known: Mask) -> tuple[Floats, Floats]:
    """Each study's factor for each feature, and the deviation that they lead to."""

    def shares(scatter: Floats) -> tuple[Floats, Floats]:
        pooled = scatter[is_known].sum(axis=0) / np.maximum(
            dof[is_known].sum(axis=0), 1
        )
        ratios = np.divide(scatter, pooled, out=dof.copy(), where=pooled > 0)
        return pooled, np.minimum(ratios, 100 * dof)

    prior = _LEVEL_PRIOR_DOF
    levels = (shares(scatter)[1].sum(axis=1) + prior) / (dof.sum(axis=1) + prior)
    pooled, ratios = shares(scatter / levels[:, None])
    variances = levels[:, None] * (ratios + SCALE_PRIOR_DOF) / (dof + SCALE_PRIOR_DOF)
    return variances**-0.5, np.sqrt(pooled)


def _class_effects(counts: Floats, means: Floats) -> Floats:
    """By least squares within the studies, as [class, feature]. They sum to zero."""
    n_classes = counts.shape[1]
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    totals = (counts * (means - (shares * means).sum(axis=1, keepdims=True))).sum(
        axis=0
    )
    information = -np.einsum("skp,slp->pkl", counts, shares)
    information[:, range(n_classes), range(n_classes)] += counts.sum(axis=0).T + 1e-6
    effects = np.linalg.solve(information, totals.T[..., None])[..., 0].T
    return effects - effects.mean(axis=0)
