"""What the checks of a study find in each real data set."""

import argparse
import warnings
from pathlib import Path

import numpy as np

from hdlss import HDLSSClassifier, HDLSSRegressor, HDLSSSurvival
from hdlss._outcome_checks.events import survival_array


def findings(data: dict) -> list:
    if "time" in data:
        event = data["event"] if "event" in data else data["cause"] == 1
        model, y = HDLSSSurvival(), survival_array(event.astype(bool), data["time"])
    else:
        y = data["y"]
        model = HDLSSRegressor() if y.dtype.kind == "f" else HDLSSClassifier()
    blocks = data.get("block", np.zeros(1))
    if len(set(blocks)) > 1:
        assays = {name: np.flatnonzero(blocks == name) for name in np.unique(blocks)}
        model.set_params(assays=assays)
    model.fit(data["X"], y, groups=data.get("groups"), cohorts=data.get("cohort"))
    return model.findings_


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="searched for .npz files")
    paths = sorted(parser.parse_args().data.rglob("*.npz"))
    warnings.simplefilter("ignore")
    n_warned = 0
    for path in paths:
        found = findings(dict(np.load(path)))
        n_warned += any(finding.level == "warning" for finding in found)
        for finding in found:
            print(f"{path.stem}, {finding.code} ({finding.level}): {finding}")
    print(f"{n_warned} of {len(paths)} sets get a warning.")


if __name__ == "__main__":
    main()
