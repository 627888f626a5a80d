"""Can this sample be called? Each is judged alone, against what training looked like.

An impossible value counts as missing, and a sample with too little left gets no call.
An unusual sample gets a less confident answer.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hdlss._core.assays import lacking
from hdlss._core.expectation import Expectation
from hdlss._core.impossible import Checked
from hdlss._core.levels import as_frame, has_pool
from hdlss._core.preparation import Preparation
from hdlss._core.rule import Rule, apart
from hdlss._utils.arrays import Floats, Indices, Mask, groups_of
from hdlss._utils.remarks import naming_samples
from hdlss._utils.text import listed
from hdlss._utils.threads import Workers
from hdlss.preprocessing.normalizing._faults import sample_names

EMPTY, OTHER_SCALE, TOO_LITTLE = "without values", "on another scale", "too few values"
_EXPLAINED = {
    EMPTY: "are without values",
    OTHER_SCALE: "are on another scale than the training data, such as logs or other "
    "units. Process them as those were, or pass `adapt=True`",
    TOO_LITTLE: "have too few values, or reads, among the model's features",
}
# Of the model's weight. Real samples with missing values seldom have less.
LEAST_COVERAGE = 0.15
_may_guess: ContextVar[bool] = ContextVar("may_guess", default=False)


@contextmanager
def guessing() -> Iterator[None]:
    """Let ``predict`` guess where it would raise, for a caller who counts those."""
    token = _may_guess.set(True)
    try:
        yield
    finally:
        _may_guess.reset(token)


@dataclass(frozen=True)
class Admitted:
    """Prepared rows, in which what cannot be is missing.

    ``trust`` is the factor on each row's evidence. ``reasons`` say why a row gets no
    call, and are empty if it does. ``set_aside``, ``capped`` and ``pooled`` name
    columns by row, and ``lacks`` names assays.
    """

    ids: Sequence[object]
    rows: Floats
    trust: Floats
    reasons: NDArray[Any]
    set_aside: dict[int, list[Any]]
    capped: dict[int, list[Any]]
    pooled: dict[int, list[Any]]
    fault_messages: list[str]
    lacks: dict[int, list[Any]]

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
                    own = f"{what}: {listed(names, show=str)}"
                    notes[row] = f"{notes[row]}; {own}" if notes[row] else own
        return notes

    def warnings(self) -> list[str]:
        messages = self.fault_messages + [
            self._about(reason, " They get no call.")
            for reason in _EXPLAINED
            if reason in self.reasons
        ]
        if rows := [row for row in self.set_aside if not self.reasons[row]]:
            names = dict.fromkeys(name for row in rows for name in self.set_aside[row])
            messages.append(
                naming_samples(
                    f"{len(rows):,} sample(s)",
                    [self.ids[row] for row in rows],
                    f" have values of {listed(list(names))} that training rules out, "
                    "such as other units, a code or a new level. Those count as "
                    "missing.",
                )
            )
        return messages

    def require_answers(self) -> None:
        """Raise for a sample of which nothing can be said.

        An error spoils a whole search, so one that merely has too little is guessed.
        """
        for reason in () if _may_guess.get() else (EMPTY, OTHER_SCALE):
            if reason in self.reasons:
                advice = " Leave them out, or use CohortPredictor.predict_frame."
                raise ValueError(
                    " ".join([*self.fault_messages, self._about(reason, advice)])
                )

    def _about(self, reason: str, advice: str) -> str:
        rows = np.flatnonzero(self.reasons == reason).tolist()
        names = [self.ids[row] for row in rows]
        return naming_samples(
            f"{len(rows):,} sample(s)", names, f" {_EXPLAINED[reason]}.{advice}"
        )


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
    checked: Checked,
    X: ArrayLike,
    weighing: Weighing,
) -> Admitted:
    """Withhold the samples with too little left, and temper the unusual ones."""
    rows, columns = preparation.scale(checked.normalized), weighing.rule.columns
    trust, reasons = (
        1 / expectation.unusualness(preparation, rows),
        np.full(len(rows), "", object),
    )
    trust /= _blur_by_level(preparation, expectation, rows, weighing)
    set_aside = [checked.set_aside]
    assays = {
        n: np.intersect1d(own, columns) for n, own in preparation.by_assay.items()
    }
    assays = {name: own for name, own in assays.items() if len(own)}
    lacks = lacking(rows, assays)
    if (is_missing := np.isnan(rows)).any() and (
        is_missing := is_missing[:, columns]
    ).any():
        slopes = weighing.rule.sensitivity() / weighing.temperature
        weights = slopes if slopes.any() else np.ones(len(columns))
        # A sample is judged on the assays that it has.
        wanted = np.full(len(rows), weights.sum())
        for own, is_lacking in zip(assays.values(), lacks.T, strict=True):
            wanted -= is_lacking * weights[np.isin(columns, own)].sum()
        coverage = (~is_missing @ weights + 1e-9) / (wanted + 1e-9)
        reasons[lacks.all(axis=1) & bool(assays)] = TOO_LITTLE
        reasons[coverage < weighing.least_coverage] = TOO_LITTLE
        reasons[is_missing.all(axis=1) & ~checked.is_shallow] = EMPTY
        if expectation.usual is not None:
            trust /= _blur(preparation, columns, slopes, is_missing)
        for column in np.intersect1d(list(preparation.levels), columns).tolist():
            is_given = as_frame(X).iloc[:, column].notna().to_numpy()
            new = np.flatnonzero(is_given & np.isnan(rows[:, column]))
            set_aside.append(np.array([new, np.full_like(new, column)]))
    reasons[checked.is_empty] = EMPTY
    reasons[checked.is_other_scale] = OTHER_SCALE

    def named(cells: Indices) -> dict[int, list[Any]]:
        if not (cells := cells[:, np.isin(cells[1], columns, kind="table")]).size:
            return {}
        by_row = groups_of(cells[0])
        return {
            int(cells[0, own[0]]): weighing.names[cells[1, own]].tolist()
            for own in by_row
        }

    return Admitted(
        sample_names(X, len(rows)),
        rows,
        np.where(reasons == "", trust, 0.0),
        reasons,
        named(np.hstack(set_aside)),
        named(checked.capped),
        named(_pooled_cells(preparation, rows)),
        checked.fault_messages,
        {
            row: list(compress(assays, own))
            for row, own in enumerate(lacks)
            if own.any()
        },
    )


def _pooled_cells(preparation: Preparation, rows: Floats) -> Indices:
    """The cells that have the pooled level, as [row and column, cell]."""
    pools = {c: len(own) - 1 for c, own in preparation.levels.items() if has_pool(own)}
    columns = np.array(list(pools), dtype=np.intp)
    samples, places = np.nonzero(rows[:, columns] == list(pools.values()))
    return np.array([samples, columns[places]])


def _blur_by_level(
    preparation: Preparation, expectation: Expectation, rows: Floats, weighing: Weighing
) -> Floats:
    """What a shift of all the features adds to the score is noise too."""
    shifts, blur = expectation.shifts(preparation, rows), np.ones(len(rows))
    if len(odd := np.flatnonzero(shifts)):
        moved_back = rows[odd] - np.outer(shifts[odd], preparation.is_measured)
        scores = [
            weighing.rule.scores(own, Workers()) for own in (rows[odd], moved_back)
        ]
        added = apart(np.subtract(*scores)) / weighing.temperature
        blur[odd] = np.hypot(1, np.sqrt(np.pi / 8) * added)
    return blur


def _blur(
    preparation: Preparation, columns: Indices, slopes: Floats, is_missing: Mask
) -> Floats:
    """Average over the missing covariates, by MacKay's (1992) rule for a logistic.

    The features were adjusted for those, so not knowing one adds noise to the score.
    """
    places = np.flatnonzero(np.isin(columns, preparation.covariates, kind="table"))
    variances = np.where(preparation.n_levels[columns[places]] == 2, 1 / 4, 1)
    return np.sqrt(
        1 + np.pi / 8 * is_missing[:, places] @ (variances * slopes[places] ** 2)
    )
