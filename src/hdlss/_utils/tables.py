"""Tables as plain values."""

import json
import re
from typing import Any

import pandas as pd

FORMULA = re.compile(r"[\t\r]|\s*(?![+-]\d+(\.\d+)?\Z)[=+@-].", re.DOTALL)


def as_records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """A dict for each row, which ``json`` can write. A named index is included."""
    flat = table.reset_index(drop=table.index.names == [None])
    periods = [
        n for n, dtype in flat.dtypes.items() if isinstance(dtype, pd.PeriodDtype)
    ]
    flat = flat.astype(dict.fromkeys(periods, str))
    return json.loads(
        flat.to_json(orient="records", double_precision=15, date_format="iso")
    )


def csv_text(table: pd.DataFrame, separator: str = ",") -> str:
    """Write a table in which text stays text, as ``as_text`` makes it."""
    safe = table.copy()
    for name, column in table.select_dtypes(exclude=["number", "bool"]).items():
        safe[name] = column.map(as_text)
    safe.columns = safe.columns.map(as_text)
    # With this terminator, csv also quotes a cell that holds a lone CR.
    return safe.to_csv(index=False, sep=separator, lineterminator="\r\n")


def as_text(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell
