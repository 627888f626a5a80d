"""Which samples are held out together, and which may swap labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from hdlss._utils.arrays import Indices, groups_of
from hdlss.evaluation._study import Study

_LEAST_TO_TRAIN = 2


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
            if self.groups is None:
                splitter = StratifiedKFold(self.n_folds, shuffle=True, random_state=rng)
                splits = splitter.split(codes, codes)
            else:
                # Its own shuffle loses the stratification before scikit-learn 1.8.
                renamed = rng.permutation(self.groups.max() + 1)[self.groups]
                splits = StratifiedGroupKFold(self.n_folds).split(codes, codes, renamed)
            tests = [test for _, test in splits if len(test)]
            for fold, test in enumerate(tests):
                self._check_training_part(np.delete(codes, test))
                fold_of[test] = fold
        return folds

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

    def _check_training_part(self, codes: Indices) -> None:
        counts = np.bincount(codes, minlength=len(self.classes))
        if counts.min() < _LEAST_TO_TRAIN:
            raise ValueError(
                f"Holding out whole groups leaves {counts.min()} sample(s) of class "
                f"{self.classes.tolist()[counts.argmin()]!r} to train on, and "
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
