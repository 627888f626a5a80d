"""Modules: the gene sets that they recover, how two halves agree, and the time."""

import argparse
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from common import best_seconds, in_own_process, run_r, show
from scipy import sparse, stats
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from hdlss import Modules
from hdlss._utils.arrays import Floats, Indices
from hdlss.corex import CorEx, LinearCorEx

TABLES = [
    ("omics_colon_side", "mrna"),
    ("omics_colon_side", "proteins"),
    ("omics_endometrial_subtype", "proteins"),
]
N_GENES = 4000


def table(data: Path, name: str, assay: str) -> tuple[Floats, sparse.csr_array]:
    """The most variable complete genes, and the gene sets of 10 to 200 of them."""
    stored = np.load(data / "assays" / f"{name}.npz")
    X, names = stored["X"].astype(float), stored["features"]
    usable = np.flatnonzero((stored["block"] == assay) & ~np.isnan(X).any(axis=0))
    kept = usable[np.argsort(-X[:, usable].var(axis=0))[:N_GENES]]
    places = {name.split(":")[1]: at for at, name in enumerate(names[kept])}
    text = (data / "modules" / "go_biological_process_2021.gmt").read_text()
    sets = [
        [places[gene] for gene in set(line.split("\t")[2:]) if gene in places]
        for line in text.splitlines()
    ]
    sets = [own for own in sets if 10 <= len(own) <= 200]
    members = np.zeros((len(sets), len(kept)))
    for row, own in zip(members, sets, strict=True):
        row[own] = 1
    return X[:, kept], sparse.csr_array(members)


def enriched(labels: Indices, sets: sparse.csr_array) -> int:
    """Count the sets that a module of ten or more has, by Bonferroni's rule at 0.05."""
    modules = labels[:, None] == np.arange(labels.max() + 1)
    modules = modules[:, modules.sum(axis=0) >= 10].astype(float)
    sizes = sets.sum(axis=1)[:, None], modules.sum(axis=0)
    shared = sets @ modules
    pvalues = np.ones_like(shared)
    many = shared > sizes[0] * sizes[1] / len(labels) + 1
    given = (np.broadcast_to(own, shared.shape)[many] for own in sizes)
    pvalues[many] = stats.hypergeom.sf(shared[many] - 1, len(labels), *given)
    return int((pvalues < 0.05 / pvalues.size).any(axis=1).sum())


def agreement(find: Callable[[Floats], Indices], X: Floats) -> float:
    halves = np.array_split(np.random.default_rng(0).permutation(len(X)), 2)
    return adjusted_mutual_info_score(*(find(X[rows]) for rows in halves))


def on_tumours(options: argparse.Namespace) -> pd.DataFrame:
    methods: dict[str, Callable[[Floats], Indices]] = {
        "Modules": lambda X: Modules().fit(X).labels_,
        "k-means": lambda X: KMeans(30, random_state=0).fit_predict(scale(X).T),
        "CorEx": lambda X: CorEx().fit(X).clusters_,
        "LinearCorEx": lambda X: LinearCorEx(15).fit(X).clusters_,
    }
    if options.rscript:
        methods["WGCNA"] = lambda X: run_r(options.rscript, "wgcna.R", X, *X.shape)[
            1:
        ].astype(int)
    rows = []
    for X, sets in (table(options.data, *source) for source in TABLES):
        shuffled = np.random.default_rng(0).permuted(X, axis=0)
        for name, find in methods.items():
            start = time.perf_counter()
            if name == "WGCNA":  # Its own clock leaves out the start of R.
                seconds, *found = run_r(options.rscript, "wgcna.R", X, *X.shape)
                labels = np.array(found, dtype=int)
            else:
                labels, seconds = find(X), time.perf_counter() - start
            placed = np.nan if name == "WGCNA" else np.mean(find(shuffled) >= 0)
            scores = enriched(labels, sets), agreement(find, X), np.mean(labels >= 0)
            rows.append((name, *scores, placed, seconds))
    columns = ["Method", "Enriched", "Agreement", "Placed", "If shuffled", "Seconds"]
    return pd.DataFrame(rows, columns=columns).groupby("Method", sort=False).mean()


def planted(
    n: int, p: int, sizes: list[int], least: float, most: float
) -> tuple[Floats, Indices]:
    """Modules whose members correlate with their factor by least to most, in noise."""
    rng, labels = np.random.default_rng(0), np.full(p, -1)
    labels[: sum(sizes)] = np.repeat(np.arange(len(sizes)), sizes)
    loadings = rng.uniform(least, most, p) * (labels >= 0)
    X = rng.standard_normal((n, p)) * np.sqrt(1 - loadings**2)
    X[:, : sum(sizes)] += (
        (rng.standard_normal((n, len(sizes)))[:, labels[: sum(sizes)]])
        * loadings[: sum(sizes)]
    )
    return X, labels


def recovery() -> pd.DataFrame:
    cases = [
        (100, 2000, [100] * 10, 0.6, 0.9),
        (60, 4000, [800, 300, 100, 50, 30, 20], 0.6, 0.9),
        (80, 3000, [40] * 50, 0.7, 0.8),
        (100, 20_000, [50] * 10, 0.6, 0.9),
        (100, 2000, [100] * 10, 0.45, 0.5),
    ]
    indices = {}
    for n, p, sizes, least, most in cases:
        X, truth = planted(n, p, sizes, least, most)
        name = f"{n} x {p}, {len(sizes)} modules, loadings from {least}"
        indices[name] = adjusted_rand_score(truth, Modules().fit(X).labels_)
    return pd.DataFrame({"Adjusted Rand index": indices})


def thinning(data: Path) -> pd.DataFrame:
    counts = np.load(data / "modules" / "counts_tb_london.npz")["X"].astype(int)
    rng = np.random.default_rng(0)
    kept = np.geomspace(0.03, 1, len(counts))[rng.permutation(len(counts))]
    thinned, rows = rng.binomial(counts, kept[:, None]), {}
    for model in Modules(), CorEx():
        follows = [
            abs(stats.spearmanr(own, kept)[0]) for own in model.fit_transform(thinned).T
        ]
        rows[type(model).__name__] = len(follows), max(follows)
    return pd.DataFrame(rows, ["Found", "Largest rank correlation"]).T


def seconds_at(n_features: int) -> float:
    X, _ = planted(100, n_features, [n_features // 40] * 10, 0.6, 0.9)
    return best_seconds(lambda: Modules().fit(X))


def main() -> None:
    parts = ["tumours", "planted", "thinning", "growth"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with assays/ and modules/")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--rscript", type=Path, help="an R with WGCNA")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        if "tumours" in options.only:
            show("Three tables of tumours", on_tumours(options))
        if "planted" in options.only:
            show("Planted modules", recovery())
        if "thinning" in options.only:
            show("Thinned counts", thinning(options.data))
    if "growth" in options.only:
        rows = {p: in_own_process(seconds_at, p) for p in (600, 6000, 60_000)}
        show("100 samples", pd.DataFrame(rows, ["Seconds", "Peak MB"]).T)


if __name__ == "__main__":
    main()
