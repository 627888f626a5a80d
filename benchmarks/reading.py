"""Time and memory to read 300 samples by 30,000 features from a TSV file."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import best_seconds, in_own_process, show

from hdlss.io import read_dataset

SHAPE = 300, 30_000


def seconds_to_read(reader: str, folder: Path) -> float:
    read = partial(pd.read_table, folder / "x.tsv", index_col=0)
    if reader == "hdlss":
        read = partial(
            read_dataset, folder / "x.tsv", "class", samples=folder / "y.csv"
        )
    return best_seconds(read, budget=8)


def main() -> None:
    rng = np.random.default_rng(0)
    logs = pd.DataFrame(rng.normal(5, 2, SHAPE)).add_prefix("g").rename("s{}".format)
    gappy = logs.mask(rng.random(SHAPE) < 0.01)
    kinds = {
        "counts": np.exp(logs).astype(int),
        "4 decimals": gappy.round(4),
        "all digits": gappy,
    }
    rows = {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        pd.Series(np.arange(SHAPE[0]) % 2, logs.index, name="class").to_csv(
            folder / "y.csv"
        )
        for kind, X in kinds.items():
            for layout, table in [("genes in rows", X.T), ("samples in rows", X)]:
                table.to_csv(folder / "x.tsv", sep="\t", na_rep="NA")
                ours, theirs = (
                    in_own_process(seconds_to_read, r, folder)
                    for r in ("hdlss", "pandas")
                )
                rows[kind, layout] = *ours, *theirs, ours[0] / theirs[0]
    columns = ["seconds", "peak MB", "pandas", "its MB", "ratio"]
    show("Reading", pd.DataFrame(rows, columns).T, ".2f")


if __name__ == "__main__":
    main()
