"""How many of a signature's features chance alone would give."""

import numpy as np

from hdlss._utils.arrays import Floats, Indices
from hdlss.evaluation._data import Data
from hdlss.evaluation._design import Design
from hdlss.stats._permutation import explained_shares, nuisance_basis

N_SHUFFLES = 500
TRUSTED_FDR = 0.1
_AT_ONCE = 50


def false_discovery_rates(
    data: Data, design: Design, X: Floats, columns: Indices
) -> Floats:
    """Estimate these columns' FDRs as SAM does (Tusher et al. 2001); X saw no label.

    Of the listed features that follow the outcome at least as well, it is the share
    to expect under shuffled labels. Any feature could have been listed, so all count
    under those labels. Studies, processing and covariates are regressed out first.
    """
    basis = nuisance_basis(
        data.covariate_table, data.samples.studies, design.processing_terms
    )
    axes = basis.astype(X.dtype)
    X = np.where(np.isnan(X), 0, X)
    X -= np.dot(axes, axes.T @ X)
    X /= np.maximum(np.sqrt(np.einsum("ij,ij->j", X, X)), 1e-6)
    contrasts = data.samples.outcome.regressors().T[None]
    observed = explained_shares(X[:, columns], contrasts, basis)[0]
    # A shuffle may equal the real outcome, and then differs by rounding alone.
    observed *= 1 - 100 * np.finfo(X.dtype).eps
    order = np.argsort(observed)
    rng, reached = np.random.default_rng([design.seed, 0, 0, 1]), np.ones(len(columns))
    for _ in range(N_SHUFFLES // _AT_ONCE):
        shuffled = np.array(
            [design.permuted(rng).regressors().T for _ in range(_AT_ONCE)]
        )
        null = explained_shares(X, shuffled, basis)
        null = np.sort(null[null >= observed.min()])
        reached += len(null) - np.searchsorted(null, observed[order])
    rates = reached / (N_SHUFFLES + 1) / np.arange(len(columns), 0, -1)
    return np.minimum(np.minimum.accumulate(rates), 1)[np.argsort(order)]
