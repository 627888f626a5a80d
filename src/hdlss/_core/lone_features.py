"""Finds the features in which one subject alone differs, so that nothing tells of them.

Their means and spreads would give that person's values, and their coefficients that
person's outcome. Nothing general can be learnt from them either.
"""

import numpy as np

from hdlss._utils.arrays import Floats, Indices, Mask
from hdlss._utils.choices import SMALLEST_CELL
from hdlss._utils.chunks import empty_as, row_chunks


def lone_features(X: Floats, subjects: Indices | None) -> Mask:
    """Mark the columns in which all subjects but one have one value, zero or none.

    A table of very few subjects has none, as every summary of it tells of each.
    """
    subjects = np.arange(len(X)) if subjects is None else subjects
    first_rows = np.unique(subjects, return_index=True)[1]
    is_lone = np.zeros(X.shape[1], dtype=bool)
    if len(first_rows) < SMALLEST_CELL:
        return is_lone
    # A few subjects show the usual value, and rule out most columns.
    few = X[first_rows[:SMALLEST_CELL]]
    usual = np.where(few[0] == few[1], few[0], np.where(few[2] == few[3], few[2], 0))
    candidates = np.flatnonzero(_differ(few, usual).sum(axis=0) < 2)
    if not len(candidates):
        return is_lone
    n_rows = sum(
        _differ(X[rows].take(candidates, axis=1), usual[candidates]).sum(axis=0)
        for rows in row_chunks(X)
    )
    candidates = candidates[(n_rows > 0) & (n_rows <= np.bincount(subjects).max())]
    differs = _differ(X[:, candidates], usual[candidates])
    first_to_differ = subjects[differs.argmax(axis=0)]
    others_differ = differs & (subjects[:, None] != first_to_differ)
    is_lone[candidates] = ~others_differ.any(axis=0)
    return is_lone


def without_lone_features(X: Floats, subjects: Indices | None) -> Floats:
    """X with those columns zero; a copy, if it has any."""
    is_lone = lone_features(X, subjects)
    return np.multiply(X, ~is_lone, out=empty_as(X)) if is_lone.any() else X


def _differ(X: Floats, usual: Floats) -> Mask:
    return (np.abs(X) > 0) & (usual != X)
