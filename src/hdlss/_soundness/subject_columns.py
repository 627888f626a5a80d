"""Finds the column of a sample sheet that names the subjects."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

from hdlss._soundness.headings import names_subjects
from hdlss._soundness.profiles import (
    linked,
)
from hdlss._soundness.sheet import Column
from hdlss._soundness.subjects import (
    COLUMN_LEVEL,
    LEAST_SUBJECTS,
    LEVEL,
    swallows_a_stratum,
    to_first,
)
from hdlss._soundness.targets import Target
from hdlss._utils.arrays import Indices
from hdlss._utils.findings import Finding, found, refusal
from hdlss.stats._folds import class_counts_by_group

# Of the rows that share a value, those in its commonest class. Some labels are wrong.
_LEAST_PURITY = 0.9


def subjects_by_column(
    columns: Sequence[Column], target: Target
) -> tuple[Indices, Finding] | None:
    """Find the finest column that names subjects, by its heading or by its values.

    A subject's repeated values each go with one stratum.
    """
    for column in sorted(columns, key=lambda candidate: -candidate.values.max()):
        table = class_counts_by_group(target.strata, column.values)
        is_named = names_subjects(column.name)
        if table.sum(axis=1).max() < 2 or not (
            is_named or len(table) >= LEAST_SUBJECTS
        ):
            continue
        is_pure = _repeats_agree(table, COLUMN_LEVEL / len(columns))
        if (is_named or is_pure) and not swallows_a_stratum(
            column.values, target.classes
        ).any():
            return column.values, found(
                "subject-column",
                f"Samples share values of {column.name!r}, which look like patients' "
                f"names. Its {len(table):,} values were taken for subjects, and each "
                "was kept in one fold.",
            )
    return None


def _repeats_agree(table: Indices, level: float) -> bool:
    """Whether a value's rows share their stratum. The table is [value, stratum]."""
    shares = table.sum(axis=0) / table.sum()
    repeats = table[table.sum(axis=1) > 1]
    # Each repeat beyond a value's first row matches it or not.
    n_trials = repeats.sum() - len(repeats)
    n_matches = (repeats.max(axis=1) - 1).sum()
    pvalue = stats.binom.sf(n_matches - 1, n_trials, shares @ shares)
    return bool(n_matches >= _LEAST_PURITY * n_trials and pvalue < level)


def groups_joined_by_column(
    columns: Sequence[Column], groups: Indices, studies: Indices | None, target: Target
) -> tuple[Indices, Finding] | None:
    """Join the declared groups that share a subject, by a column that names those.

    Sites may each number their own patients, so a name in several groups is one
    subject's only if the outcomes agree beyond chance.
    """
    studies = np.zeros_like(groups) if studies is None else studies
    for column in columns:
        if not names_subjects(column.name):
            continue
        names = np.unique([studies, column.values], axis=1, return_inverse=True)[1]
        visits = np.unique([groups, names], axis=1, return_index=True)[1]
        table = class_counts_by_group(target.strata[visits], names[visits])
        if not _repeats_agree(table, LEVEL):
            continue
        links = np.hstack([to_first(groups), to_first(names)])
        joined = linked(len(groups), links)
        cause = (
            f"Samples of different groups share values of {column.name!r}, which look "
            "like patients' names."
        )
        if swallows_a_stratum(joined, target.strata).any():
            raise refusal(
                "subject-column",
                f"{cause} A model would be tested on patients that it has seen. Give "
                "that column as `groups=`, and leave the batches in the sample sheet. "
                "If each site numbers its own patients, make their names unique.",
            )
        text = f"{cause} Such groups were kept in one fold."
        return joined, found("subject-column", text)
    return None
