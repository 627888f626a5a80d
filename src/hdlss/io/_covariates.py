"""Reads the sample sheet's columns that a model takes as covariates."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from hdlss.io._names import find_name, is_missing, merge_spellings, no_such_name
from hdlss.io._request import DataFileError

GROUPED = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
# With more distinct numbers than this, a word among them is a slip and no level.
_MOST_CODES = 10


def covariate_table(
    info: pd.DataFrame,
    names: Sequence[str],
    missing: Sequence[str],
    notices: list[str],
    categorical: Collection[str] = (),
) -> pd.DataFrame:
    table, known = pd.DataFrame(index=info.index), info.columns.tolist()
    for name in names:
        if (place := find_name(known, name)) is None:
            raise DataFileError(
                f"for a covariate, {no_such_name(known, name)} If another file has "
                "it, use `samples=`."
            )
        texts = info.iloc[:, place].astype(object).str.strip()
        texts = texts[[not is_missing(text, missing) for text in texts]]
        if texts.empty:
            notices.append(f"The covariate {name!r} has no values.")
        typed = texts if known[place] in categorical else _typed(texts, name, notices)
        table[name] = typed.reindex(info.index)
    return table


def _typed(texts: "pd.Series[str]", name: str, notices: list[str]) -> pd.Series:
    numbers = pd.to_numeric(texts.str.replace(",", "."), errors="coerce").astype(float)
    with_comma = texts[texts.str.contains(",")]
    doubtful = texts[~np.isfinite(numbers)]
    if doubtful.empty and all(map(GROUPED.fullmatch, with_comma)):
        doubtful = with_comma
    if doubtful.empty:
        return numbers
    if numbers.nunique() > _MOST_CODES:
        raise DataFileError(
            f"the covariate {name!r} holds numbers, but {doubtful.iloc[0]!r} for "
            "sample "
            f"{doubtful.index[0]!r}. Write it as a plain number, or name it with "
            "`missing=`."
        )
    merged, remarks = merge_spellings(texts.tolist(), "level")
    notices += remarks
    return pd.Series(merged, texts.index, dtype=object)
