"""Which samples are held out together, and which may swap labels."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedKFold

from hdlss._utils.arrays import Indices, groups_of
from hdlss.evaluation._study import Study

_LEAST_TO_TRAIN = 2
_ATTEMPTS = 50


@dataclass(frozen=True)
class Design:
    classes: NDArray[Any]
    groups: Indices | None
    n_folds: int
    n_repeats: int
    seed: int

    def folds(self, codes: Indices) -> Indices:
        """The fold that tests each sample, as [repeat, sample].

        Without groups, these are ``RepeatedStratifiedKFold``'s for the same seed.
        """
        rng = np.random.RandomState(self.seed)
        folds = np.empty((self.n_repeats, len(codes)), dtype=np.intp)
        for fold_of in folds:
            if self.groups is not None:
                fold_of[:] = self._grouped_folds(codes, self.groups, rng)
                continue
            splitter = StratifiedKFold(self.n_folds, shuffle=True, random_state=rng)
            for fold, (_, test) in enumerate(splitter.split(codes, codes)):
                fold_of[test] = fold
        return folds

    def shuffled(self, codes: Indices, number: int) -> tuple[Indices, Indices]:
        """One permutation's labels and folds; like the real labels, they have folds."""
        rng = np.random.default_rng([self.seed, number + 1])
        for _ in range(_ATTEMPTS):
            with suppress(ValueError):
                return (permuted := self.permuted(codes, rng)), self.folds(permuted)
        # Hardly another labelling has any, so the real one is the honest draw.
        return codes, self.folds(codes)

    def permuted(self, codes: Indices, rng: np.random.Generator) -> Indices:
        """Groups of one class swap labels whole; the others shuffle their own."""
        if self.groups is None:
            return rng.permutation(codes)
        pure, shuffled = [], codes.copy()
        for rows in groups_of(self.groups):
            if np.ptp(codes[rows]):
                shuffled[rows] = rng.permutation(codes[rows])
            else:
                pure.append(rows)
        for rows, source in zip(pure, rng.permutation(len(pure)), strict=True):
            shuffled[rows] = codes[pure[source][0]]
        return shuffled

    def _grouped_folds(
        self, codes: Indices, groups: Indices, rng: np.random.RandomState
    ) -> Indices:
        """Each group, in random order, joins the fold with the least of its classes.

        StratifiedGroupKFold sorts groups by size, and so repeats the same folds.
        """
        table = class_counts_by_group(codes, groups)
        totals, fold_of = table.sum(axis=0), np.empty(len(table), dtype=np.intp)
        for _ in range(_ATTEMPTS):
            held = np.zeros((self.n_folds, len(totals)), dtype=np.intp)
            for group in rng.permutation(len(table)):
                crowding = held @ (table[group] / totals**2)
                fold_of[group] = np.lexsort((held.sum(axis=1), crowding))[0]
                held[fold_of[group]] += table[group]
            left = totals - held.max(axis=0)
            if left.min() >= _LEAST_TO_TRAIN:
                return fold_of[groups]
        raise ValueError(
            f"Holding out whole groups leaves {left.min()} sample(s) of class "
            f"{self.classes.tolist()[left.argmin()]!r} to train on, and "
            f"{_LEAST_TO_TRAIN} are needed. That class needs more groups."
        )


def class_counts_by_group(codes: Indices, groups: Indices) -> Indices:
    table = np.zeros((groups.max() + 1, codes.max() + 1), dtype=np.intp)
    np.add.at(table, (groups, codes), 1)
    return table


def usable_folds(study: Study, n_folds: int) -> int:
    """The most folds, up to ``n_folds``, that leave every class in every part."""
    names, counts = study.classes.tolist(), np.bincount(study.codes)
    if len(names) == 1:
        raise ValueError(f"There is only one class, {names[0]!r}; two are needed.")
    if counts.min() <= _LEAST_TO_TRAIN:
        raise ValueError(
            f"The class {names[counts.argmin()]!r}, one of {len(names):,}, has only "
            f"{counts.min()} sample(s); cross-validation needs {_LEAST_TO_TRAIN + 1}."
        )
    if study.groups is not None:
        present = class_counts_by_group(study.codes, study.groups) > 0
        counts = present.sum(axis=0)
        if counts.min() == 1:
            group = study.group_names[present[:, counts.argmin()].argmax()]
            raise ValueError(
                f"All of class {names[counts.argmin()]!r} is in group {group!r}, so "
                "the two are confounded, and nothing is left to train on when that "
                "group is held out. Each class needs at least two groups."
            )
    # Two folds would leave a class of three with one row to train on.
    smallest = int(counts.min())
    return smallest if smallest == _LEAST_TO_TRAIN + 1 else min(n_folds, smallest)
