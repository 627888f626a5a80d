"""A Cox model for each feature, beside the covariates."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import erfc

from hdlss._ext._cox import fit_each
from hdlss._utils.arrays import Floats, Indices, Mask
from hdlss.stats._moments import column_moments
from hdlss.stats._survival import fit_cox, information_times
from hdlss.stats.evidence._units import Evidence, Units, basis_of

# So many of the best features are fitted again, with the covariates' slopes free.
_N_REFITTED = 50
# A prior this weak only keeps a batch without events finite.
_PRECISION = 1e-6


def hazard_evidence(
    X: Floats,
    time: Floats,
    event: Mask,
    strata: Indices,
    nuisance: Floats,
    units: Units,
) -> Evidence:
    """Each feature's log hazard ratio for one standard deviation, with Efron's ties.

    X is [sample, feature], and a missing value is imputed with the mean. The p-value
    is the larger of Wald's and the likelihood ratio's, as either fails for some sparse
    features.

    The ``nuisance`` is fitted once, without features. Each feature is made orthogonal
    to it under that model's information, and so needs one slope only. That is exact for
    a weak feature, and the strongest are fitted in full.
    """
    if units.averaged is not None:
        X = units.rows(X)
        nuisance = units.rows(nuisance)
        # Of a subject's samples, the earliest has the longest follow-up.
        by_length = np.lexsort((~event, -time))
        longest = by_length[np.unique(units.averaged[by_length], return_index=True)[1]]
        time = time[longest]
        event = event[longest]
        strata = strata[longest]
    elif units.within is not None:
        strata = np.unique(strata * len(strata) + units.within, return_inverse=True)[1]
    order = np.lexsort((-time, strata))
    time = time[order]
    event = event[order]
    strata = strata[order]
    X, varies = _standardised(X[order])
    Z = basis_of(nuisance[order])
    Z = np.linalg.svd(Z - Z.mean(axis=0), full_matrices=False)[0][:, :-1] * np.sqrt(
        len(Z)
    )

    offsets = np.zeros(len(X))
    orthogonal = X
    if Z.shape[1]:
        precision = np.full(Z.shape[1], _PRECISION)
        slopes, information = fit_cox(Z, time, event, strata, precision, efron=True)
        offsets = Z @ slopes
        weighted = information_times(Z, offsets, time, event, strata)
        orthogonal = X - Z @ np.linalg.solve(information, weighted.T @ X)
    effects, informations, gains = fit_each(
        orthogonal, offsets, _codes(time, event, strata)
    )
    is_tested = varies & (informations > 1e-8)
    errors = 1 / np.sqrt(np.where(is_tested, informations, np.nan))
    strengths = np.where(is_tested, np.abs(effects) / errors, 0)
    for column in np.argsort(-strengths)[:_N_REFITTED] if Z.shape[1] else ():
        terms = np.column_stack([X[:, column], Z])
        precision = np.full(terms.shape[1], _PRECISION)
        slopes, information = fit_cox(terms, time, event, strata, precision, efron=True)
        effects[column] = slopes[0]
        errors[column] = np.sqrt(np.linalg.inv(information)[0, 0])
    effects[~is_tested] = np.nan
    statistics = effects / errors
    pvalues = erfc(np.sqrt(np.minimum(statistics**2 / 2, np.maximum(gains, 0))))
    residuals = orthogonal.astype(np.float32)
    residuals /= np.maximum(np.sqrt(np.einsum("ij,ij->j", residuals, residuals)), 1e-12)
    dof = np.full(X.shape[1], np.inf)
    return Evidence(effects[None], errors[None], dof, statistics, pvalues, residuals)


def _standardised(X: Floats) -> tuple[Floats, Mask]:
    """In place, with 0 for a missing value; and the columns that vary."""
    means, variances, counts = column_moments(X)
    varies = variances > 1e-28 * means**2
    sds = np.sqrt(variances * counts / np.maximum(counts - 1, 1))
    X -= means
    X *= varies / np.where(varies, sds, 1)
    if (counts < len(X)).any():
        X[np.isnan(X)] = 0
    return X, varies


def _codes(time: Floats, event: Mask, strata: Indices) -> NDArray[np.uint8]:
    """Mark the events, the last row of each time, and the first of each stratum."""
    starts = np.append(True, np.diff(strata) != 0)
    ends = np.append((np.diff(time) != 0) | starts[1:], True)
    return np.asarray(event + 2 * ends + 4 * starts, dtype=np.uint8)
