"""Shuffles labels as a design allows, and scores features under many labellings."""

import numpy as np
import pandas as pd
from scipy.linalg import orth

from hdlss._utils.arrays import Floats, Indices, groups_of


def permutation(
    strata: Indices, groups: Indices | None, rng: np.random.Generator
) -> Indices:
    """Draw the row from which each row takes its label.

    Groups of one stratum swap labels whole; the others shuffle their own.
    """
    if groups is None:
        return rng.permutation(len(strata))
    pure, order = [], np.arange(len(strata))
    for rows in groups_of(groups):
        if np.ptp(strata[rows]):
            order[rows] = rng.permutation(rows)
        else:
            pure.append(rows)
    for rows, source in zip(pure, rng.permutation(len(pure)), strict=True):
        order[rows] = np.resize(pure[source], len(rows))
    return order


def nuisance_basis(covariates: pd.DataFrame, studies: Indices | None) -> Floats:
    """Orthonormal columns that span a constant, the studies and the covariates."""
    parts = [np.ones((len(covariates), 1))]
    if studies is not None:
        parts.append(np.eye(studies.max() + 1)[studies])
    if covariates.shape[1]:
        terms = pd.get_dummies(covariates.infer_objects()).astype(float)
        parts.append(((terms - terms.mean()) / terms.std()).fillna(0).to_numpy())
    return orth(np.hstack(parts))


def class_directions(labellings: Indices, basis: Floats) -> Floats:
    """Orthonormal class contrasts beside a basis, as [labelling, k, sample]."""
    members = 1.0 * (labellings[:, None] == np.arange(1, labellings.max() + 1)[:, None])
    members -= members @ basis @ basis.T
    _, sizes, directions = np.linalg.svd(members, full_matrices=False)
    return directions * (sizes > 1e-8)[..., None]


def explained_shares(X: Floats, labellings: Indices, basis: Floats) -> Floats:
    """As [labelling, feature], for unit columns that are orthogonal to the basis."""
    directions = class_directions(labellings, basis)
    along = directions.reshape(-1, len(X)) @ X
    return np.square(along, out=along).reshape(*directions.shape[:2], -1).sum(axis=1)
