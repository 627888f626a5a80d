"""Time and memory to read 500 samples by 50,000 features from a TSV file."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from common import in_own_process, show

from hdlss.io import read_dataset

SHAPE = 500, 50_000


def seconds_to_read(reader: str, folder: Path) -> float:
    start = time.perf_counter()
    if reader == "hdlss":
        read_dataset(folder / "x.tsv", "class", samples=folder / "y.csv")
    else:
        pd.read_table(folder / "x.tsv", index_col=0, float_precision="round_trip")
    return time.perf_counter() - start


def main() -> None:
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(8, 2, SHAPE)).add_prefix("g").rename("s{}".format)
    X = X.mask(rng.random(SHAPE) < 0.01)
    rows = {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        pd.Series(np.arange(len(X)) % 2, X.index, name="class").to_csv(folder / "y.csv")
        for layout, table in [("genes in rows", X.T), ("samples in rows", X)]:
            for digits, values in [
                ("4 decimals", table.round(4)),
                ("all digits", table),
            ]:
                values.to_csv(folder / "x.tsv", sep="\t", na_rep="NA")
                for reader in ("hdlss", "pandas"):
                    rows[layout, digits, reader] = in_own_process(
                        seconds_to_read, reader, folder
                    )
    show("Reading", pd.DataFrame(rows, ["seconds", "peak MB"]).T, ".1f")


if __name__ == "__main__":
    main()
