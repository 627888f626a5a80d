"""Finds the features that one subject alone has, so that no model describes them.

Their means and spreads would be that person's values, and their coefficients that
person's outcome. Nothing general can be learnt from them either.
"""

import numpy as np

from hdlss._utils.arrays import Floats, Indices, Mask
from hdlss._utils.choices import SMALLEST_CELL
from hdlss._utils.chunks import row_chunks


def lone_features(X: Floats, subjects: Indices | None) -> Mask:
    """Mark the columns in which all subjects but one have only zeros or missing values.

    A table of very few subjects has none, as every summary of it tells of each.
    """
    subjects = np.arange(len(X)) if subjects is None else subjects
    first_rows = np.unique(subjects, return_index=True)[1]
    is_lone = np.zeros(X.shape[1], dtype=bool)
    if len(first_rows) < SMALLEST_CELL:
        return is_lone
    # A few subjects rule out most columns, and all of a table without zeros.
    n_seen = (np.abs(X[first_rows[:SMALLEST_CELL]]) > 0).sum(axis=0)
    candidates = np.flatnonzero(n_seen < 2)
    if not len(candidates):
        return is_lone
    n_rows = sum(
        (np.abs(X[rows].take(candidates, axis=1)) > 0).sum(axis=0)
        for rows in row_chunks(X)
    )
    candidates = candidates[(n_rows > 0) & (n_rows <= np.bincount(subjects).max())]
    is_seen = np.abs(X[:, candidates]) > 0
    first_seen_in = subjects[is_seen.argmax(axis=0)]
    is_in_others = is_seen & (subjects[:, None] != first_seen_in)
    is_lone[candidates] = ~is_in_others.any(axis=0)
    return is_lone
