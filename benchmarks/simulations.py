"""Recovery of planted structure, and accuracy on the theses' simulations."""

import argparse

import numpy as np
import pandas as pd
from common import show
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score, balanced_accuracy_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from hdlss.corex import CorEx, CorExClassifier
from hdlss.covariance import BlockStructure
from hdlss.datasets import make_block_gaussian, make_latent_classification

PUBLISHED = {"init": "random", "significance": 1, "squash": False}


def planted_groups(seed: int) -> dict[tuple[str, str], float]:
    models = {
        "default": CorEx(),
        "12 factors": CorEx(12),
        "12 factors, as published": CorEx(12, **PUBLISHED),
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
        "as published": CorExClassifier(
            10,
            rule="thesis",
            max_features=None,
            label_weight=1,
            anchor=False,
            calibrate=False,
            **PUBLISHED,
        ),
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


EXPERIMENTS = {
    "BlockStructure: adjusted Rand index, 100 blocks of 10, n = 100": planted_blocks,
    "CorEx: adjusted Rand index, 12 groups of 10 features, 90 samples": planted_groups,
    "Balanced accuracy from 80 samples by 100 features": label_processes,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=40, help="simulations of each")
    seeds = range(parser.parse_args().seeds)
    for title, experiment in EXPERIMENTS.items():
        scores = pd.concat([pd.Series(experiment(seed)) for seed in seeds], axis=1)
        show(title, scores.T.agg(["mean", "std", "min", "count"]).T, ".3f")


if __name__ == "__main__":
    main()
