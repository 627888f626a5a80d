"""Tillander's papers III and IV. Her summary gives their claims, but no figures."""

import itertools
from argparse import Namespace
from functools import partial

import numpy as np
import pandas as pd
from common import BENCHMARK_SET, load, show
from joblib import Parallel, delayed
from matplotlib.figure import Figure
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import RepeatedStratifiedKFold

from hdlss import BayesianBlockClassifier, BlockLDA, plot
from hdlss.classification import ShrunkenCentroids
from hdlss.datasets import make_block_gaussian, make_sparse_weak
from hdlss.feature_selection import HigherCriticismSelector
from hdlss.stats import detection_boundary, higher_criticism
from theses.protocol import Split, accuracy, over_splits, with_spread

N_BLOCKS = 2000
SPARSITIES, STRENGTHS = np.linspace(0.52, 0.92, 6), np.linspace(0.05, 1.25, 7)


def criticism(size: int, sparsity: float, strength: float, seed: int) -> float:
    X, y, truth = make_sparse_weak(
        60,
        N_BLOCKS * size,
        sparsity=sparsity,
        strength=strength,
        block_size=size,
        return_truth=True,
        random_state=seed,
    )
    selector = HigherCriticismSelector(blocks=truth.clusters).fit(X, y)
    return higher_criticism(
        selector.block_pvalues_, purpose="detection", n_resamples=0
    ).statistic


def detections(size: int, critical: float, seed: int) -> dict:
    return {
        (strength, sparsity): float(
            criticism(size, sparsity, strength, seed) > critical
        )
        for strength, sparsity in itertools.product(STRENGTHS, SPARSITIES)
    }


def phase_diagram(options: Namespace) -> None:
    figure = Figure((11, 4.2), layout="constrained")
    for size, ax in zip((1, 5), figure.subplots(1, 2), strict=True):
        null = [criticism(size, 0.5, 0, 1000 + seed) for seed in range(400)]
        found = over_splits(partial(detections, size, np.quantile(null, 0.95)), options)
        power = found["mean"].unstack()
        plot.phase_diagram(SPARSITIES, STRENGTHS, power, label="Power at 5%", ax=ax)
        ax.set_title(f"{N_BLOCKS:,} blocks of {size}")
        above = STRENGTHS[:, None] > detection_boundary(SPARSITIES)
        means = [power.to_numpy()[side].mean() for side in (above, ~above)]
        title = "Blocks of {}: power {:.2f} above the boundary, {:.2f} below"
        show(title.format(size, *means), power, ".2f")
    figure.savefig(options.output / "phase.png", dpi=80)


def classifier_scores(second_correlation: float, n_samples: int, seed: int) -> dict:
    X, y, truth = make_block_gaussian(
        n_samples + 1000,
        200,
        block_size=5,
        bayes_error=0.1,
        return_truth=True,
        random_state=seed,
    )
    noise, _ = make_block_gaussian(
        len(X),
        200,
        block_size=5,
        correlation=second_correlation,
        separation=0,
        random_state=seed + 10_000,
    )
    X[y == 1] = (noise + truth.means[1])[y == 1]
    split = Split(X[:n_samples], X[n_samples:], y[:n_samples], y[n_samples:])
    models = {
        ("published", "Bayesian"): BayesianBlockClassifier.published(),
        ("published", "block LDA"): BlockLDA.published(selection="none"),
        ("default", "Bayesian"): BayesianBlockClassifier(),
        ("default", "block LDA"): BlockLDA(),
        ("default", "shrunken centroids"): ShrunkenCentroids(),
    }
    return {name: accuracy(model, split) for name, model in models.items()}


def compare_classifiers(options: Namespace) -> None:
    rows = {
        (f"correlations 0.6 and {correlation}", n): with_spread(
            over_splits(partial(classifier_scores, correlation, n), options)
        )
        for correlation, n in itertools.product((0.6, 0.3), (40, 100))
    }
    show("Accuracy in per cent, 40 blocks of 5", pd.DataFrame(rows).T)


def selection_scores(
    X: np.ndarray, y: np.ndarray, train: np.ndarray, test: np.ndarray
) -> dict:
    """Each rule gets the same blocks, and so the same uncorrected p-values."""
    thesis = BlockLDA.published().fit(X[train], y[train])
    models = {"thesis": thesis}
    for rule in ("fdr", "local_fdr", "bonferroni", "none"):
        model = BlockLDA.published(selection=rule, blocks=thesis.blocks_)
        models[rule] = model.fit(X[train], y[train])
    scores = {"at its limit": higher_criticism(thesis.block_pvalues_).is_at_limit}
    for rule, model in models.items():
        calls = model.decision_function(X[test])
        codes = calls.argmax(axis=1) if calls.ndim == 2 else 1 * (calls > 0)
        scores[rule] = balanced_accuracy_score(y[test], model.classes_[codes])
    return scores


def compare_selections(options: Namespace) -> None:
    """Paper III's comparison of the rules that select blocks, on real data."""
    folds, rows = RepeatedStratifiedKFold(n_splits=5, n_repeats=2, random_state=0), {}
    for name in BENCHMARK_SET:
        X, y = load(options.data, name)
        scores = Parallel(options.jobs)(
            delayed(selection_scores)(X, y, *fold) for fold in folds.split(X, y)
        )
        rows[name] = 100 * pd.DataFrame(scores).mean()
    table = pd.DataFrame(rows).T
    table.loc["mean"] = table.mean()
    show("Balanced accuracy of published block LDA, in per cent", table, ".1f")
