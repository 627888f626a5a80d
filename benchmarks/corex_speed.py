"""One CorEx iteration against its two matrix products and against bio_corex."""

import runpy
import time
from argparse import Namespace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import best_seconds, in_own_process, load, show
from scipy.stats import zscore

from hdlss._utils.arrays import Floats
from hdlss._utils.threads import worker_threads
from hdlss.corex import CorEx
from hdlss.corex._inputs import Inputs
from hdlss.corex._iteration import Structure, iterate
from hdlss.datasets import make_latent_classification

FACTORS, GISETTE_FACTORS = 150, 515
STRUCTURES = {"default": Structure(significance=0.01), "every pair": Structure()}


def standardised(folder: Path, name: str) -> Floats:
    if name == "Gisette's shape":
        return zscore(
            make_latent_classification(2400, 5000, n_factors=400, random_state=0)[0]
        )
    X = load(folder, name)[0]
    return zscore(np.log2(X) if name == "alon" else X)


def time_iteration(X: Floats, n_factors: int, structure: Structure) -> dict[str, float]:
    """From the posterior of a short fit, since alpha's sparsity affects the time."""
    model = CorEx(
        n_factors, significance=structure.significance, max_iter=3, squash=False
    )
    posterior = model.fit(X)._factors.solution.posterior
    inputs = Inputs(X.T.copy(), np.zeros(X.shape[1], dtype=np.int32))
    powers = np.vstack([inputs.values, inputs.values**2])
    products = np.empty((len(powers), n_factors))
    row = {"floor": best_seconds(partial(np.matmul, powers, posterior[1].T, products))}
    # In turns, so that a busy spell on the machine does not fall on one of them alone.
    for n_jobs, name in 4 * [(1, "one thread"), (2, "two threads")]:
        with worker_threads(n_jobs) as workers:
            step = partial(iterate, inputs, None, posterior, structure, workers)
            row[name] = min(row.get(name, np.inf), best_seconds(step, 0.5))
    row["over floor"] = row["one thread"] / row["floor"]
    row["thread gain"] = row["one thread"] / row["two threads"]
    return row


def time_bio_corex(path: Path, X: Floats) -> float:
    """One iteration of its ``fit``, without the permutation passes that end it."""
    peer = runpy.run_path(str(path))["Corex"]
    peer.sort_and_output = lambda *_: None
    model = peer(FACTORS, max_iter=1, missing_values=-1e9, seed=0)
    start = time.perf_counter()
    model.fit(X)
    return time.perf_counter() - start


def time_whole_fits(path: Path, X: Floats) -> pd.DataFrame:
    """Each at its defaults, with ten factors, until its own rule stops it."""
    peer = runpy.run_path(str(path))["Corex"](10, missing_values=-1e9, seed=0)
    start = time.perf_counter()
    peer.fit(X)
    rows = {"bio_corex": (time.perf_counter() - start, len(peer.tc_history))}
    ours = CorEx(10)
    rows["hdlss"] = best_seconds(partial(ours.fit, X)), ours.n_iter_
    return pd.DataFrame(rows, ["seconds", "iterations"]).T


def time_fit(folder: Path, name: str, n_components: int | str) -> float:
    X = standardised(folder, name)
    return best_seconds(partial(CorEx(n_components).fit, X))


def run(options: Namespace) -> None:
    sizes = {"alon": FACTORS, "golub": FACTORS, "Gisette's shape": GISETTE_FACTORS}
    rows = {}
    for name, n_factors in sizes.items():
        X, peer = standardised(options.data, name), np.nan
        if options.bio_corex and n_factors == FACTORS:
            peer = time_bio_corex(options.bio_corex, X)
        for rule, structure in STRUCTURES.items():
            row = rows[name, rule] = time_iteration(X, n_factors, structure)
            row.update({"bio_corex": peer, "speed-up": peer / row["one thread"]})
    show("CorEx, seconds an iteration", pd.DataFrame(rows).T, ".4g")

    fits = {
        (name, size): in_own_process(time_fit, options.data, name, size)
        for name, size in [*sizes.items(), ("golub", "auto")]
    }
    show("CorEx, a whole fit", pd.DataFrame(fits, ["seconds", "peak MB"]).T)

    if options.bio_corex:
        table = time_whole_fits(options.bio_corex, standardised(options.data, "alon"))
        show("CorEx, a whole fit of ten factors to alon", table)

    growth = {}
    for p in (5_000, 50_000):
        X = make_latent_classification(100, p, n_factors=p // 100, random_state=0)[0]
        step = time_iteration(zscore(X), FACTORS, STRUCTURES["default"])["one thread"]
        fit = best_seconds(partial(CorEx(FACTORS, max_iter=20, tol=0).fit, X))
        growth[f"100 x {p:,}"] = {"an iteration": step, "a fit of 20": fit}
    table = pd.DataFrame(growth).T
    table.loc["ratio"] = table.iloc[1] / table.iloc[0]
    show("CorEx, seconds against the number of features", table)
