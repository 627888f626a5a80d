"""Draws the figures of the README and the pages of methods, from simulated data.

Run ``python docs/figures.py`` to write them to ``docs/images``.
"""

from collections.abc import Callable
from inspect import signature
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib import pyplot
from matplotlib.axes import Axes

import hdlss
from hdlss import datasets, plot
from hdlss.classification import DWD, MaximalDataPiling
from hdlss.corex import CorEx
from hdlss.covariance import BlockStructure, graphical_lasso
from hdlss.feature_selection import HigherCriticismSelector
from hdlss.preprocessing import MDLDiscretizer

COLOURS = np.array(["#0072B2", "#D55E00"])


def strips(ax: Axes, values: np.ndarray, y: np.ndarray, names: list[str]) -> None:
    heights = y + np.random.default_rng(0).uniform(-0.25, 0.25, len(y))
    ax.scatter(values, heights, c=COLOURS[y], s=14)
    ax.set_yticks([0, 1], names)


def matrix(ax: Axes, values: np.ndarray, title: str, most: float = 1) -> None:
    ax.imshow(values, cmap="RdBu_r", vmin=-most, vmax=most, aspect="auto")
    ax.set(title=title, xticks=[], yticks=[])


def outcomes(left: Axes, middle: Axes, right: Axes) -> None:
    X, y = datasets.make_sparse_weak(120, 2000, strength=1.0, random_state=0)
    result = hdlss.evaluate(X, np.where(y, "ill", "well"), positive="ill")
    plot.roc_curve(result, ax=left).set_title("A class")
    X, y = datasets.make_latent_survival(150, 1000, random_state=0)
    plot.risk_group_curves(hdlss.evaluate(X, y, outcome="survival"), ax=middle)
    middle.set_title("", loc="left")
    middle.set_title("A time to an event")
    X, y = datasets.make_latent_regression(80, 1000, random_state=0)
    result = hdlss.evaluate(X, y, outcome="number")
    plot.predicted_against_observed(result, ax=right).set_title("A number")


def studies(left: Axes, right: Axes) -> None:
    X, y, study = datasets.make_studies([(40, 40), (30, 30)], shift=3, random_state=0)
    X = pd.DataFrame(X).add_prefix("gene")
    model = hdlss.HDLSSClassifier().fit(X[study == 0], y[study == 0])
    adapted = hdlss.CohortPredictor(model).adapted(X[study == 1])
    for ax, fitted, title in (left, model, "As it is"), (right, adapted, "Adapted"):
        scores = fitted.decision_function(X[study == 1])
        strips(ax, scores, y[study == 1], ["Well", "Ill"])
        ax.axvline(0, color="black", linestyle=":")
        ax.set(title=title, xlabel="Score in the new study; above zero is called ill")


def default_classifier(left: Axes, right: Axes) -> None:
    cases = (left, 5, 1.5), (right, 2000, 0.2)
    for ax, n_informative, effect in cases:
        X, y = np.random.default_rng(0).normal(size=(80, 2000)), np.arange(80) % 2
        X[y == 1, :n_informative] += effect
        weights = hdlss.HDLSSClassifier().fit(X, y).member_weights_
        ax.bar(["All features\nalike", "Good ones\nfavoured", "The best\nfew"], weights)
        title = f"Signal in {n_informative:,} of 2,000 features"
        ax.set(title=title, ylabel="Weight in the stack", ylim=(0, 1))


def corex(left: Axes, right: Axes) -> None:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 70))
    X[:, :48] += rng.choice([-1.3, 1.3], (60, 4)).repeat(12, axis=1)
    X = rng.permutation(X, axis=1)
    model = CorEx().fit(X)
    rows = np.lexsort(model.factor_probabilities(X)[:, ::-1, 1].T.round())
    columns = np.argsort(model.clusters_ % 100, kind="stable")
    matrix(left, X, "The data", 3)
    matrix(right, X[rows][:, columns], "Sorted by the factors found", 3)
    for ax in left, right:
        ax.set(xlabel="Features", ylabel="Samples")


def block_classifiers(left: Axes, right: Axes) -> None:
    X, y = datasets.make_block_gaussian(
        100, 60, block_size=6, shuffle=True, random_state=0
    )
    residuals = X - np.array([X[y == c].mean(axis=0) for c in (0, 1)])[y]
    correlation, order = np.corrcoef(residuals.T), BlockStructure().fit(X, y).order_
    matrix(left, correlation, "Correlations between features")
    matrix(right, correlation[order][:, order], "Sorted into the blocks found")


def higher_criticism(left: Axes, right: Axes) -> None:
    X, y = datasets.make_sparse_weak(
        100, 5000, sparsity=0.5, strength=0.4, random_state=0
    )
    selector = HigherCriticismSelector().fit(X, y)
    left.hist(selector.pvalues_, bins=50)
    left.axhline(100, color="black", linestyle=":", label="By chance")
    left.set(xlabel="p-value", ylabel="Features")
    left.legend()
    plot.higher_criticism_curve(selector, ax=right)


def direct_ties(left: Axes, right: Axes) -> None:
    chain = 0.8 ** np.abs(np.subtract.outer(np.arange(20), np.arange(20)))
    X = np.random.default_rng(0).multivariate_normal(np.zeros(20), chain, 200)
    precision = graphical_lasso(np.corrcoef(X.T), 0.4).precision.toarray()
    scale = precision.diagonal() ** -0.5
    partial = 2 * np.eye(20) - precision * scale * scale[:, None]
    matrix(left, np.corrcoef(X.T), "Correlations along a chain")
    matrix(right, partial, "Direct ties, by the graphical lasso")


def discretisation(left: Axes, right: Axes) -> None:
    X, y = np.random.default_rng(0).normal(size=(80, 2)), np.arange(80) % 2
    X[:, 0] += 2 * y
    bins = MDLDiscretizer().fit_transform(X, y)
    for ax, x, own, title in zip(
        (left, right),
        X.T,
        bins.T,
        ("A marker is cut", "Noise stays whole"),
        strict=True,
    ):
        strips(ax, x, y, ["Well", "Ill"])
        for number in range(1, own.max() + 1):
            ax.axvline(x[own == number].min(), color="black")
        ax.set(title=title, xlabel="Value")


def comparison_methods(left: Axes, right: Axes) -> None:
    X, y = datasets.make_block_gaussian(40, 400, random_state=0)
    cases = (left, MaximalDataPiling(), "Maximal data piling"), (right, DWD(), "DWD")
    for ax, model, title in cases:
        strips(ax, model.fit(X, y).decision_function(X), y, ["Class 0", "Class 1"])
        ax.set(title=title, xlabel="Score of each training sample")


def diagnostics(left: Axes, right: Axes) -> None:
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(80, 2000))
    factors = 0.12 * rng.normal(size=(80, 3)) @ rng.normal(size=(3, 2000))
    plot.eigenvalues(noise, ax=left).set_title("Noise")
    plot.eigenvalues(noise + factors, ax=right).set_title("Three hidden factors")


FIGURES: dict[str, Callable[..., None]] = {
    "outcomes": outcomes,
    "studies": studies,
    "default-classifier": default_classifier,
    "corex": corex,
    "block-classifiers": block_classifiers,
    "higher-criticism": higher_criticism,
    "graphical-lasso": direct_ties,
    "discretisation": discretisation,
    "comparison-methods": comparison_methods,
    "diagnostics": diagnostics,
}

if __name__ == "__main__":
    for name, draw in FIGURES.items():
        n_panels = len(signature(draw).parameters)
        size = 5.5 + 1.5 * n_panels, 2.6 + 0.3 * n_panels
        figure, axes = pyplot.subplots(1, n_panels, figsize=size, layout="constrained")
        draw(*axes)
        figure.savefig(Path(__file__).parent / "images" / f"{name}.png", dpi=90)
