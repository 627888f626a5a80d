"""Which samples are held out together, and which may swap outcomes."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedKFold

from hdlss._core.outcomes.base import Outcome
from hdlss._core.samples import Samples
from hdlss._utils.arrays import Indices, Mask, groups_of
from hdlss.stats._folds import (
    ATTEMPTS,
    class_counts_by_group,
    grouped_folds,
    groups_by_class,
)
from hdlss.stats._permutation import permutation

# A variance needs two samples of each class.
_LEAST_TO_TRAIN = 2


@dataclass(frozen=True)
class Design:
    """Repeated stratified folds of whole groups, or else each study in turn."""

    samples: Samples
    n_folds: int
    n_repeats: int
    seed: int

    def folds(self, outcome: Outcome) -> Indices:
        """The fold that tests each sample, as [repeat, sample].

        Without groups, these are ``RepeatedStratifiedKFold``'s for the same seed.
        """
        groups, strata = self.samples.groups, outcome.strata()
        if self.samples.studies is not None:
            return self.samples.studies[None]
        rng, names = np.random.RandomState(self.seed), outcome.stratum_names()
        folds = np.empty((self.n_repeats, len(strata)), dtype=np.intp)
        for fold_of in folds:
            if groups is not None:
                fold_of[:] = grouped_folds(
                    strata, names, groups, self.n_folds, _LEAST_TO_TRAIN, rng
                )
                continue
            splitter = StratifiedKFold(self.n_folds, shuffle=True, random_state=rng)
            for fold, (_, test) in enumerate(splitter.split(strata, strata)):
                fold_of[test] = fold
        return folds

    def shuffled(self, number: int) -> tuple[Outcome, Indices]:
        """One permutation's outcome and folds; like the real one, it has folds."""
        rng = np.random.default_rng([self.seed, number + 1])
        for _ in range(ATTEMPTS):
            with suppress(ValueError):
                return (outcome := self.permuted(rng)), self.folds(outcome)
        # Hardly another labelling has any, so the real one is the honest draw.
        return self.samples.outcome, self.folds(self.samples.outcome)

    def permuted(self, rng: np.random.Generator) -> Outcome:
        """Shuffle the outcome within each study, as the groups allow."""
        samples, order = self.samples, np.arange(len(self.samples.ids))
        for rows in (
            [order.copy()] if samples.studies is None else groups_of(samples.studies)
        ):
            groups = None if samples.groups is None else samples.groups[rows]
            order[rows] = rows[permutation(samples.strata[rows], groups, rng)]
        return samples.outcome.permuted(order)

    def left_out(self, test: Mask, share: float, number: int) -> Mask:
        """The rows left out when a share of each stratum's training groups is kept."""
        groups = self.samples.groups
        studies = self.samples.studies
        strata = self.samples.strata
        units = np.arange(len(test)) if groups is None else groups
        names, first = np.unique(units[~test], return_index=True)
        cells = strata if studies is None else studies * (strata.max() + 1) + strata
        rng, kept = np.random.default_rng([self.seed, 0, number]), []
        for members in groups_of(cells[~test][first]):
            count = max(round(share * len(members)), _LEAST_TO_TRAIN)
            kept.append(names[rng.permutation(members)[:count]])
        return ~np.isin(units, np.concatenate(kept))

    def for_fit(self, outcome: Outcome, test: Mask) -> dict[str, Indices]:
        """The training rows' groups and studies, as ``fit`` takes them.

        The groups are not passed on if a stratum is left with only one of them.
        """
        groups, studies = self.samples.groups, self.samples.studies
        metadata = {} if studies is None else {"cohorts": studies[~test]}
        if (
            groups is not None
            and groups_by_class(outcome.strata()[~test], groups[~test]).min() > 1
        ):
            metadata["groups"] = groups[~test]
        return metadata


def each_fold(folds: Indices) -> list[tuple[int, int]]:
    """Every pair of a repeat and one of its folds."""
    return [(r, fold) for r, row in enumerate(folds) for fold in range(row.max() + 1)]


def in_sample_order(parts: list[NDArray[Any]], folds: Indices) -> NDArray[Any]:
    """Gather the rows of ``each_fold``'s results as [repeat, sample, ...]."""
    joined = np.concatenate(parts).reshape(*folds.shape, *parts[0].shape[1:])
    places = np.argsort(np.argsort(folds, axis=1, kind="stable"), axis=1)
    return joined[np.arange(len(folds))[:, None], places]


def make_design(samples: Samples, n_folds: int, n_repeats: int, seed: int) -> Design:
    """Use the most folds, up to ``n_folds``, that leave every stratum in every part."""
    names, counts = samples.outcome.stratum_names(), np.bincount(samples.strata)
    if counts.min() <= _LEAST_TO_TRAIN:
        raise ValueError(
            f"The {names[counts.argmin()].removeprefix('the ')}, one of "
            f"{len(names):,}, has only {counts.min()} sample(s); cross-validation "
            f"needs {_LEAST_TO_TRAIN + 1}."
        )
    smallest = int(samples.units_by_stratum().min())
    if samples.study_names:
        _check_studies(samples)
        return Design(samples, len(samples.study_names), 1, seed)
    # Two folds would leave a class of three with one row to train on.
    n_folds = smallest if smallest == _LEAST_TO_TRAIN + 1 else min(n_folds, smallest)
    return Design(samples, int(n_folds), int(n_repeats), seed)


def _check_studies(samples: Samples) -> None:
    names, studies = samples.study_names, samples.studies
    if studies is None:
        raise ValueError(
            f"There is only one cohort, {names[0]!r}; leaving one out takes two."
        )
    samples.refuse_confounded_studies()
    for number, name in enumerate(names):
        if not samples.can_train_on(studies != number):
            raise ValueError(
                f"Without the cohort {name!r}, study and class are confounded, or a "
                "class has under two samples, so it cannot be left out. Two studies "
                "must hold each class beside another."
            )
    if samples.groups is not None:
        n_studies = (class_counts_by_group(studies, samples.groups) > 0).sum(axis=1)
        if n_studies.max() > 1:
            raise ValueError(
                f"The group {samples.group_names[n_studies.argmax()]!r} is in several "
                "cohorts, so it would be tested on itself. If each study numbers its "
                "own subjects, put the study's name before theirs."
            )
