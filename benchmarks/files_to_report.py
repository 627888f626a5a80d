"""From a file of counts to a report, beside nested cv.glmnet on the same folds."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from common import show

from hdlss.datasets import make_counts


def timed(*command: object) -> tuple[float, str]:
    start = time.perf_counter()
    output = subprocess.check_output(list(map(str, command)), text=True)
    return time.perf_counter() - start, output


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rscript", type=Path, help="an Rscript with glmnet")
    rscript = parser.parse_args().rscript
    X, y = make_counts(69, 17_000, random_state=0)
    counts = pd.DataFrame(X.astype(int)).add_prefix("g").rename("s{}".format)
    with tempfile.TemporaryDirectory() as name:
        data, sheet, result, folds = (
            Path(name) / file for file in ("x.tsv", "y.csv", "r.json", "folds.csv")
        )
        counts.T.to_csv(data, sep="\t")
        pd.Series(y, counts.index, name="class").to_csv(sheet)
        command = [sys.executable, "-m", "hdlss", "evaluate", data, "--samples", sheet]
        options = ["--label", "class", "--json", result]
        ours, _ = timed(*command, *options, "--report", Path(name) / "r.html")
        found = json.loads(result.read_text("utf-8"))
        pd.DataFrame(found["predictions"]).to_csv(folds)
        theirs, accuracy = timed(
            rscript, Path(__file__).with_name("nested.R"), data, folds
        )
    rows = {
        "hdlss, with its report": (ours, found["summary"][0]["estimate"]),
        "cv.glmnet, the accuracy alone": (theirs, float(accuracy)),
    }
    show("69 x 17,000", pd.DataFrame(rows, ["seconds", "balanced accuracy"]).T, ".2f")


if __name__ == "__main__":
    main()
