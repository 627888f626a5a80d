"""The feature table beside limma, coxph and a t-test, on real features."""

import argparse
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from common import load, run_r, show
from scipy import stats
from sklearn.dummy import DummyClassifier

import hdlss
from hdlss._utils.arrays import Floats
from hdlss.evaluation import Evaluation

N_PLANTED, N_RUNS, N_FEATURES = 100, 20, 4000
QUICK = {"n_repeats": 1, "n_folds": 2, "signature_size": None, "verbose": False}


def evaluated(X: Floats, y: object, extra: Floats, **options: Any) -> Evaluation:  # noqa: ANN401
    """The columns of ``extra`` are covariates."""
    covariates = pd.DataFrame(extra).add_prefix("covariate")
    table = pd.DataFrame(X).add_prefix("g").join(covariates)
    method = None if "outcome" in options else DummyClassifier()
    return hdlss.evaluate(
        table, y, method, covariates=list(covariates), **QUICK, **options
    )


def against_r(data: Path, rscript: Path) -> None:
    rng = np.random.default_rng(0)
    X, labels = load(data, "gravier")
    y = np.unique(labels, return_inverse=True)[1]
    stored = np.load(data / "survival" / "survival_aml_bullinger.npz")
    times = pd.DataFrame({"event": stored["event"] > 0, "time": stored["time"]})
    problems = {
        "limma": (X.astype(float), y, [y], {}),
        "coxph": (
            stored["X"][:, :1000].astype(float),
            times,
            [times["time"], times["event"]],
            {"outcome": "survival"},
        ),
    }
    rows = {}
    for name, (values, outcome, columns, options) in problems.items():
        for n_covariates in 0, 2:
            extra = rng.normal(size=(len(values), n_covariates))
            extra += stats.zscore(np.asarray(columns[0], float))[:, None] / 2
            result = evaluated(
                values, outcome, extra, overrule=["replicates", "depth"], **options
            )
            given = np.column_stack([*columns, extra, values]).astype(float)
            kind = options.get("outcome", "class")
            theirs = run_r(rscript, "features.R", given, len(given), kind, n_covariates)
            ours = result.feature_table["statistic"].to_numpy()
            rows[name, n_covariates] = (
                np.corrcoef(ours, theirs)[0, 1],
                np.abs(ours - theirs).max(),
            )
    table = pd.DataFrame(rows, ["correlation", "largest difference"]).T
    show("Statistics, by peer and number of covariates", table, ".6f")


def planted(X: Floats, design: str, rng: np.random.Generator) -> list[float]:
    """Our power and share of false discoveries, and those of a t-test."""
    X = X[rng.permutation(len(X))[:60]]
    X = X[:, (X != 0).sum(axis=0) > 1]
    X = X[:, rng.permutation(X.shape[1])[:N_FEATURES]].astype(float)
    y = 1 * (np.arange(len(X)) < len(X) // 3)
    options: dict[str, Any] = {}
    extra = np.empty((len(X), 0))
    if design == "sparse counts":
        X = X[:, np.argsort((X > 0).mean(axis=0) < 0.5, kind="stable")]
        X[y == 0, :N_PLANTED] = rng.binomial(X[y == 0, :N_PLANTED].astype(int), 0.15)
        logs = np.log1p(1e4 * X / X.sum(axis=1, keepdims=True))
    else:
        X[:, :N_PLANTED] += np.outer(y, X[:, :N_PLANTED].std(axis=0))
        logs = X
    if design == "skewed covariate":
        inflammation = y + rng.normal(size=len(y))
        X[:, -1000:] += np.outer(inflammation, X[:, -1000:].std(axis=0))
        extra = np.exp(1.5 * inflammation)[:, None]
    pvalues = stats.ttest_ind(logs[y == 1], logs[y == 0]).pvalue
    if design == "replicates":
        options["groups"] = groups = np.arange(len(X)).repeat(
            rng.integers(1, 4, len(X))
        )
        X = X[groups] + 0.1 * X.std(axis=0) * rng.normal(size=X[groups].shape)
        y, extra = y[groups], extra[groups]
    ours = evaluated(X, y, extra, **options).feature_table["fdr"].to_numpy()
    figures = []
    for rates in ours, stats.false_discovery_control(np.nan_to_num(pvalues, nan=1)):
        is_found = rates <= 0.1
        figures += [
            is_found[:N_PLANTED].mean(),
            is_found[N_PLANTED:].sum() / max(is_found.sum(), 1),
        ]
    return figures


def sets_on_noise(X: Floats, rng: np.random.Generator) -> bool:
    """Whether a set of correlated features is found under shuffled labels."""
    scaled = stats.zscore(X)
    seeds = rng.permutation(X.shape[1])[:100]
    nearest = np.argsort(-scaled[:, seeds].T @ scaled, axis=1)[:, :40]
    sets = {
        f"set {at}": [f"g{column}" for column in row] for at, row in enumerate(nearest)
    }
    y = rng.permutation(len(X)) % 2
    return bool(
        (evaluated(X, y, X[:, :0], gene_sets=sets).enrichment["fdr"] <= 0.1).any()
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument(
        "--rscript", type=Path, help="an Rscript with limma and survival"
    )
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    if options.rscript:
        against_r(options.data, options.rscript)
    rng = np.random.default_rng(0)
    array = load(options.data, "gravier")[0].astype(float)
    counts = load(options.data / "raw", "microbiome_cirrhosis")[0]
    designs = dict.fromkeys(["array", "replicates", "skewed covariate"], array)
    rows = {
        design: np.mean([planted(X, design, rng) for _ in range(N_RUNS)], axis=0)
        for design, X in (designs | {"sparse counts": counts}).items()
    }
    columns = ["power", "false share", "t-test's power", "t-test's false share"]
    show("100 planted markers, at an FDR of 10%", pd.DataFrame(rows, columns).T, ".3f")
    share = np.mean([sets_on_noise(array, rng) for _ in range(2 * N_RUNS)])
    print(f"Runs with a gene set under shuffled labels: {share:.0%}")


if __name__ == "__main__":
    main()
