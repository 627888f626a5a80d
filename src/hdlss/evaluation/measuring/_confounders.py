"""What else is known of the samples, and whether it follows their class."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from hdlss._utils.arrays import Floats, Indices, groups_of
from hdlss._utils.text import listed
from hdlss.evaluation._study import Study
from hdlss.evaluation.measuring._metrics import balanced_accuracy
from hdlss.evaluation.measuring._uncertainty import Bootstrap, holm

MOST_COLUMNS = 2000
_LEVEL, _LEAST_STRENGTH = 0.05, 0.2
# Numbers and dates with more values than this are cut into thirds.
_MOST_VALUES = 8
_LEAST_MIXED = 8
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
_COLUMNS = ["pvalue", "strength", "n_mixed", "balanced_accuracy", "low", "high"]


def screen_confounders(
    study: Study, info: pd.DataFrame, predicted: Indices, bootstrap: Bootstrap
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each column that can be judged; and one for each level of a suspect."""
    rows, levels = {}, {}
    for name, column in info.items():
        if (found := _levels(column)) is None:
            continue
        levels[name], order = found
        numbers = pd.factorize(levels[name])[0]
        rows[name] = (
            *_association(numbers, order, study),
            *_within(numbers, study.codes, predicted, bootstrap),
        )
    table = pd.DataFrame(
        rows.values(),
        pd.Index(list(rows), name="column", tupleize_cols=False),
        _COLUMNS,
        float,
    )
    table = table.astype({"n_mixed": int})
    table.insert(1, "adjusted_pvalue", holm(table["pvalue"].to_numpy()))
    follows = (table["adjusted_pvalue"] < _LEVEL) & (
        table["strength"] >= _LEAST_STRENGTH
    )
    table = table.assign(follows=follows).sort_values("pvalue", kind="stable")
    by_level = [
        (name, levels[name].iloc[members[0]], *_of_level(members, study, predicted))
        for name in table.index[table["follows"]]
        for members in groups_of(pd.factorize(levels[name], sort=True)[0])
    ]
    columns = [
        "column",
        "level",
        "n",
        "commonest_class",
        "its_share",
        "balanced_accuracy",
    ]
    return table, pd.DataFrame(by_level, columns=columns)


def _levels(column: "pd.Series[Any]") -> "tuple[pd.Series[str], Floats | None] | None":
    """With the values' order, if they have one. None for a constant, or for IDs."""
    texts = column.astype(object).where(column.notna(), "").astype(str).str.strip()
    known = texts[texts != ""]
    if known.nunique() > _MOST_VALUES and (order := _ordered(known)) is not None:
        thirds = pd.qcut(order.rank(), 3, labels=False, duplicates="drop")
        ends = known[order.sort_values().index].groupby(thirds).agg(["first", "last"])
        names = thirds.map(ends["first"].str[:19] + " to " + ends["last"].str[:19])
        ranks = np.asarray(order.rank().reindex(texts.index), np.float64)
        return names.reindex(texts.index).fillna(_UNKNOWN), ranks
    keys = texts.str.casefold()
    if keys.nunique() < 2 or 2 * known.nunique() > len(known):
        return None
    return texts.groupby(keys).transform("first").replace("", _UNKNOWN), None


def _ordered(texts: "pd.Series[str]") -> "pd.Series[Any] | None":
    numbers = pd.to_numeric(texts.str.replace(",", "."), errors="coerce")
    if numbers.notna().all():
        return numbers
    for spelling in _DATES:
        dates = pd.to_datetime(texts, format=spelling, errors="coerce", utc=True)
        if dates.notna().all():
            return dates
    return None


def _association(
    levels: Indices, order: Floats | None, study: Study
) -> tuple[float, float]:
    """The p-value, and Cramer's V less its bias. A group's like rows count once."""
    rows = np.arange(len(levels))
    if study.groups is not None:
        keys = np.column_stack([study.groups, study.codes, levels])
        rows = np.unique(keys, axis=0, return_index=True)[1]
    table = stats.contingency.crosstab(levels[rows], study.codes[rows]).count
    test = stats.chi2_contingency(table, correction=False)
    pvalue = test.pvalue
    if order is not None:
        known = rows[~np.isnan(order[rows])]
        by_class = [order[known[at]] for at in groups_of(study.codes[known])]
        if len(by_class) > 1 and np.ptp(order[known]):
            pvalue = min(2 * min(pvalue, stats.kruskal(*by_class).pvalue), 1)
    excess = max(test.statistic - test.dof, 0)
    return pvalue, np.sqrt(
        excess / max(len(rows) * (min(table.shape) - 1) - test.dof, 1)
    )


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


def _of_level(rows: Indices, study: Study, predicted: Indices) -> tuple[Any, ...]:
    codes = study.codes[rows]
    counts = np.bincount(codes)
    accuracy = balanced_accuracy(codes, predicted[:, rows]) if np.ptp(codes) else np.nan
    return len(rows), study.classes[counts.argmax()], counts.max() / len(rows), accuracy


def confounder_warnings(table: pd.DataFrame, covariates: list[Any]) -> list[str]:
    """Of the strongest three. A covariate is allowed for, unless it is the class."""
    suspects = table[table["follows"]]
    suspects = suspects[~suspects.index.isin(covariates) | suspects["low"].isna()]
    found = []
    for name, row in suspects.head(3).iterrows():
        within = (
            "Hardly any of its levels holds two classes, so the two cannot be told "
            "apart. Unless it is the class under another name, the accuracy may be its."
            if np.isnan(row["low"])
            else f"Within its levels the balanced accuracy is "
            f"{row['balanced_accuracy']:.2f} ({row['low']:.2f} to {row['high']:.2f}). "
            "If that is much lower, the model is recognising it; pass it as a "
            "covariate (--covariate), or hold out its levels (--group)."
        )
        found.append(
            f"The column {name!r} follows the class (Cramer's V {row['strength']:.2f}, "
            f"p = {row['adjusted_pvalue']:.2g}), and may be a confounder. {within}"
        )
    if rest := suspects.index[3:].tolist():
        found[-1] += f" These follow the class too: {listed(rest, 10)}."
    return found
