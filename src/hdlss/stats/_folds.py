"""Deals rows into folds, class by class and group by group."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hdlss._utils.arrays import Indices

N_INNER_FOLDS = 5
ATTEMPTS = 50


def inner_folds(codes: Indices, rng: np.random.RandomState) -> Indices:
    """Each row's fold, dealt out class by class.

    Unlike scikit-learn's splitter it accepts any class of two rows: they land in
    different folds, so every training part has every class.
    """
    order = np.lexsort((rng.permutation(len(codes)), codes))
    folds = np.empty(len(codes), dtype=np.intp)
    folds[order] = np.arange(len(codes)) % N_INNER_FOLDS
    return folds


def grouped_folds(
    codes: Indices,
    classes: NDArray[Any],
    groups: Indices,
    n_folds: int,
    least_to_train: int,
    rng: np.random.RandomState,
) -> Indices:
    """Each group, in random order, joins the fold with the least of its classes.

    StratifiedGroupKFold sorts groups by size, and so repeats the same folds.
    """
    table = class_counts_by_group(codes, groups)
    totals, fold_of = table.sum(axis=0), np.empty(len(table), dtype=np.intp)
    for _ in range(ATTEMPTS):
        held = np.zeros((n_folds, len(totals)), dtype=np.intp)
        for group in rng.permutation(len(table)):
            crowding = held @ (table[group] / totals**2)
            fold_of[group] = np.lexsort((held.sum(axis=1), crowding))[0]
            held[fold_of[group]] += table[group]
        left = totals - held.max(axis=0)
        if left.min() >= least_to_train:
            return fold_of[groups]
    raise ValueError(
        f"Holding out whole groups leaves {left.min()} sample(s) of class "
        f"{classes.tolist()[left.argmin()]!r} to train on, and it takes "
        f"{least_to_train}. That class needs more groups."
    )


def class_counts_by_group(codes: Indices, groups: Indices) -> Indices:
    table = np.zeros((groups.max() + 1, codes.max() + 1), dtype=np.intp)
    np.add.at(table, (groups, codes), 1)
    return table


def groups_by_class(codes: Indices, groups: Indices) -> Indices:
    """How many groups hold each class."""
    return np.count_nonzero(class_counts_by_group(codes, groups), axis=0)


def independent_counts(codes: Indices, groups: Indices | None) -> Indices:
    """Each class's rows. A group of one class counts once: it may be replicates."""
    if groups is None:
        return np.bincount(codes)
    table = class_counts_by_group(codes, groups)
    pure = np.count_nonzero(table, axis=1) == 1
    return np.count_nonzero(table[pure], axis=0) + table[~pure].sum(axis=0)
