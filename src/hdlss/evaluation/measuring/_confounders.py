"""What else is known of the samples, and whether it follows their class."""

import itertools
import re
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import stats

from hdlss._core.samples import Samples
from hdlss._utils.arrays import Floats, Indices, groups_of
from hdlss._utils.text import listed
from hdlss.evaluation.measuring._run import Run, Section
from hdlss.evaluation.measuring._uncertainty import Bootstrap, holm
from hdlss.stats._association import association

# A Cramer's V under 0.2 is conventionally weak.
_LEVEL, _LEAST_STRENGTH = 0.05, 0.2
# Numbers and dates with more values than this are cut into thirds.
_MOST_VALUES = 8
_LEAST_MIXED, _LEAST_READ = 8, 0.9
_MOST_VARYING = 0.1
# Subtypes or stages also lie within the classes, but are not this many.
_LEAST_SUBJECTS = 10
_DATES = (
    "ISO8601",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d.%m.%Y",
    "%d/%m/%y",
    "%m/%d/%y",
    "%d-%b-%Y",
    "%d-%b-%y",
)
_UNKNOWN = "(missing)"
# Statistics offices commonly withhold a table's cells of fewer than five people.
_SMALLEST_CELL = 5
_PERSONAL = re.compile(
    "name|patient|subject|person|donor|participant|family|initials|birth|address|post"
    "|phone|mail|doctor|physician|surgeon|clinician|pathologist|operator|technician"
    "|record|(?<![a-z])(id|mrn|dob|zip|nhs|ssn|by)(?![a-z])",
    re.IGNORECASE,
)
_COLUMNS = ["pvalue", "strength", "n_mixed", "balanced_accuracy", "low", "high"]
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
        rows, levels = {}, {}
        for name, column in run.questions.sample_info.items():
            if (reading := _levels(column)) is not None:
                levels[name], order = reading
                numbers = pd.factorize(levels[name])[0]
                within = _within(numbers, samples.strata, predicted, run.bootstrap)
                rows[name] = *_association(numbers, order, samples), *within
        names = pd.Index(list(rows), name="column", tupleize_cols=False)
        table = pd.DataFrame(rows.values(), names, _COLUMNS, float)
        table = table.astype({"n_mixed": int})
        table.insert(1, "adjusted_pvalue", holm(table["pvalue"].to_numpy()))
        is_strong = table["strength"] >= _LEAST_STRENGTH
        follows = (table["adjusted_pvalue"] < _LEVEL) & is_strong
        table = table.assign(follows=follows).sort_values("pvalue", kind="stable")
        by_level = [
            (
                name,
                levels[name].iloc[members[0]],
                *_of_level(members, samples, predicted),
            )
            for name in table.index[table["follows"]]
            for members in groups_of(pd.factorize(levels[name], sort=True)[0])
        ]
        return cls(table, pd.DataFrame(by_level, columns=_LEVEL_COLUMNS))

    def warnings(self, run: Run) -> list[str]:
        subjects = []
        if run.data.samples.groups is None and run.data.samples.studies is None:
            subjects = ungrouped_subjects(self.confounders, self.confounder_levels)[:3]
        return [
            f"Samples share values of {name!r}, and each value goes with one class. If "
            "it names the patient or the batch, the model was tested on ones that it "
            "had seen, and the accuracy is inflated: pass it as `groups=`."
            for name in subjects
        ] + _warnings(self.confounders.drop(subjects), list(run.data.covariate_table))


def _levels(column: "pd.Series[Any]") -> "tuple[pd.Series[str], Floats | None] | None":
    """With the values' order, if they have one. None for a constant, or for IDs."""
    texts = column.astype(object).where(column.notna(), "").astype(str).str.strip()
    known = texts[texts != ""]
    if known.nunique() > _MOST_VALUES and (order := _ordered(known)) is not None:
        # Tied values stay together, so a column that is mostly zero keeps two levels.
        ranks = order.rank(method="max")
        cuts = ranks.quantile([1 / 3, 2 / 3], interpolation="lower").to_numpy()
        cuts = np.minimum(cuts, ranks[ranks < ranks.max()].max())
        thirds = pd.Series(np.searchsorted(cuts, ranks), ranks.index)
        ends = known[order.sort_values().index].groupby(thirds).agg(["first", "last"])
        names = thirds.map(ends["first"].str[:19] + " to " + ends["last"].str[:19])
        places = np.asarray(order.rank().reindex(texts.index), np.float64)
        return names.reindex(texts.index).fillna(_UNKNOWN), places
    keys = texts.str.casefold()
    if keys.nunique() < 2 or 2 * known.nunique() > len(known):
        return None
    return texts.groupby(keys).transform("first").replace("", _UNKNOWN), None


def _ordered(texts: "pd.Series[str]") -> "pd.Series[Any] | None":
    """The numbers or dates, if nearly all are. A bound such as "90+" is its number."""
    plain = texts.str.replace(",", ".").str.strip("<>=+ ")
    readings = itertools.chain(
        [pd.to_numeric(plain, errors="coerce")],
        (pd.to_datetime(texts, format=s, errors="coerce", utc=True) for s in _DATES),
    )
    for values in readings:
        if values.notna().mean() >= _LEAST_READ and values.nunique() > 1:
            return values.dropna()
    return None


def _association(
    levels: Indices, order: Floats | None, samples: Samples
) -> tuple[float, float]:
    """The p-value and Cramer's V. Ordered values also get a rank test (Bonferroni)."""
    strata, subjects = samples.strata, samples.groups
    if subjects is not None:
        units = groups_of(subjects * (strata.max() + 1) + strata)
        # If the column varies within many groups, they are batches and no subjects.
        if np.mean([np.ptp(levels[rows]) > 0 for rows in units]) >= _MOST_VARYING:
            subjects = None
    test = association(levels, strata, subjects)
    if order is None:
        return test.pvalue, test.strength
    least = min(test.pvalue, association(order, strata, subjects).pvalue)
    return min(2 * least, 1), test.strength


def _within(
    levels: Indices, codes: Indices, predicted: Indices, bootstrap: Bootstrap
) -> tuple[float, ...]:
    """The samples in levels of several classes, and the balanced accuracy on them.

    Within a level the classes count equally, so knowing the level is of no use.
    """
    counts = stats.contingency.crosstab(levels, codes).count
    n_classes = np.count_nonzero(counts, axis=1)
    sizes = n_classes / np.divide(
        1, counts, where=counts > 0, out=np.zeros(counts.shape)
    ).sum(axis=1)
    importance = (sizes * (n_classes > 1))[levels] / counts[levels, codes]
    n_mixed = int(np.count_nonzero(importance))
    if n_mixed < _LEAST_MIXED:
        return n_mixed, np.nan, np.nan, np.nan
    return n_mixed, *bootstrap.share(predicted == codes, importance)


def _of_level(rows: Indices, samples: Samples, predicted: Indices) -> tuple[Any, ...]:
    own, counts = samples.outcome.take(rows), np.bincount(samples.strata[rows])
    accuracy = own.headline(predicted[:, rows]) if counts.max() < len(rows) else np.nan
    return (
        len(rows),
        own.values()[counts[own.strata()].argmax()],
        counts.max() / len(rows),
        accuracy,
    )


def impersonal_levels(levels: pd.DataFrame, covariates: list[Any]) -> pd.DataFrame:
    """Drop the levels of any column that may name people, unless it is a covariate.

    A column may name people if its heading says so, or its levels are many or small.
    """
    sizes = levels.groupby("column", sort=False)["n"]
    may_name_people = (
        (sizes.transform("size") >= _LEAST_SUBJECTS)
        | (sizes.transform("median") < _SMALLEST_CELL)
        | levels["column"].map(lambda name: bool(_PERSONAL.search(str(name))))
    )
    return levels[~may_name_people | levels["column"].isin(covariates)]


def ungrouped_subjects(table: pd.DataFrame, levels: pd.DataFrame) -> list[Any]:
    """Columns whose many levels each hold one class, as patients' names would."""
    counts = levels["column"].value_counts()
    nested = table.index[table["follows"] & table["low"].isna()]
    return [name for name in nested if counts[name] >= _LEAST_SUBJECTS]


def _warnings(table: pd.DataFrame, covariates: list[Any]) -> list[str]:
    """Of the strongest three. A covariate is allowed for, unless it is the class."""
    suspects = table[table["follows"]]
    suspects = suspects[~suspects.index.isin(covariates) | suspects["low"].isna()]
    warnings = []
    for name, row in suspects.head(3).iterrows():
        within = (
            "Hardly any of its levels holds two classes, so the two cannot be told "
            "apart. Unless it is the class under another name, the accuracy may be its."
            if np.isnan(row["low"])
            else f"Within its levels the balanced accuracy is "
            f"{row['balanced_accuracy']:.2f} ({row['low']:.2f} to {row['high']:.2f}). "
            "If that is much lower, the model is recognising it; name it in "
            "`covariates=`, or hold out its levels with `groups=`."
        )
        warnings.append(
            f"The column {name!r} follows the class (Cramer's V {row['strength']:.2f}, "
            f"p = {row['adjusted_pvalue']:.2g}), and may be a confounder. {within}"
        )
    if rest := suspects.index[3:].tolist():
        warnings[-1] += f" These follow the class too: {listed(rest, 10)}."
    return warnings
