"""Parquet files, as lines of text, so that they are read as any other table is."""

import io
from collections.abc import Iterator
from pathlib import Path

from pyarrow import csv, parquet

from hdlss.io._request import check_size, parsing_as


def parquet_lines(path: Path) -> Iterator[str]:
    with parsing_as("a Parquet file"), parquet.ParquetFile(path) as file:
        check_size(file.metadata.num_rows * file.metadata.num_columns)
        table, text = file.read(), io.BytesIO()
        # pandas stores its index last, under a name of its own if it had none.
        stored = (table.schema.pandas_metadata or {}).get("index_columns", [])
        index = [name for name in stored if isinstance(name, str)]
        table = table.select(index + [n for n in table.column_names if n not in index])
        table = table.rename_columns(
            ["" if n.startswith("__index_level_") else n for n in table.column_names]
        )
        csv.write_csv(table, text, csv.WriteOptions(delimiter="\t"))
    text.seek(0)
    return iter(io.TextIOWrapper(text, "utf-8", newline=""))
