"""Tables as plain values."""

import json
from typing import Any

import pandas as pd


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
