"""What else is known of the samples, and whether it goes with their outcome."""

import re
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from hdlss._core.samples import Samples
from hdlss._soundness.processing import crossed
from hdlss._soundness.sheet import Column
from hdlss._soundness.subjects import LEAST_SUBJECTS
from hdlss._soundness.targets import comparable
from hdlss._utils.arrays import Indices, groups_of
from hdlss._utils.choices import SMALLEST_CELL
from hdlss._utils.findings import Finding
from hdlss.evaluation.measuring._run import Run, Section

# Fewer samples in levels of several classes give no accuracy worth printing.
_LEAST_MIXED = 8
_PERSONAL = re.compile(
    "name|patient|subject|person|donor|participant|family|initials|birth|address|post"
    "|phone|mail|doctor|physician|surgeon|clinician|pathologist|operator|technician"
    "|record|(?<![a-z])(id|mrn|dob|zip|nhs|ssn|by)(?![a-z])",
    re.IGNORECASE,
)
_LEVEL_COLUMNS = [
    "column",
    "level",
    "n",
    "commonest_class",
    "its_share",
    "balanced_accuracy",
]


@dataclass(frozen=True)
class Confounders(Section):
    """A row for each column that can be judged; and one for each level of a suspect."""

    confounders: pd.DataFrame
    confounder_levels: pd.DataFrame

    @classmethod
    def measure(cls, run: Run) -> Self:
        samples, predicted = run.data.samples, run.held_out[run.first].predicted
        columns = {column.name: column for column in run.overview.sheet.columns}
        table = run.overview.sheet.screened(samples)
        within = [_within(columns[name], run) for name in table.index]
        headings = ["n_mixed", run.bootstrap.headline_name, "low", "high"]
        table = table.join(pd.DataFrame(within, table.index, headings, float))
        by_level = [
            (name, levels.iloc[members[0]], *_of_level(members, samples, predicted))
            for name in table.index[table["follows"]]
            if samples.outcome.name == "class"
            and (levels := columns[name].levels) is not None
            for members in groups_of(pd.factorize(levels, sort=True)[0])
            if columns[name].is_known[members[0]]
        ]
        by_level_table = pd.DataFrame(by_level, columns=_LEVEL_COLUMNS)
        return cls(table.astype({"n_mixed": int}), by_level_table)

    def warnings(self, run: Run) -> list[Finding]:
        """Name a column, not allowed for, within which most accuracy is gone."""
        summary = run.bootstrap.summary(run.draws[run.first])
        estimate, low, _, chance = summary.iloc[0]
        metric = run.bootstrap.headline_name
        allowed_for = run.overview.sheet.explained
        table = self.confounders[~self.confounders.index.isin(allowed_for)]
        is_lost = table[metric] < (estimate + chance) / 2
        lost = table[table["follows"] & is_lost & (table["low"] <= chance)]
        if lost.empty or low <= chance or "confounder" in run.questions.overruled:
            return []
        row = lost.iloc[0]
        text = (
            f"Within the levels of {lost.index[0]!r}, the "
            f"{run.design.outcome.metrics[metric].name} is {row[metric]:.2f} "
            f"({row['low']:.2f} to {row['high']:.2f}), which does not show better "
            "than guessing."
        )
        return [Finding("explained-by-column", text)]


def _within(column: Column, run: Run) -> tuple[float, ...]:
    """The samples that its levels let be compared, and the headline within those."""
    samples = run.data.samples
    predicted = run.held_out[run.first].predicted
    levels = column.codes
    if run.design.is_within and samples.studies is not None:
        levels = crossed(levels, samples.studies)
    if run.design.outcome.name != "class":
        bootstrap = run.bootstrap.among(column.is_known)
        return column.is_known.sum(), *bootstrap.headline(predicted, levels)
    importance = comparable(samples.strata, levels) * column.is_known
    n_mixed = int(np.count_nonzero(importance))
    if n_mixed < _LEAST_MIXED:
        return n_mixed, np.nan, np.nan, np.nan
    return n_mixed, *run.bootstrap.weighted_share(
        predicted == samples.strata, importance
    )


def _of_level(rows: Indices, samples: Samples, predicted: Indices) -> tuple[Any, ...]:
    own, counts = samples.outcome.take(rows), np.bincount(samples.strata[rows])
    calls, accuracy = predicted[:, rows], np.nan
    if counts.max() < len(rows):
        accuracy = own.weighted_headlines(
            np.ones((1, len(rows))), calls, 0 * calls
        ).mean()
    return (
        len(rows),
        own.values()[counts[own.strata()].argmax()],
        counts.max() / len(rows),
        accuracy,
    )


def impersonal_levels(levels: pd.DataFrame, covariates: list[Any]) -> pd.DataFrame:
    """Drop the levels of any column that may name people, unless it is a covariate.

    A column may name people if its heading says so, or its levels are many or small.
    A level of a few samples is dropped from any column.
    """
    sizes = levels.groupby("column", sort=False)["n"]
    may_name_people = (
        (sizes.transform("size") >= LEAST_SUBJECTS)
        | (sizes.transform("median") < SMALLEST_CELL)
        | levels["column"].map(lambda name: bool(_PERSONAL.search(str(name))))
    )
    is_impersonal = ~may_name_people | levels["column"].isin(covariates)
    return levels[is_impersonal & (levels["n"] >= SMALLEST_CELL)]
