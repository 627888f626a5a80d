"""How accurate panels of ten are, and how far two folds' panels agree."""

import argparse
import itertools
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from common import BENCHMARK_SET, balanced_scores, show
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from hdlss import HDLSSClassifier
from outcomes import splits


def panels(data: dict) -> pd.Series:
    X, groups = data["X"], data.get("groups")
    codes = np.unique(data["y"], return_inverse=True)[1]
    kind = StratifiedKFold if groups is None else StratifiedGroupKFold
    scores, chosen = [], []
    for train, test in splits(kind, X, codes, groups):
        model = HDLSSClassifier(max_features=10, priors="uniform")
        model.fit(
            X[train], codes[train], groups=None if groups is None else groups[train]
        )
        scores.append(balanced_scores(codes[test], model.predict_proba(X[test])))
        chosen.append(set(np.flatnonzero(model.support_)) - set(model.references_))
    shared = [len(a & b) / len(b) for a, b in itertools.combinations(chosen, 2)]
    return pd.DataFrame(scores).assign(Overlap=np.mean(shared)).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="with the arrays, and a folder raw")
    folder = parser.parse_args().data
    warnings.simplefilter("ignore")
    paths = [folder / f"{name}.npz" for name in BENCHMARK_SET]
    paths += sorted((folder / "raw").glob("*.npz"))
    table = pd.DataFrame({path.stem: panels(dict(np.load(path))) for path in paths})
    show("Panels of ten", table.assign(mean=table.mean(axis=1)).T, ".3f")


if __name__ == "__main__":
    main()
