"""Gives each feature one column, under a name of its own."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from hdlss._utils.arrays import groups_of
from hdlss._utils.text import listed
from hdlss.io._request import DataFileError, Matrix

# Not "nan" or "na", which are genes of the fruit fly.
_NO_NAME = frozenset({"", "NA", "N/A", "#N/A", "---"})
# The summary rows of HTSeq and STAR.
_TALLY = re.compile(
    "__(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
    "|N_(unmapped|multimapping|noFeature|ambiguous)"
)
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_DATE = re.compile(
    rf"\d\d?[-. ]+{_MONTH}([- ]\d+)?|{_MONTH}-\d\d|\d{{4}}-\d\d-\d\d.*|\d\d?/\d\d?/\d+",
    re.IGNORECASE,
)


def tidy_features(matrix: Matrix) -> Matrix:
    """Leave out those without a name, and average those that share one.

    Unlike keeping the first, the mean does not depend on the order of the file.
    """
    names = pd.Index(matrix.features, dtype=object)
    named = ~names.isin(_NO_NAME)
    notices, values = list(matrix.notices), matrix.values
    if not named.all():
        notices.append(f"Left out {(~named).sum():,} feature(s) without a name.")
    if tallies := [name for name in names if _TALLY.fullmatch(name)]:
        named &= ~names.isin(tallies)
        notices.append(f"Left out as the aligner's tallies: {listed(tallies)}.")
    if "total" in names[-1].lower() and np.allclose(
        values[:, -1], np.nansum(values[:, :-1], axis=1), rtol=1e-3
    ):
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
    if len(kept) < len(names):
        values = values[:, kept]
    if (shared := np.flatnonzero(named & names.duplicated(keep=False))).size:
        numbers, twice = pd.factorize(names[shared])
        targets = names[kept].get_indexer(twice)
        for target, members in zip(targets, groups_of(numbers), strict=True):
            copies = matrix.values[:, shared[members]]
            counts = (~np.isnan(copies)).sum(axis=1)
            values[:, target] = np.nansum(copies, axis=1) / np.where(
                counts, counts, np.nan
            )
        notices.append(
            f"Averaged the features that share a name: {listed(list(twice))}."
        )
    if dates := [name for name in names[kept] if _DATE.fullmatch(name)]:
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
