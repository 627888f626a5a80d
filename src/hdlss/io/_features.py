"""Gives each feature one column, under a name of its own."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from hdlss._utils.arrays import Floats, groups_of
from hdlss._utils.choices import IN_ROWS
from hdlss._utils.scales import looks_like_counts
from hdlss._utils.text import counted, feature_key, listed
from hdlss.io._names import NO_NAME
from hdlss.io._numbers import ABOVE_LIMIT
from hdlss.io._request import DataFileError, FileMatrix, Request

# The summary rows of HTSeq and STAR.
_TALLY = re.compile(
    "(__)?(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
    "|N_(unmapped|multimapping|noFeature|ambiguous)"
)
_TOTAL = re.compile("(grand )?totals?:?", re.IGNORECASE)
_LEAST_TOP_COUNT = 10
_LEAST_JUDGED = 8
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_DATE = re.compile(
    rf"\d\d?[-. ]+{_MONTH}([- ]\d+)?|{_MONTH}-\d\d|\d{{4}}-\d\d-\d\d.*|\d\d?/\d\d?/\d+",
    re.IGNORECASE,
)


def is_tally(name: str) -> bool:
    """Whether this names an aligner's summary row, and no feature."""
    return bool(_TALLY.fullmatch(name))


def fill_above_limit(matrix: FileMatrix, request: Request) -> dict[str, list[int]]:
    """Give each value above the assay's range its feature's greatest measured one.

    It returns the rows of those values, by feature.
    """
    values = matrix.values
    if np.fmax.reduce(values, axis=None, initial=0) < ABOVE_LIMIT:
        return {}
    is_above = values == ABOVE_LIMIT
    values[is_above] = np.nan
    greatest = np.fmax.reduce(values)
    unmeasured = np.flatnonzero(is_above.any(axis=0) & np.isnan(greatest))
    wanted = set(map(feature_key, request.features or ()))
    names = [matrix.features[column] for column in unmeasured]
    needed = [name for name in names if feature_key(name) in wanted]
    if needed:
        raise DataFileError(
            f"{listed(needed)} is above the assay's limit, and no sample here has a "
            "measured value to stand for that. Write the limit as a plain number."
        )
    np.copyto(values, greatest, where=is_above)
    is_above &= ~np.isnan(greatest)
    if len(unmeasured):
        matrix.notices.append(
            f"Left empty, as never within the assay's limit: {listed(names)}."
        )
    matrix.notices.append(
        f"Took {counted(is_above.sum(), 'value')} above the assay's limit for "
        "their feature's greatest measured value."
    )
    rows_above: dict[str, list[int]] = {}
    for row, column in np.argwhere(is_above).tolist():
        rows_above.setdefault(matrix.features[column], []).append(row)
    return rows_above


def tidy_features(matrix: FileMatrix, request: Request) -> FileMatrix:
    """Leave out those without a name, and merge those that share one.

    Counts are summed, and other values averaged. Unlike keeping the first, that does
    not depend on the order of the file.
    """
    names = pd.Index(matrix.features, dtype=object)
    named = ~names.isin(NO_NAME)
    if matrix.orientation == IN_ROWS and matrix.dialect is None:
        named |= (names == "NA") & ~names.duplicated(keep=False)  # Sodium.
    notices = list(matrix.notices)
    values = matrix.values
    if not named.all():
        notices.append(f"Left out {counted((~named).sum(), 'feature')} without a name.")
    tallies = [name for name in names if is_tally(name)]
    if tallies:
        named &= ~names.isin(tallies)
        notices.append(f"Left out as the aligner's tallies: {listed(tallies)}.")
    if is_total(names[-1], values.T):
        named[-1] = False
        notices.append(f"Left out {names[-1]!r}, which is the sum of the others.")
    kept = np.flatnonzero(named & ~names.duplicated())
    if not len(kept):
        raise DataFileError("no feature has a name.")
    if len(values) == 1 and names[named].value_counts().min() > 1:
        raise DataFileError(
            "every feature repeats, as in a long table with a row for each value. "
            "Pivot it to features by samples."
        )
    is_asked = request.feature_column is not None or request.features is not None
    if len(names) >= _LEAST_JUDGED and 2 * len(kept) < named.sum() and not is_asked:
        raise DataFileError(
            f"its {named.sum():,} features have only {len(kept):,} names, such as "
            f"{names[kept[0]]!r}, so most would be merged. Name them, or confirm these "
            "names, with `feature_column=`; for a long table, pass `dialect='long'`."
        )
    if len(kept) < len(names):
        values = values[:, kept]
    shared = np.flatnonzero(named & names.duplicated(keep=False))
    if shared.size:
        numbers, twice = pd.factorize(names[shared])
        are_counts = matrix.kind == "counts" or (
            not matrix.kind and _are_counts(matrix.values)
        )
        targets = names[kept].get_indexer(twice)
        for target, members in zip(targets, groups_of(numbers), strict=True):
            copies = matrix.values[:, shared[members]]
            counts = (~np.isnan(copies)).sum(axis=1)
            divisors = np.where(counts, 1 if are_counts else counts, np.nan)
            values[:, target] = np.nansum(copies, axis=1) / divisors
        how = "Summed the counts of" if are_counts else "Averaged"
        notices.append(f"{how} the features that share a name: {listed(list(twice))}.")
    dates = [name for name in names[kept] if _DATE.fullmatch(name)]
    if dates:
        notices.append(
            f"Kept as they are, but a spreadsheet may have made these dates from genes "
            f"such as SEPT2: {listed(dates)}. They match only the same text elsewhere."
        )
    return replace(
        matrix,
        values=values,
        features=names[kept].tolist(),
        annotation=matrix.annotation.iloc[kept],
        notices=notices,
    )


def _are_counts(values: Floats) -> bool:
    """Genotypes and scores are whole numbers too, but small ones."""
    positive = values[values > 0]
    if (values < 0).any() or positive.max(initial=0) < _LEAST_TOP_COUNT:
        return False
    return looks_like_counts(positive)


def is_total(name: str, rows: Floats) -> bool:
    """Whether the last row sums the others, and perhaps some that were left out."""
    if "total" not in name.lower() or len(rows) < 2:
        return False
    sums = np.nansum(rows[:-1], axis=0)
    if _TOTAL.fullmatch(name.strip()) and len(rows) > 2:
        return bool((rows[-1] >= sums - 1e-3 * np.abs(sums)).all())
    return np.allclose(rows[-1], sums, rtol=1e-3)
