"""Which features share a factor with the label: Verghese's figures 4.1 to 4.4."""

import itertools
from argparse import Namespace
from functools import partial

import pandas as pd
from common import show
from matplotlib.figure import Figure

from hdlss import plot
from hdlss.corex import CorExC, CorExSelector
from theses.protocol import (
    PROCESSES,
    over_splits,
    simulated_split,
    with_spread,
)

PROCEDURES = {
    "published": lambda kind: kind.published(10),
    "default": lambda kind: kind(10),
}
CASES = list(itertools.product(PROCESSES, (80, 30_000)))


def count_features(process: str, n_samples: int, seed: int) -> dict:
    """The first ten features are the relevant ones."""
    split, counts = simulated_split(process, n_samples, seed), {}
    for procedure, make in PROCEDURES.items():
        kept = make(CorExSelector).fit(split.X, split.y).get_support()
        counts[procedure, "relevant"] = kept[:10].sum()
        counts[procedure, "irrelevant"] = kept[10:].sum()
    return counts


def run(options: Namespace) -> None:
    figure, rows = Figure((11, 10), layout="constrained"), {}
    for (process, n), axes in zip(CASES, figure.subplots(4, 2), strict=True):
        split = simulated_split(process, n, 0)
        for (procedure, make), ax in zip(PROCEDURES.items(), axes, strict=True):
            plot.alpha_heatmap(make(CorExC).fit(split.X, split.y), ax=ax)
            ax.set_title(f"{process}, {n:,} samples, {procedure}")
        found = over_splits(partial(count_features, process, n), options, large=n > 80)
        rows[process, n] = with_spread(found)
    figure.savefig(options.output / "alpha.png", dpi=80)
    show("Features on the label's factor", pd.DataFrame(rows).T)
