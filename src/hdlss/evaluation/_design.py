"""Which samples are held out together, and which may swap labels."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedKFold

from hdlss._core.studies.design import check_studies, linked_classes
from hdlss._utils.arrays import Indices, Mask, groups_of
from hdlss.evaluation._study import Study
from hdlss.stats._folds import (
    ATTEMPTS,
    class_counts_by_group,
    grouped_folds,
    groups_by_class,
)
from hdlss.stats._permutation import permuted

_LEAST_TO_TRAIN = 2


@dataclass(frozen=True)
class Design:
    classes: NDArray[Any]
    groups: Indices | None
    n_folds: int
    n_repeats: int
    seed: int
    cohorts: Indices | None = None

    def folds(self, codes: Indices) -> Indices:
        """The fold that tests each sample, as [repeat, sample].

        Without groups, these are ``RepeatedStratifiedKFold``'s for the same seed.
        """
        if self.cohorts is not None:
            return self.cohorts[None]
        rng = np.random.RandomState(self.seed)
        folds = np.empty((self.n_repeats, len(codes)), dtype=np.intp)
        for fold_of in folds:
            if self.groups is not None:
                fold_of[:] = grouped_folds(
                    codes, self.classes, self.groups, self.n_folds, _LEAST_TO_TRAIN, rng
                )
                continue
            splitter = StratifiedKFold(self.n_folds, shuffle=True, random_state=rng)
            for fold, (_, test) in enumerate(splitter.split(codes, codes)):
                fold_of[test] = fold
        return folds

    def shuffled(self, codes: Indices, number: int) -> tuple[Indices, Indices]:
        """One permutation's labels and folds; like the real labels, they have folds."""
        rng = np.random.default_rng([self.seed, number + 1])
        for _ in range(ATTEMPTS):
            with suppress(ValueError):
                return (labels := self.permuted(codes, rng)), self.folds(labels)
        # Hardly another labelling has any, so the real one is the honest draw.
        return codes, self.folds(codes)

    def permuted(self, codes: Indices, rng: np.random.Generator) -> Indices:
        """Labels stay within their study."""
        if self.cohorts is not None:
            shuffled = codes.copy()
            for rows in groups_of(self.cohorts):
                own = None if self.groups is None else self.groups[rows]
                within = replace(self, groups=own, cohorts=None)
                shuffled[rows] = within.permuted(codes[rows], rng)
            return shuffled
        return permuted(codes, self.groups, rng)

    def thinned(self, codes: Indices, test: Mask, share: float, number: int) -> Mask:
        """The rows left out when a share of each class's training groups is kept."""
        units = np.arange(len(codes)) if self.groups is None else self.groups
        names, first = np.unique(units[~test], return_index=True)
        cohorts = 0 if self.cohorts is None else self.cohorts
        strata = (cohorts * len(self.classes) + codes)[~test][first]
        rng, kept = np.random.default_rng([self.seed, 0, number]), []
        for members in groups_of(strata):
            count = max(round(share * len(members)), _LEAST_TO_TRAIN)
            kept.append(names[rng.permutation(members)[:count]])
        return ~np.isin(units, np.concatenate(kept))

    def for_fit(self, codes: Indices, test: Mask) -> dict[str, Indices | None]:
        """The training rows' groups and studies, as ``fit`` takes them."""
        cohorts = None if self.cohorts is None else self.cohorts[~test]
        return {"groups": self._inner_groups(codes, test), "cohorts": cohorts}

    def _inner_groups(self, codes: Indices, test: Mask) -> Indices | None:
        """The training rows' groups, unless a class is left with only one of them."""
        if self.groups is None:
            return None
        groups = self.groups[~test]
        return groups if groups_by_class(codes[~test], groups).min() > 1 else None


def each_fold(folds: Indices) -> list[tuple[int, int]]:
    """Every pair of a repeat and one of its folds."""
    return [(r, fold) for r, row in enumerate(folds) for fold in range(row.max() + 1)]


def in_sample_order(parts: list[NDArray[Any]], folds: Indices) -> NDArray[Any]:
    """The rows of ``each_fold``'s results, as [repeat, sample, ...]."""
    joined = np.concatenate(parts)
    places = [
        r * len(row) + np.concatenate(groups_of(row)) for r, row in enumerate(folds)
    ]
    ordered = joined[np.argsort(np.concatenate(places))]
    return ordered.reshape(*folds.shape, *joined.shape[1:])


def make_design(study: Study, n_folds: int, n_repeats: int, seed: int) -> Design:
    n_folds = usable_folds(study, n_folds)
    if study.cohorts is None:
        return Design(study.classes, study.groups, n_folds, n_repeats, seed)
    _check_cohorts(study, study.cohorts)
    return Design(
        study.classes, study.groups, len(study.cohort_names), 1, seed, study.cohorts
    )


def _check_cohorts(study: Study, cohorts: Indices) -> None:
    names, codes, classes = study.cohort_names, study.codes, study.classes
    if len(names) == 1:
        raise ValueError(
            f"There is only one cohort, {names[0]!r}; leaving one out takes two."
        )
    check_studies(codes, classes, cohorts, names)
    for number, name in enumerate(names):
        left = cohorts != number
        counts = np.bincount(codes[left], minlength=len(classes))
        if (
            counts.min() < _LEAST_TO_TRAIN
            or linked_classes(codes[left], cohorts[left], len(classes)).max()
        ):
            raise ValueError(
                f"Without the cohort {name!r}, study and class are confounded, or a "
                "class has under two samples, so it cannot be left out. Two studies "
                "must hold each class beside another."
            )
    if study.groups is not None:
        spans = (
            np.count_nonzero(class_counts_by_group(cohorts, study.groups), axis=1) > 1
        )
        if spans.any():
            raise ValueError(
                f"The group {study.group_names[spans.argmax()]!r} is in several "
                "cohorts, so it would be tested on itself. If each study numbers its "
                "own subjects, put the study's name before theirs."
            )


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
