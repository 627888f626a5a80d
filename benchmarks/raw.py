"""Accuracy on raw counts, intensities and spectra, beside glmnet and ranger."""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from common import as_an_analyst_would, balanced_scores, peer_probabilities, show
from joblib import Parallel, delayed
from sklearn.base import clone
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from hdlss import DataWarning, HDLSSClassifier
from hdlss._utils.arrays import Floats, Indices
from hdlss.datasets import make_intensities
from hdlss.evaluation.running._methods import standard_methods

MAIN = {name: m for name, m in standard_methods().items() if name != "Linear SVM"}
DEFAULT = {"HDLSSClassifier": HDLSSClassifier()}
OFF = {"normalize=None": HDLSSClassifier(normalize=None)}
VARIANTS = {
    **DEFAULT,
    **{
        f"powers {powers}": HDLSSClassifier(powers=powers)
        for powers in [(0.5, 2), (0, 2), (0, 0.5), (0, 0.5, 1, 2)]
    },
    **{f"{k} features": HDLSSClassifier(max_features=k) for k in (5, 20)},
}
N_DRAWS = 5


def load_raw(path: Path) -> tuple[Floats, Indices, Indices | None]:
    with np.load(path) as stored:
        codes = np.unique(stored["y"], return_inverse=True)[1]
        return stored["X"].astype(float), codes, stored.get("groups")


def cross_validated(
    X: Floats,
    y: Indices,
    groups: Indices | None,
    methods: dict,
    rscript: Path | None = None,
    name: str = "",
) -> pd.DataFrame:
    warnings.simplefilter("ignore", DataWarning)
    splitter, scores = StratifiedKFold if groups is None else StratifiedGroupKFold, []
    for seed in (0, 1):
        for train, test in splitter(5, shuffle=True, random_state=seed).split(
            X, y, groups
        ):
            inner = None if groups is None else groups[train]
            found = {
                label: clone(m)
                .set_params(priors="uniform")
                .fit(X[train], y[train], groups=inner)
                .predict_proba(X[test])
                for label, m in methods.items()
            }
            if rscript:
                ready = as_an_analyst_would(X, train, name.split("_")[0])
                found |= peer_probabilities(
                    rscript, ready[train], y[train], ready[test]
                )
            scores.append(
                pd.DataFrame({k: balanced_scores(y[test], p) for k, p in found.items()})
            )
    return sum(scores) / len(scores)


def on_artefact(path: Path | None, seed: int) -> pd.Series:
    """Random labels, with one class a fifth as deep, or as bright."""
    rng = np.random.default_rng(seed)
    if path is None:
        X, y = make_intensities(
            80, n_informative=0, loading_ratio=0.2, random_state=seed
        )
    else:
        X = load_raw(path)[0]
        y = rng.permutation(len(X)) % 2
        X[y == 1] = rng.binomial(X[y == 1].astype(np.int64), 0.2)
    return cross_validated(X, y, None, DEFAULT | OFF).loc["Balanced accuracy"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of NAME.npz with X and y")
    parser.add_argument(
        "--rscript", type=Path, help="an Rscript with glmnet and ranger"
    )
    parser.add_argument("--jobs", type=int, default=1, help="sets to run at once")
    parser.add_argument(
        "--methods", choices=["default", "all", "variants"], default="default"
    )
    options = parser.parse_args()
    off = {f"{k}, off": clone(m).set_params(normalize=None) for k, m in MAIN.items()}
    methods = {"default": DEFAULT | OFF, "all": MAIN | off, "variants": VARIANTS}
    paths, run = sorted(options.data.glob("*.npz")), Parallel(options.jobs)
    found = run(
        delayed(cross_validated)(
            *load_raw(path), methods[options.methods], options.rscript, path.stem
        )
        for path in paths
    )
    scores = pd.concat(found, keys=[path.stem for path in paths])
    for measure in found[0].index:
        table = scores.xs(measure, level=1).copy()
        table.loc["mean"] = table.mean()
        show(measure, table, ".3f")
    if options.methods == "default":
        sets = {p.stem: p for p in paths if p.stem.startswith(("counts", "microbiome"))}
        table = {
            name: sum(run(delayed(on_artefact)(path, s) for s in range(N_DRAWS)))
            / N_DRAWS
            for name, path in (sets | {"simulated intensities": None}).items()
        }
        show(
            "Random labels, one class at a fifth of the size",
            pd.DataFrame(table).T,
            ".3f",
        )


if __name__ == "__main__":
    main()
