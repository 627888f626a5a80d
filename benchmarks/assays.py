"""Several assays: accuracy on real data, a useless or lacking assay, and the time."""

import argparse
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from common import (
    as_an_analyst_would,
    balanced_scores,
    best_seconds,
    peer_probabilities,
    run_r,
    show,
)
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.model_selection import StratifiedKFold
from threadpoolctl import threadpool_limits

from hdlss import HDLSSClassifier, evaluate
from hdlss._utils.arrays import Floats, Indices

N_NOISE = 20_000


def fitted(X: Floats, y: Indices, blocks: np.ndarray | None) -> HDLSSClassifier:
    names = [] if blocks is None else dict.fromkeys(blocks.tolist())
    assays = {name: np.flatnonzero(blocks == name) for name in names}
    return HDLSSClassifier(assays=assays or None, priors="uniform").fit(X, y)


def area(y: Indices, probabilities: Floats) -> float:
    pairs = enumerate(probabilities.T)
    return np.mean([roc_auc_score(y == code, own) for code, own in pairs])


def diablo(
    rscript: Path,
    X: Floats,
    y: Indices,
    blocks: np.ndarray,
    train: Indices,
    test: Indices,
) -> Floats:
    """DIABLO's calls. It does not normalise, so it gets our prepared values."""
    prepared = np.nan_to_num(fitted(X[train], y[train], blocks).prepare(X))
    labels = np.concatenate([y[train], np.full(len(test), -1)])
    owners = np.unique(blocks, return_inverse=True)[1]
    rows = prepared[np.concatenate([train, test])]
    problem = np.concatenate([rows.ravel(), labels, owners])
    return run_r(rscript, "diablo.R", problem, *rows.shape)


def by_fold(data: dict, options: argparse.Namespace) -> Iterator[dict]:
    X, blocks = data["X"].astype(float), data["block"]
    y = np.unique(data["y"], return_inverse=True)[1]
    noisy = np.hstack([X, np.random.default_rng(0).standard_normal((len(X), N_NOISE))])
    for seed in (0, 1):
        for train, test in StratifiedKFold(5, shuffle=True, random_state=seed).split(
            X, y
        ):
            model = fitted(X[train], y[train], blocks)
            probabilities = model.predict_proba(X[test])
            scores = balanced_scores(y[test], probabilities).to_dict()
            if "peers" in options.only:
                joined = fitted(X[train], y[train], None).predict_proba(X[test])
                scores |= (
                    balanced_scores(y[test], joined).add_prefix("Joined: ").to_dict()
                )
            if "peers" in options.only and options.rscript:
                kinds = dict(pair.split(":") for pair in data["block_kinds"])
                ready = np.hstack(
                    [
                        as_an_analyst_would(X[:, blocks == name], train, kind)
                        for name, kind in kinds.items()
                    ]
                )
                peers = peer_probabilities(
                    options.rscript, ready[train], y[train], ready[test]
                )
                for peer, found in peers.items():
                    scores |= (
                        balanced_scores(y[test], found)
                        .add_prefix(f"{peer}: ")
                        .to_dict()
                    )
            if "peers" in options.only and options.mixomics:
                calls = diablo(options.mixomics, X, y, blocks, train, test)
                scores["DIABLO"] = balanced_accuracy_score(y[test], calls)
            if "noise" in options.only:
                wider = fitted(
                    noisy[train], y[train], np.append(blocks, ["noise"] * N_NOISE)
                )
                with_noise = area(y[test], wider.predict_proba(noisy[test]))
                scores["AUC lost to noise"] = area(y[test], probabilities) - with_noise
            if "lacking" in options.only:
                excess = []
                for name in np.unique(blocks):
                    kept = blocks != name
                    lacking = model.predict_proba(np.where(kept, X[test], np.nan))
                    without = fitted(X[train][:, kept], y[train], blocks[kept])
                    own = without.predict_proba(X[test][:, kept])
                    excess.append(
                        balanced_scores(y[test], lacking)
                        - balanced_scores(y[test], own)
                    )
                scores["Log loss from lacking one"] = pd.DataFrame(excess)[
                    "Log loss"
                ].mean()
            yield scores


def speed() -> pd.DataFrame:
    rng, y = np.random.default_rng(0), np.arange(100) % 2
    X = rng.standard_normal((100, 20_000))
    X[:, ::400] += y[:, None]
    assays = {
        "rna": range(15_000),
        "proteins": range(15_000, 19_500),
        "lipids": range(19_500, 20_000),
    }
    with threadpool_limits(1):
        seconds = {
            name: best_seconds(
                lambda own=own: evaluate(X, y, assays=own, verbose=False), 8
            )
            for name, own in [("Joined", None), ("Three assays", assays)]
        }
    return pd.DataFrame({"Seconds": seconds})


def main() -> None:
    parts = ["accuracy", "peers", "noise", "lacking", "speed"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "data", type=Path, help="a folder of NAME.npz with X, y and block"
    )
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--rscript", type=Path, help="an R with glmnet and ranger")
    parser.add_argument("--mixomics", type=Path, help="an R with mixOmics and dplyr")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    if options.only != ["speed"]:
        table = pd.DataFrame(
            {
                path.stem: pd.DataFrame(by_fold(dict(np.load(path)), options)).mean()
                for path in sorted(options.data.glob("*.npz"))
            }
        )
        show("Several assays", table.assign(mean=table.mean(axis=1)).T, ".3f")
    if "speed" in options.only:
        show("evaluate on 100 x 20,000", speed())


if __name__ == "__main__":
    main()
