"""Whether the studies allow the classes to be learnt, and how to fold them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from hdlss._utils.arrays import Indices
from hdlss._utils.text import listed
from hdlss.stats._folds import N_INNER_FOLDS, class_counts_by_group

MOST_STUDIES = 200
_LEAST_TRAINING_SHARE = 0.25


def linked_classes(codes: Indices, studies: Indices, n_classes: int) -> Indices:
    """A number for each class, shared by those that some chain of studies compares."""
    present = np.zeros((studies.max() + 1, n_classes))
    present[studies, codes] = 1
    return connected_components(present.T @ present)[1]


def check_studies(
    codes: Indices, classes: NDArray[Any], studies: Indices, names: list[Any]
) -> None:
    if len(names) > MOST_STUDIES:
        raise ValueError(
            f"cohorts names {len(names):,} studies, and the limit is {MOST_STUDIES}. "
            "Subjects go in groups."
        )
    links = linked_classes(codes, studies, len(classes))
    if links.max():
        apart = links == np.bincount(links).argmin()
        own = [names[study] for study in np.unique(studies[apart[codes]])]
        raise ValueError(
            f"Study and class are confounded: class {listed(classes[apart].tolist())} "
            f"comes only from the cohort(s) {listed(own)}, which hold no other class. "
            "No method can tell the class from the study. Add a study that has both."
        )


def study_folds(
    codes: Indices, studies: Indices, groups: Indices | None
) -> Indices | None:
    """Folds of whole studies; None if one would leave too little to learn from."""
    units = studies
    if groups is not None:
        shared = csr_array((np.ones(len(codes)), (studies, groups)))
        units = connected_components(shared @ shared.T)[1][studies]
    sizes = np.bincount(units)
    fold_of, held = np.empty(len(sizes), np.intp), np.zeros(N_INNER_FOLDS)
    for unit in np.argsort(-sizes, kind="stable"):
        fold_of[unit] = held.argmin()
        held[fold_of[unit]] += sizes[unit]
    folds, n_classes = fold_of[units], codes.max() + 1
    for fold in range(folds.max() + 1):
        left = folds != fold
        if (
            left.mean() < _LEAST_TRAINING_SHARE
            or np.bincount(codes[left], minlength=n_classes).min() < 2
            or linked_classes(codes[left], studies[left], n_classes).max()
        ):
            return None
    # A study that lacks a class cannot show how well the classes separate.
    return folds if class_counts_by_group(codes, studies).all(axis=1).any() else None
