"""Which of a table's values stand in for one that was above the assay's limit.

The reader gives such a cell the greatest value in its own file, which may hold only low
ones. So it marks the cell in the table's ``attrs``, and a model makes it high.
"""

import json
from collections.abc import Iterable

import numpy as np
import pandas as pd

from hdlss._utils.arrays import Indices

# A sample, a feature, and the stand-in. A cell that the user corrects loses its mark.
Mark = tuple[str, str, float]
_ATTRIBUTE = "hdlss_above_limit"


def mark_above_limit(marks: Iterable[Mark], *tables: pd.DataFrame) -> None:
    """Mark all the tables that may be joined: pandas keeps ``attrs`` only if equal."""
    marks = list(marks)
    for table in tables if marks else ():
        # As text, since pandas copies the attributes in every operation.
        table.attrs[_ATTRIBUTE] = json.dumps(marks)


def cells_above_limit(X: object) -> Indices:
    """The marked cells that X still holds, as [row and column, cell]."""
    if not isinstance(X, pd.DataFrame) or _ATTRIBUTE not in X.attrs:
        return np.empty((2, 0), dtype=np.intp)
    marks = set(map(tuple, json.loads(X.attrs[_ATTRIBUTE])))
    columns = np.flatnonzero(X.columns.isin([feature for _, feature, _ in marks]))
    cells = [
        (row, column)
        for column in columns.tolist()
        for row, (sample, value) in enumerate(X.iloc[:, column].items())
        if (sample, X.columns[column], value) in marks
    ]
    return np.array(cells, dtype=np.intp).reshape(-1, 2).T


def renamed_marks(X: pd.DataFrame, samples: pd.Index, features: pd.Index) -> list[Mark]:
    """X's marks, if its rows and columns had these names."""
    return [
        (str(samples[row]), str(features[column]), float(X.iloc[row, column]))
        for row, column in cells_above_limit(X).T.tolist()
    ]
