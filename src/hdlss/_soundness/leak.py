"""Has the outcome leaked into the features?

A gene that separates the classes is a result. A column that does so and is unlike its
assay was put there by a person: a code, a grade, or the time beside a status.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from hdlss._utils.arrays import Floats, Indices, Mask
from hdlss._utils.choices import LEAST_FEATURES
from hdlss._utils.chunks import column_chunks
from hdlss._utils.findings import Finding, found, refusal
from hdlss._utils.text import listed, words_of
from hdlss.stats._association import association

# A leak that so many features beat adds nothing to the accuracy.
_MOST_SUSPECTS = 100
_LEVEL = 0.001
# The ROC AUC from which a column restates the outcome. A covariate was given on
# purpose, and age may truly reach the first.
_RESTATES, _COVARIATE_RESTATES = 0.95, 0.99
# The rank correlation of a copy, in any units, rounded or not. No assay is so exact.
_SAME_ORDER = 0.9999
# Even a hazard ratio of 6 for one standard deviation gives a correlation under this.
_TOO_CLOSE_TO_TIME = 0.85
# A grade has no more levels than this. A gene that is never zero in a class has more.
_MOST_GRADES = 6
# A trait that this share of an assay's columns lack is foreign to it.
_NEARLY_ALL = 0.95
# Of a column's range, to that of the widest of the assay's others.
_WIDER = 3
# The columns that show what the assay is like, and the rows that show a leak.
_MOST_JUDGED, _MOST_ROWS = 200, 2000
# Headings that consist of these words, and have one of the first kind, are known only
# once the outcome is. The second kind may come before it, and so must restate it.
_AFTERWARDS = {
    *("time", "futime", "survival", "surv", "follow", "followup", "days", "months"),
    *("event", "death", "dead", "outcome", "label", "target", "censored"),
    *("ttp", "ttr", "dmfs", "pfi", "dfi"),
}
_OF_OUTCOMES = {
    *(
        "status",
        "class",
        "group",
        "diagnosis",
        "response",
        "responder",
        "grade",
        "stage",
    ),
    *("relapse", "recurrence", "progression", "disease", "case", "score", "code", "y"),
}
_QUALIFIERS = {
    *("to", "up", "in", "of", "last", "overall", "free", "os", "pfs", "dfs", "rfs"),
    *("years", "weeks", "is", "vital", "tumor", "tumour", "num", "numeric", "binary"),
}


@dataclass(frozen=True)
class Suspects:
    """A table's raw ``values``, its columns' names if any, and the odd ones' places."""

    values: Floats
    names: pd.Index | None
    is_judged: Mask
    is_measured: Mask
    is_covariate: Mask
    is_discrete: Mask
    is_normalized: bool


def check_for_leak(
    table: Suspects,
    prepared: Floats,
    strata: Indices,
    quantities: Sequence[Floats] = (),
) -> list[Finding]:
    """Refuse a named column that restates the outcome; report one that only may.

    ``quantities`` are the outcome's own numbers, if it has any.
    """
    measured = np.flatnonzero(table.is_measured)
    rows = np.argsort(strata, kind="stable")[:: 1 + len(strata) // _MOST_ROWS]
    assay = table.values[rows[:, None], measured[:: 1 + len(measured) // _MOST_JUDGED]]
    assay = assay[:, np.fmax.reduce(assay) > np.fmin.reduce(assay)]
    separations = _separations(prepared, strata) * table.is_judged
    best = np.argsort(-separations)[
        : min(np.count_nonzero(separations), _MOST_SUSPECTS)
    ]
    columns = np.union1d(
        best, np.flatnonzero(table.is_judged & ~table.is_measured)[:_MOST_SUSPECTS]
    )
    if not len(columns):
        return []
    # That a sample lacks the whole assay is no trait of one column.
    has_assay = ~np.isnan(assay).all(axis=1) | (assay.shape[1] == 0)
    rows, assay = rows[has_assay], assay[has_assay]
    values, strata = table.values[np.ix_(rows, columns)], pd.factorize(strata[rows])[0]
    if not strata.any():
        return []
    areas = _areas(values, table.is_discrete[columns], strata)
    agreements = _agreements(values, [own[rows] for own in quantities])
    # Where one column rises with another, this is the ROC AUC of that relation.
    areas = np.maximum(areas, (1 + agreements) / 2)
    is_unlike = ~table.is_measured[columns]
    if assay.shape[1] >= LEAST_FEATURES and (areas >= _RESTATES).any():
        is_unlike |= _are_unlike(values, assay, table.is_normalized)
    least = np.where(table.is_covariate[columns], _COVARIATE_RESTATES, _RESTATES)
    is_copy = (areas == 1) & (_count_levels(values) <= strata.max() + 1)
    is_same_order = agreements > _SAME_ORDER
    if is_survival := len(quantities) > 1:
        is_same_order |= _are_other_times(values, quantities[0][rows], agreements)
        is_copy |= agreements > _TOO_CLOSE_TO_TIME
    leaks = (is_unlike & (areas >= least)) | is_same_order
    if table.names is not None:
        for at, name in enumerate(table.names[columns]):
            words = set(words_of(name))
            if words and words <= _AFTERWARDS | _OF_OUTCOMES | _QUALIFIERS:
                is_later = words & _AFTERWARDS and not table.is_covariate[columns[at]]
                leaks[at] |= bool(is_later) or areas[at] >= least[at]
    suspects = [
        at
        for at in np.flatnonzero(leaks | is_copy)
        if association(values[:, at].astype(float), strata).pvalue < _LEVEL
    ]
    # An array's columns are often made up, but none is a patient's time by chance.
    is_sure = leaks if table.names is not None else is_same_order & is_survival
    labels = columns if table.names is None else table.names[columns].to_numpy()
    if sure := [at for at in suspects if is_sure[at]]:
        raise refusal(
            "leak",
            f"The column(s) {listed(labels[sure].tolist())} restate the "
            "outcome, and are unlike the other features. They would give the answer "
            "away. Leave them out, as the reader's `ignore=` does.",
        )
    if not suspects:
        return []
    text = (
        f"The feature(s) {listed(labels[suspects].tolist())} alone separate the "
        "classes, as a copy of the outcome would. One that was derived from the "
        "label, or measured because of it, leaks the answer: leave it out."
    )
    return [found("possible-leak", text)]


def _are_other_times(values: Floats, time: Floats, agreements: Floats) -> Mask:
    """A time to relapse rises with the time to death, and never passes it."""
    before, after = (
        ~own.any(axis=0) for own in (values > time[:, None], values < time[:, None])
    )
    with np.errstate(all="ignore"):
        ratios = pd.DataFrame(values / time[:, None]).median().to_numpy()
    is_near = np.abs(np.log(np.clip(ratios, 1e-9, 1e9))) < np.log(_WIDER)
    is_time = (before | after) & is_near & ~(values < 0).any(axis=0)
    return np.asarray(is_time & (agreements > 0.5))


def _agreements(values: Floats, quantities: Sequence[Floats]) -> Floats:
    """Each column's strongest rank correlation with one of the quantities."""
    best, table = np.zeros(values.shape[1]), pd.DataFrame(values)
    for quantity in quantities:
        own = pd.DataFrame(np.where(np.isnan(values), np.nan, quantity[:, None]))
        x, y = (ranks - ranks.mean() for ranks in (table.rank(), own.rank()))
        correlations = (x * y).sum() / np.sqrt((x**2).sum() * (y**2).sum())
        best = np.fmax(best, correlations.abs().where(2 * x.count() > len(x)))
    return best


def _separations(prepared: Floats, strata: Indices) -> Floats:
    """The variance between the strata, of standardised columns."""
    counts = np.bincount(strata)
    members = (strata == np.arange(len(counts))[:, None]) / np.sqrt(counts)[:, None]
    sums = members.astype(prepared.dtype) @ prepared
    gappy = np.flatnonzero(np.isnan(sums[0]))
    for part in column_chunks(len(prepared), len(gappy)):
        sums[:, gappy[part]] = members @ np.nan_to_num(prepared[:, gappy[part]])
    return np.square(sums).sum(axis=0)


def _areas(values: Floats, is_discrete: Mask, strata: Indices) -> Floats:
    """Each column's best ROC AUC for one stratum, in either direction.

    A missing value ranks lowest, as a grade that responders lack also tells of them.
    Levels are ranked by their share of that stratum.
    """
    best, values = (
        np.zeros(values.shape[1]),
        np.where(np.isnan(values), -np.inf, values),
    )
    for stratum in range(strata.max() + 1 if strata.max() > 1 else 1):
        own, scores = strata == stratum, values.astype(float)
        for at in np.flatnonzero(is_discrete):
            levels = np.unique(values[:, at], return_inverse=True)[1]
            scores[:, at] = (np.bincount(levels, own) / np.bincount(levels))[levels]
        areas = (rankdata(scores, axis=0)[own].mean(axis=0) - (own.sum() + 1) / 2) / (
            ~own
        ).sum()
        best = np.maximum(best, np.maximum(areas, 1 - areas))
    return best


def _count_levels(values: Floats) -> Indices:
    return 1 + (np.diff(np.sort(values, axis=0), axis=0) > 0).sum(axis=0)


def _are_unlike(values: Floats, assay: Floats, is_normalized: bool) -> Mask:
    """Whole numbers among fractions, a few levels among many, or a far wider range."""

    def has_fractions(columns: Floats) -> Mask:
        return np.asarray((columns > np.floor(columns)).any(axis=0))

    def ranges(columns: Floats) -> Floats:
        return np.nan_to_num(np.fmax.reduce(columns) - np.fmin.reduce(columns))

    is_unlike = np.zeros(values.shape[1], dtype=bool)
    if has_fractions(assay).mean() >= _NEARLY_ALL:
        is_unlike |= ~has_fractions(values)
    # Counts have many rare features, so their well measured ones are the yardstick.
    if np.quantile(_count_levels(assay), _NEARLY_ALL) > 2 * _MOST_GRADES:
        is_unlike |= _count_levels(values) <= _MOST_GRADES
    widest = np.quantile(ranges(assay), [0.5, 0.99], method="lower")
    if not is_normalized and widest[1] < _WIDER * widest[0]:  # The units are alike.
        is_unlike |= ranges(values) > _WIDER**2 * widest[1]
    return is_unlike
