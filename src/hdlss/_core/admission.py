"""Can this sample be called? Each is judged alone, against what training looked like.

An impossible value counts as missing, and a sample with too little left gets no call.
An unusual sample gets a less confident answer.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hdlss._core.assays import lacking
from hdlss._core.expectation import Expectation
from hdlss._core.impossible import CheckedValues
from hdlss._core.levels import as_frame, has_pool
from hdlss._core.preparation import Preparation
from hdlss._core.rule import Rule, apart
from hdlss._utils.arrays import Floats, Indices, Mask, groups_of
from hdlss._utils.remarks import about_samples
from hdlss._utils.text import agreeing, identified
from hdlss._utils.threads import Workers
from hdlss.preprocessing.normalizing._faults import sample_names

EMPTY = "without values"
OTHER_SCALE = "on another scale"
TOO_LITTLE = "too few values"
UNMATCHED = "alone in its set"
_EXPLAINED = {
    UNMATCHED: "have no other usable sample in their matched set, and this model "
    "compares the samples of a set",
    EMPTY: "are without values",
    OTHER_SCALE: "are on another scale than the training data, such as logs or other "
    "units. Process them as those were, or pass `adapt=True`",
    TOO_LITTLE: "have too few values, or reads, among the model's features",
}
# Of the model's weight. Real samples with missing values seldom have less.
LEAST_COVERAGE = 0.15


@dataclass(frozen=True)
class Admitted:
    """A batch of new samples that has been read and checked. A model takes it as X.

    ``given`` is the user's table, ``values`` its numbers, and ``sound`` those without
    any that a fault spoils. In the prepared ``rows``, what cannot be is missing.

    ``trust`` is the factor on each row's evidence. ``reasons`` say why a row gets no
    call, and are empty if it does. ``set_aside``, ``capped`` and ``pooled`` name
    columns by row, and ``lacks`` names assays. If the caller ``reports`` all that
    itself, a model neither warns nor raises.
    """

    given: ArrayLike
    values: Floats
    sound: Floats
    ids: Sequence[object]
    rows: Floats
    trust: Floats
    reasons: NDArray[Any]
    set_aside: dict[int, list[Any]]
    capped: dict[int, list[Any]]
    pooled: dict[int, list[Any]]
    fault_messages: list[str]
    lacks: dict[int, list[Any]]
    reports: bool = False
    sets: Indices | None = None

    def reported(self) -> Self:
        """The same, for a caller that tells of its faults, and counts its guesses."""
        return replace(self, reports=True)

    def take(self, rows: Mask) -> Self:
        """These rows, for a caller that has told of all the rows' faults."""
        kept = np.flatnonzero(rows)
        return type(self)(
            as_frame(self.given).iloc[kept],
            self.values[kept],
            self.sound[kept],
            [self.ids[row] for row in kept.tolist()],
            self.rows[kept],
            self.trust[kept],
            self.reasons[kept],
            set_aside={},
            capped={},
            pooled={},
            fault_messages=[],
            lacks={},
            reports=True,
            sets=None if self.sets is None else self.sets[kept],
        )

    @property
    def is_withheld(self) -> Mask:
        return self.reasons != ""

    def notes(self) -> list[str]:
        """What to say beside each row's answer."""
        notes = self.reasons.tolist()
        remarks = {
            "lacks": self.lacks,
            "set aside": self.set_aside,
            "capped": self.capped,
            "pooled": self.pooled,
        }
        for what, by_row in remarks.items():
            for row, names in by_row.items():
                if not self.reasons[row]:
                    named = f"{what}: {identified(names, show=str)}"
                    notes[row] = f"{notes[row]}; {named}" if notes[row] else named
        return notes

    def warnings(self) -> list[str]:
        if self.reports:
            return []
        messages = self.fault_messages + [
            self._about(reason, " Such a sample gets no call.")
            for reason in _EXPLAINED
            if reason in self.reasons
        ]
        rows = [row for row in self.set_aside if not self.reasons[row]]
        if rows:
            names = dict.fromkeys(name for row in rows for name in self.set_aside[row])
            messages.append(
                about_samples(
                    [self.ids[row] for row in rows],
                    "have values that training rules out, such as other units, a code "
                    f"or a new level, in the {agreeing(len(names), 'feature')} "
                    f"{identified(list(names))}. "
                    "Those count as missing.",
                )
            )
        return messages

    def require_answers(self) -> None:
        """Raise for a sample of which nothing can be said.

        An error spoils a whole search, so one that merely has too little is guessed.
        """
        for reason in () if self.reports else (UNMATCHED, EMPTY, OTHER_SCALE):
            if reason in self.reasons:
                advice = " Leave them out, or use CohortPredictor.predict_frame."
                raise ValueError(
                    " ".join([*self.fault_messages, self._about(reason, advice)])
                )

    def _about(self, reason: str, advice: str) -> str:
        rows = np.flatnonzero(self.reasons == reason).tolist()
        names = [self.ids[row] for row in rows]
        return about_samples(names, f"{_EXPLAINED[reason]}.{advice}")


@dataclass(frozen=True)
class Weighing:
    """What each of a rule's columns is worth, and how much of that a call needs."""

    rule: Rule
    temperature: float
    least_coverage: float
    names: NDArray[Any]


def admit(
    preparation: Preparation,
    expectation: Expectation,
    checked: CheckedValues,
    X: ArrayLike,
    weighing: Weighing,
) -> Admitted:
    """Withhold the samples with too little left, and temper the unusual ones."""
    rows = preparation.scale(checked.normalized)
    columns = weighing.rule.columns
    is_used = np.zeros(preparation.n_features, dtype=bool)
    is_used[columns] = True
    trust = 1 / expectation.unusualness(preparation, rows)
    trust /= _blur_by_level(preparation, expectation, rows, weighing)
    reasons = np.full(len(rows), "", object)
    set_aside = [checked.set_aside]
    assays = {
        name: members[is_used[members]]
        for name, members in preparation.by_assay.items()
        if is_used[members].any()
    }
    lacks = lacking(rows, assays)
    is_missing = np.isnan(rows)
    is_missing &= is_used
    if is_missing.any():
        slopes = np.zeros(preparation.n_features)
        slopes[columns] = weighing.rule.sensitivity() / weighing.temperature
        weights = slopes if slopes.any() else 1.0 * is_used
        # A sample is judged on the assays that it has.
        wanted = np.full(len(rows), weights.sum())
        for members, is_lacking in zip(assays.values(), lacks.T, strict=True):
            wanted -= is_lacking * weights[members].sum()
        incomplete = np.flatnonzero(is_missing.any(axis=0))
        known = weights.sum() - is_missing[:, incomplete] @ weights[incomplete]
        coverage = (np.maximum(known, 0) + 1e-9) / (wanted + 1e-9)
        reasons[lacks.all(axis=1) & bool(assays)] = TOO_LITTLE
        reasons[coverage < weighing.least_coverage] = TOO_LITTLE
        has_none = is_missing[:, incomplete].sum(axis=1) == len(columns)
        reasons[has_none & ~checked.is_shallow] = EMPTY
        if expectation.usual is not None:
            trust /= _blur(preparation, slopes, is_missing)
        for column in incomplete[preparation.n_levels[incomplete] > 0].tolist():
            is_given = as_frame(X).iloc[:, column].notna().to_numpy()
            new = np.flatnonzero(is_given & is_missing[:, column])
            set_aside.append(np.array([new, np.full_like(new, column)]))
    sets = preparation.sets
    if sets is not None:
        is_usable = ~(
            checked.is_empty
            | checked.is_other_scale
            | np.isnan(checked.sound).all(axis=1)
        )
        reasons[is_usable & (np.bincount(sets, is_usable)[sets] < 2)] = UNMATCHED
    reasons[checked.is_empty] = EMPTY
    reasons[checked.is_other_scale] = OTHER_SCALE

    def named(cells: Indices) -> dict[int, list[Any]]:
        cells = cells[:, is_used[cells[1]]]
        if not cells.size:
            return {}
        by_row = groups_of(cells[0])
        return {
            int(cells[0, of_row[0]]): weighing.names[cells[1, of_row]].tolist()
            for of_row in by_row
        }

    return Admitted(
        X,
        checked.values,
        checked.sound,
        sample_names(X, len(rows)),
        rows,
        np.where(reasons == "", trust, 0.0),
        reasons,
        named(np.hstack(set_aside)),
        named(checked.capped),
        named(_pooled_cells(preparation, rows)),
        checked.fault_messages,
        {
            row: list(compress(assays, is_lacking))
            for row, is_lacking in enumerate(lacks)
            if is_lacking.any()
        },
        sets=sets,
    )


def _pooled_cells(preparation: Preparation, rows: Floats) -> Indices:
    """The cells that have the pooled level, as [row and column, cell]."""
    pools = {
        c: len(levels) - 1
        for c, levels in preparation.levels.items()
        if has_pool(levels)
    }
    columns = np.array(list(pools), dtype=np.intp)
    samples, places = np.nonzero(rows[:, columns] == list(pools.values()))
    return np.array([samples, columns[places]])


def _blur_by_level(
    preparation: Preparation, expectation: Expectation, rows: Floats, weighing: Weighing
) -> Floats:
    """What a shift of all the features adds to the score is noise too."""
    shifts = expectation.shifts(preparation, rows)
    blur = np.ones(len(rows))
    odd = np.flatnonzero(shifts)
    if len(odd):
        moved_back = rows[odd] - np.outer(shifts[odd], preparation.is_measured)
        scores = [
            weighing.rule.scores(version, Workers())
            for version in (rows[odd], moved_back)
        ]
        added = apart(np.subtract(*scores)) / weighing.temperature
        blur[odd] = np.hypot(1, np.sqrt(np.pi / 8) * added)
    return blur


def _blur(preparation: Preparation, slopes: Floats, is_missing: Mask) -> Floats:
    """Average over the missing covariates, by MacKay's (1992) rule for a logistic.

    The features were adjusted for those, so not knowing one adds noise to the score.
    """
    places = preparation.covariates
    variances = np.where(preparation.n_levels[places] == 2, 1 / 4, 1)
    return np.sqrt(
        1 + np.pi / 8 * is_missing[:, places] @ (variances * slopes[places] ** 2)
    )
