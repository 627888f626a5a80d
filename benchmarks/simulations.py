"""Recovery of planted structure, and accuracy on the theses' simulations."""

import argparse

import numpy as np
import pandas as pd
from common import show
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score, balanced_accuracy_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from hdlss import BayesianBlockClassifier, BlockLDA
from hdlss._utils.arrays import Floats, Indices
from hdlss.corex import CorEx, CorExClassifier
from hdlss.covariance import BlockStructure
from hdlss.datasets import (
    make_block_gaussian,
    make_latent_classification,
    make_sparse_weak,
)


def planted_groups(seed: int) -> dict[tuple[str, str], float]:
    models = {
        "default": CorEx(),
        "12 factors": CorEx(12),
        "12 factors, as published": CorEx.published(12),
    }
    scores = {}
    for n_features in (120, 5000):
        X, _, truth = make_latent_classification(
            90,
            n_features,
            n_factors=12,
            shuffle=True,
            return_truth=True,
            random_state=seed,
        )
        X *= 10 ** np.random.default_rng(seed).uniform(-6, 6, n_features)
        for name, model in models.items():
            score = adjusted_rand_score(truth.clusters, model.fit(X).clusters_)
            scores[f"{n_features - 120:,} noise features", name] = score
    return scores


def label_processes(seed: int) -> dict[tuple[str, str], float]:
    models = {
        "CorExClassifier": CorExClassifier(),
        "direct_weight=0": CorExClassifier(direct_weight=0),
        "as published": CorExClassifier.published(10),
        "logistic regression": make_pipeline(StandardScaler(), LogisticRegression()),
    }
    scores = {}
    for process in ("latent", "observed"):
        X, y, truth = make_latent_classification(
            2080, process=process, return_truth=True, random_state=seed
        )
        # The features' signs decide how much of an observed label the factor carries.
        apart = abs(np.corrcoef(y, truth.states[:, 0])[0, 1]) < 0.3
        for name, model in models.items():
            predicted = model.fit(X[:80], y[:80]).predict(X[80:])
            scores[process, name] = balanced_accuracy_score(y[80:], predicted)
            if apart:
                scores["observed, factor r < 0.3", name] = scores[process, name]
    return scores


def planted_blocks(seed: int) -> dict[tuple[str, str], float]:
    X, y, truth = make_block_gaussian(
        shuffle=True, return_truth=True, random_state=seed
    )
    scores = {}
    for size in (10, 50):
        for n_bootstraps in (20, 0):
            structure = BlockStructure(max_block_size=size, n_bootstraps=n_bootstraps)
            score = adjusted_rand_score(truth.clusters, structure.fit(X, y).labels_)
            scores[f"max_block_size={size}", f"{n_bootstraps} bootstraps"] = score
    return scores


def error(
    model: BlockLDA | BayesianBlockClassifier, X: Floats, y: Indices, n: int
) -> float:
    """Fitted to the first n rows, and tested on the rest."""
    return 1 - model.fit(X[:n], y[:n]).score(X[n:], y[n:])


def blocks_against_other_covariances(seed: int) -> dict[tuple[str, str], float]:
    models = {
        "BlockLDA": BlockLDA(),
        "blocks, equal weights": BlockLDA(calibrate=False),
        "BayesianBlockClassifier": BayesianBlockClassifier(),
        "diagonal": BlockLDA(max_block_size=1, calibrate=False),
        "blocks, no selection": BlockLDA(selection="none", calibrate=False),
        **{
            f"graphical lasso at {alpha}, no selection": BlockLDA(
                covariance="graphical_lasso",
                alpha=alpha,
                selection="none",
                calibrate=False,
            )
            for alpha in (0.3, 0.15)
        },
    }
    scores = {}
    for correlation in (0.6, 0.0):
        X, y = make_block_gaussian(
            1100,
            500,
            correlation=correlation,
            bayes_error=0.05,
            shuffle=True,
            random_state=seed,
        )
        for name, model in models.items():
            scores[f"correlation {correlation}", name] = error(model, X, y, 100)
    return scores


def unknown_sparsity(seed: int) -> dict[tuple[str, str], float]:
    scores = {}
    for sparsity in (0.4, 0.6, 0.8):
        X, y, truth = make_sparse_weak(
            100,
            5000,
            sparsity=sparsity,
            strength=1.0,
            block_size=5,
            return_truth=True,
            random_state=seed,
        )
        new, labels = make_block_gaussian(
            1000, 5000, block_size=5, separation=0, random_state=seed + 10_000
        )
        X, y = np.vstack([X, new + truth.means[labels]]), np.append(y, labels)
        for rule in (
            "higher_criticism",
            "fdr",
            "local_fdr",
            "bonferroni",
            "top_k",
            "none",
        ):
            # top_k is told the true number.
            k = int(truth.informative.sum()) // 5
            model = BlockLDA(
                blocks=truth.clusters, selection=rule, k=k, calibrate=False
            )
            scores[f"sparsity {sparsity}", rule] = error(model, X, y, 100)
    return scores


def growing_samples(seed: int) -> dict[tuple[str, str], float]:
    X, y = make_block_gaussian(
        3600, 500, bayes_error=0.05, shuffle=True, random_state=seed
    )
    return {
        (type(model).__name__, f"n = {n}"): error(model, X, y, n)
        for model in (BlockLDA(), BayesianBlockClassifier())
        for n in (50, 100, 400, 1600)
    }


EXPERIMENTS = {
    "Error at a Bayes error of 0.05, 100 x 500": blocks_against_other_covariances,
    "Error by selection rule, 1,000 known blocks of 5, strength 1": unknown_sparsity,
    "Error as n grows, at a Bayes error of 0.05": growing_samples,
    "BlockStructure: adjusted Rand index, 100 blocks of 10, n = 100": planted_blocks,
    "CorEx: adjusted Rand index, 12 groups of 10 features, 90 samples": planted_groups,
    "Balanced accuracy from 80 samples by 100 features": label_processes,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=40, help="simulations of each")
    names = [experiment.__name__ for experiment in EXPERIMENTS.values()]
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    options = parser.parse_args()
    seeds = range(options.seeds)
    for title, experiment in EXPERIMENTS.items():
        if experiment.__name__ not in options.only:
            continue
        scores = pd.concat([pd.Series(experiment(seed)) for seed in seeds], axis=1)
        show(title, scores.T.agg(["mean", "std", "min", "count"]).T, ".3f")


if __name__ == "__main__":
    main()
