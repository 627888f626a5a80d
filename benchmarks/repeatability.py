"""Whether learnt blocks repeat, and whether the label's factor means what it says."""

import argparse
import warnings
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from common import BENCHMARK_SET, load, show
from scipy.stats import multivariate_normal
from sklearn.metrics.cluster import pair_confusion_matrix

from hdlss import BlockLDA, CorExClassifier, DataWarning
from hdlss._utils.arrays import Floats, Indices
from hdlss.corex import CorExC
from hdlss.covariance import BlockStructure
from hdlss.covariance.blocks import _stability
from hdlss.preprocessing import RobustSquash

N_PLANTED = 20


def overlap(first: Indices, second: Indices) -> float:
    """Jaccard's index of the pairs of features that share a block."""
    pairs = pair_confusion_matrix(first, second)
    return pairs[1, 1] / (pairs.sum() - pairs[0, 0])


def likelihood_gain(method: str, X: Floats, y: Indices) -> float:
    """Over independence, in nats for each of a held-out third of the rows."""
    is_test = np.arange(len(y)) % 3 == 0
    blocks = BlockStructure(method=method).fit(X[~is_test], y[~is_test]).blocks_
    means = pd.DataFrame(X[~is_test]).groupby(y[~is_test]).mean()
    residuals = X - means.loc[y].to_numpy()
    gain = 0.0
    for block in (own for own in blocks if len(own) > 1):
        seen, new = residuals[~is_test][:, block], residuals[is_test][:, block]
        alone = np.diag(seen.var(axis=0, ddof=1))
        joint = 0.7 * np.cov(seen.T) + 0.3 * alone
        gain += np.mean(
            multivariate_normal(cov=joint).logpdf(new)
            - multivariate_normal(cov=alone).logpdf(new)
        )
    return gain


def block_scores(X: Floats, y: Indices) -> dict:
    X, rng, scores = RobustSquash().fit_transform(X), np.random.default_rng(0), {}
    rows, columns = map(rng.permutation, X.shape)
    for method in ("merge", "cuthill_mckee"):
        structure = BlockStructure(method=method)
        labels = structure.fit(X, y).labels_
        scores[method, "rows"] = overlap(
            labels, structure.fit(X[rows], y[rows]).labels_
        )
        shuffled = structure.fit(X[:, columns], y).labels_
        scores[method, "columns"] = overlap(labels[columns], shuffled)
        structure.set_params(random_state=1)
        scores[method, "seeds"] = overlap(labels, structure.fit(X, y).labels_)
        scores[method, "gain"] = likelihood_gain(method, X, y)
    return scores


def block_errors(X: Floats, y: Indices) -> dict:
    """What the bounded search adds to the stability; and the p-values on noise."""
    stability = BlockLDA().fit(X, y).block_stability_
    with patch.object(_stability, "_MOST_COMPETING", X.shape[1]):
        among_all = BlockLDA().fit(X, y).block_stability_
    rng = np.random.default_rng(0)
    noise = BlockLDA().fit(rng.standard_normal(X.shape), y)
    return {
        "excess stability": np.nanmean(stability - among_all),
        "noise: p < 0.01": np.mean(noise.block_pvalues_ < 0.01),
    }


def label_scores(X: Floats, y: Indices) -> dict:
    rng, scores = np.random.default_rng(0), {}
    shuffled = rng.permutation(y)
    planted, X = (
        rng.permutation(X.shape[1])[:N_PLANTED],
        RobustSquash().fit_transform(X),
    )
    halves, shifted = rng.permutation(len(y)) % 2, X.copy()
    shifted[:, planted] += 1.5 * halves[:, None]
    for model in CorExC(), CorExClassifier():
        name = type(model).__name__
        for kind, labels in ("real", y), ("shuffled", shuffled):
            information = model.fit(X, labels).label_mutual_information_
            scores[name, kind] = information[model.label_factors_].mean()
        table = model.fit(shifted, halves).factor_table(15)
        shown = table["feature"][table["factor"] == model.label_factors_[0]]
        scores[name, "shown"], scores[name, "planted"] = (
            len(shown),
            shown.isin(planted).mean(),
        )
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of NAME.npz with X and y")
    data = parser.parse_args().data
    warnings.simplefilter("ignore", DataWarning)
    for title, measure in [
        ("The blocks' overlap, and their gain in held-out likelihood", block_scores),
        ("The blocks' errors", block_errors),
        ("The label's factor: its information, and its features", label_scores),
    ]:
        table = pd.DataFrame(
            {name: measure(*load(data, name)) for name in BENCHMARK_SET}
        )
        show(title, table.assign(mean=table.mean(axis=1)).T, ".3f")


if __name__ == "__main__":
    main()
