"""Each extractor under each classifier: Verghese's tables 4.1 to 4.33.

``reported.csv`` holds her accuracies, with the table that each comes from. A size of 0
stands for a method that does not depend on it.
"""

import math
from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import show
from sklearn.base import BaseEstimator
from sklearn.metrics import matthews_corrcoef
from sklearn.pipeline import make_pipeline

from hdlss.corex import CorEx, CorExC, CorExSelector
from hdlss.decomposition import KECA, MMI, InfomaxICA
from hdlss.feature_selection import CIFE, MRMR
from theses.protocol import (
    BALANCED,
    PROCESSES,
    Split,
    accuracy,
    classifiers,
    draw_split,
    over_splits,
    with_spread,
)

Extracted = Iterator[tuple[str, int, np.ndarray]]
# Her rankings need alphas of exactly zero, which equation 3.2 never gives.
BY_HITS = {"structure": "overlapping"}
KEYS = ["data", "method", "size", "classifier"]


def rankings(model: CorExC, Z: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """The rankings differ only after the fit, so one fit serves them all."""
    Z = Z[:, np.argsort(model.selected_factors_)]
    yield "CorEx-SF", Z
    yield (
        "bidirectional",
        Z[:, model.set_params(ranking="bidirectional")._ranked_factors()],
    )
    for ranking in ("alpha", "alpha_nonzero", "mi"):
        ranked = model.set_params(ranking=ranking)._ranked_factors()
        for keep in (10, 80):
            yield (
                f"{ranking} {keep}%",
                Z[:, ranked[: math.ceil(len(ranked) * keep / 100)]],
            )


def as_published(split: Split, sizes: list[int]) -> Extracted:
    rows = np.vstack([split.X, split.X_test])

    def through(model: BaseEstimator) -> np.ndarray:
        return model.fit(split.X, split.y).transform(rows)

    yield "raw", 0, rows
    for size in sizes:
        yield "CorEx-UF", size, through(CorEx.published(size, **BY_HITS))
        model = CorExC.published(size, **BY_HITS)
        for method, Z in rankings(model, through(model)):
            yield method, size, Z
        yield "CorEx-SFS", size, through(CorExSelector.published(size, **BY_HITS))
        yield "MRMR", size, through(MRMR(size))
        yield "CIFE", size, through(CIFE(size))
    # She takes as many components as the samples allow, if that is under the size.
    for size in sizes if len(split.X) > max(sizes) else [0]:
        for method, kind in [("KECA", KECA), ("MMI", MMI), ("ICA", InfomaxICA)]:
            yield (
                method,
                size,
                through(kind(size or len(split.X) - 1, standardize=False)),
            )


def at_defaults(split: Split, _: list[int]) -> Extracted:
    rows = np.vstack([split.X, split.X_test])
    yield "raw", 0, rows
    model = CorExC().fit(split.X, split.y)
    for method, Z in rankings(model, model.transform(rows)):
        yield method, 0, Z
    models = {
        "CorEx-UF": CorEx(),
        "CorEx-SFS": CorExSelector(),
        "MRMR": MRMR(),
        "CIFE": CIFE(),
        "KECA": KECA(),
        "MMI": MMI(),
        "ICA": InfomaxICA(),
    }
    for method, model in models.items():
        yield method, 0, model.fit(split.X, split.y).transform(rows)


def score(options: Namespace, name: str, published: bool, seed: int) -> dict:
    split, scores = draw_split(options.data, name, seed), {}
    extract = as_published if published else at_defaults
    for method, size, Z in extract(split, [10] if name in PROCESSES else [150, 515]):
        for classifier, model in classifiers(published=published).items():
            called = model.fit(Z[: len(split.X)], split.y).predict(Z[len(split.X) :])
            key = name, method, size, classifier
            scores[*key, "accuracy"] = 100 * np.mean(called == split.y_test)
            scores[*key, "mcc"] = matthews_corrcoef(split.y_test, called)
    return scores


def summarise(options: Namespace, name: str, procedure: str) -> pd.DataFrame:
    experiment = partial(score, options, name, procedure == "published")
    found = over_splits(experiment, options, large=name == "gisette")
    found = found.rename_axis([*KEYS, "measure"]).unstack("measure")
    return pd.DataFrame(
        {
            procedure: found["mean", "accuracy"].round(1),
            f"{procedure}_sd": found["std", "accuracy"].round(1),
            f"{procedure}_mcc": found["mean", "mcc"].round(2),
        }
    ).reset_index()


def run(options: Namespace) -> None:
    reported = pd.read_csv(
        Path(__file__).with_name("reported.csv"), dtype={"table": str}
    )
    reported = reported.melt(
        [*KEYS[:3], "table"], var_name="classifier", value_name="thesis"
    )
    tables = []
    for name in (*BALANCED, *PROCESSES, "gisette"):
        defaults = summarise(options, name, "default").drop(columns="size")
        table = (
            summarise(options, name, "published")
            .merge(reported, "left")
            .merge(defaults)
        )
        tables.append(table)
        linear = table.query("classifier == 'linear'").drop(
            columns=["data", "classifier"]
        )
        show(f"{name}, linear SVM: accuracy in per cent", linear, ".2f")
        pd.concat(tables).to_csv(options.output / "extractors.csv", index=False)
    real = pd.concat(tables[: len(BALANCED)]).dropna(subset="thesis")
    # One test row is worth up to six points, even where the splits all agree.
    near = abs(real["thesis"] - real["published"]) <= (2 * real["published_sd"]).clip(6)
    show(
        f"Share of her {len(real)} figures within two deviations: {near.mean():.2f}",
        near.groupby(real["method"]).mean().to_frame("share"),
        ".2f",
    )


def by_equation(options: Namespace, name: str, seed: int) -> dict[str, float]:
    split, svm = (
        draw_split(options.data, name, seed),
        classifiers(published=True)["linear"],
    )
    kinds = {"CorEx-UF": CorEx, "CorEx-SF": CorExC, "CorEx-SFS": CorExSelector}
    return {
        method: accuracy(
            make_pipeline(kind.published(150, structure="conditional"), svm), split
        )
        for method, kind in kinds.items()
    }


def run_by_equation(options: Namespace) -> None:
    rows = {
        name: with_spread(over_splits(partial(by_equation, options, name), options))
        for name in BALANCED
    }
    show("Under equation 3.2 and a linear SVM, in per cent", pd.DataFrame(rows))
