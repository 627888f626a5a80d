"""Student t scores in batched NumPy, and the evidence whose ratios they are."""

import numpy as np
from scipy.special import gammaln, multigammaln


def scorer(columns, centres, factors, dof):
    """A function from rows to [row, class] log densities, summed over the blocks."""
    size = columns.shape[1]
    whitening = np.linalg.inv(factors)
    constant = gammaln((dof + size) / 2) - gammaln(dof / 2)
    constant -= size / 2 * np.log(dof * np.pi)
    log_roots = np.log(np.diagonal(factors, axis1=2, axis2=3)).sum(axis=(0, 2))

    def scores(X):
        blocks = X.T[columns]  # [block, k, row]
        white = whitening @ (blocks[:, None] - centres[..., None])
        distance = np.einsum("bckl,bckl->blc", white, white)
        tails = (dof + size) / 2 * np.log1p(distance / dof).sum(axis=0)
        return len(columns) * constant - log_roots - tails

    return scores


def log_evidence(rows, kappa0, nu0, L0):
    """Of rows under a normal-inverse-Wishart prior with mean zero."""
    n, k = rows.shape
    mean = rows.mean(axis=0)
    kappa, nu = kappa0 + n, nu0 + n
    L = L0 + (rows - mean).T @ (rows - mean) + kappa0 * n / kappa * np.outer(mean, mean)
    return (
        -n * k / 2 * np.log(np.pi)
        + k / 2 * np.log(kappa0 / kappa)
        + multigammaln(nu / 2, k)
        - multigammaln(nu0 / 2, k)
        + nu0 / 2 * np.linalg.slogdet(L0)[1]
        - nu / 2 * np.linalg.slogdet(L)[1]
    )
