"""Survival, numbers and grades on real data; and a fit's time beside cv.glmnet's."""

import argparse
import itertools
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from common import as_an_analyst_would, balanced_scores, best_seconds, run_r, show
from sklearn.linear_model import LassoCV
from sklearn.metrics import cohen_kappa_score
from sklearn.model_selection import GroupKFold, KFold, StratifiedKFold
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from hdlss import HDLSSClassifier, HDLSSRegressor, HDLSSSurvival, evaluate
from hdlss._outcome_checks.events import survival_array
from hdlss.evaluation import baseline

NOISE_RUNS = 40
PEERS = "glmnet, ridge", "glmnet, elastic net", "ranger", "R's pls"


def splits(kind: type, X: np.ndarray, y: object, groups: object) -> Iterator:
    for seed in (0, 1):
        yield from kind(5, shuffle=True, random_state=seed).split(X, y, groups)


def concordance(y: np.ndarray, risks: np.ndarray) -> float:
    """Harrell's C. One who is censored at the time of an event has outlived it."""
    ranks = np.unique(y["time"], return_inverse=True)[1] + 0.5 * ~y["event"]
    is_pair = y["event"][:, None] & (ranks[:, None] < ranks)
    return (np.sign(risks[:, None] - risks)[is_pair].mean() + 1) / 2


def peer_predictions(
    rscript: Path, X: np.ndarray, train: np.ndarray, test: np.ndarray, y: list
) -> dict[str, np.ndarray]:
    """R's predictions for the test rows. ``y`` lists the training outcome's columns."""
    are_counts = X.min() >= 0 and X.max() > 1000
    ready = as_an_analyst_would(X.astype(float), train, "counts" if are_counts else "")
    rows = StandardScaler().fit(ready[train]).transform(ready[np.append(train, test)])
    values = np.concatenate([rows.ravel(), *y])
    family = "cox" if len(y) == 2 else "gaussian"
    found = run_r(rscript, "outcome_peers.R", values, *rows.shape, len(train), family)
    return dict(zip(PEERS, found.reshape(-1, len(test)), strict=False))


def survival(data: dict, rscript: Path | None) -> Iterator[dict]:
    X, y = data["X"], survival_array(data["event"].astype(bool), data["time"])
    for train, test in splits(StratifiedKFold, X, y["event"], None):
        models = {
            "Concordance": HDLSSSurvival(),
            "Elastic net's": baseline("elastic-net", "survival"),
        }
        risks = {
            name: model.fit(X[train], y[train]).predict(X[test])
            for name, model in models.items()
        }
        if rscript:
            columns = [y["time"][train], y["event"][train]]
            risks |= peer_predictions(rscript, X, train, test, columns)
        yield {name: concordance(y[test], risk) for name, risk in risks.items()}


def numbers(data: dict, rscript: Path | None) -> Iterator[dict]:
    X, y, groups = data["X"], data["y"], data.get("groups")
    for train, test in splits(KFold if groups is None else GroupKFold, X, y, groups):
        own = None if groups is None else groups[train]
        model = HDLSSRegressor().fit(X[train], y[train], groups=own)
        low, high = model.predict_interval(X[test]).T
        models = {"R squared": model}
        for name in "elastic-net", "pls":
            models[name] = baseline(name, "number").fit(X[train], y[train], groups=own)
        predictions = {name: fitted.predict(X[test]) for name, fitted in models.items()}
        if rscript:
            predictions |= peer_predictions(rscript, X, train, test, [y[train]])
        yield {
            name: 1 - np.mean((predicted - y[test]) ** 2) / y.var()
            for name, predicted in predictions.items()
        } | {"Coverage": np.mean((low <= y[test]) & (y[test] <= high))}


def grades(data: dict, _: Path | None) -> Iterator[dict]:
    X, y, order = data["X"], data["y"], data["order"].tolist()
    for train, test in splits(StratifiedKFold, X, y, None):
        scores, codes = {}, np.unique(y, return_inverse=True)[1][test]
        for name, given in ("ordered", order), ("unordered", None):
            model = HDLSSClassifier(order=given, priors="uniform").fit(
                X[train], y[train]
            )
            probabilities = model.predict_proba(X[test])
            called = model.classes_[probabilities.argmax(axis=1)]
            scores[name, "Kappa"] = cohen_kappa_score(
                y[test], called, labels=order, weights="quadratic"
            )
            for measure, value in balanced_scores(codes, probabilities).items():
                scores[name, measure] = value
        yield scores


def noise(seed: int) -> dict:
    """Whether the interval holds chance, and how far the curves differ."""
    rng = np.random.default_rng(seed)
    X, new = rng.standard_normal((2, 80, 1000))
    times = survival_array(rng.random(80) < 0.6, rng.exponential(size=80))
    outcomes = {
        "concordance": (times, {"outcome": "survival"}),
        "r2": (rng.standard_normal(80), {"outcome": "number"}),
        "weighted_kappa": (np.arange(80) % 3, {"order": [0, 1, 2]}),
    }
    scores = {}
    for metric, (y, options) in outcomes.items():
        result = evaluate(X, y, signature_size=None, verbose=False, **options)
        _, low, high, chance = result.summary.xs(metric, level="metric").iloc[0]
        scores[f"{metric} holds chance"] = float(low <= chance <= high)
    model = HDLSSSurvival().fit(X, times)
    return scores | {"SD of the survival": model.predict_survival(new, 1.0).std()}


def sparse(folder: Path) -> pd.DataFrame:
    """R squared for ten true features among real ones, from 300 samples."""
    rows = {}
    for path in sorted([*folder.glob("numbers/*.npz"), *folder.glob("survival/*.npz")]):
        X = np.load(path)["X"].astype(np.float64)
        if len(X) < 400:
            continue
        X = X[:, X.std(axis=0) > 0]
        Z = (X - X.mean(axis=0)) / X.std(axis=0)
        for explained, seed in itertools.product((0.5, 0.8), range(8)):
            rng = np.random.default_rng(seed)
            train, test = np.split(rng.permutation(len(X)), [300])
            signal = Z[:, rng.choice(X.shape[1], 10, False)] @ rng.choice([-1, 1], 10)
            y = signal + rng.normal(0, signal.std(), len(X)) * np.sqrt(
                1 / explained - 1
            )
            methods = {
                "hdlss": (HDLSSRegressor(), X),
                "LassoCV": (LassoCV(eps=0.02), Z),
            }
            rows[path.stem, explained, seed] = {
                name: model.fit(values[train], y[train]).score(values[test], y[test])
                for name, (model, values) in methods.items()
            }
    return pd.DataFrame(rows).T.groupby(level=[0, 1]).mean()


def speed(rscript: Path | None) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    logs = rng.standard_normal((100, 20_000))
    logs += np.repeat(rng.standard_normal((100, 2000)), 10, axis=1)
    risks, X = logs[:, :50].mean(axis=1), np.exp(logs)
    times = survival_array(rng.random(100) < 0.7, rng.exponential(np.exp(-risks)))
    y, rows = risks + rng.normal(0, 0.3, 100), {}
    with threadpool_limits(1):
        gram = best_seconds(lambda: X @ X.T)
        for family, model, outcome, columns in [
            ("cox", HDLSSSurvival(), times, [times["time"], times["event"]]),
            ("gaussian", HDLSSRegressor(), y, [y]),
        ]:
            seconds = best_seconds(lambda m=model, own=outcome: m.fit(X, own))
            row = {"Seconds": seconds, "Gram matrices": seconds / gram}
            if rscript is not None:
                values = np.concatenate([logs.ravel(), *columns])
                ridge, net = run_r(rscript, "outcomes.R", values, *X.shape, family)
                row |= {"cv.glmnet ridge": ridge, "cv.glmnet elastic net": net}
                row["Speed-up"] = min(ridge, net) / seconds
            rows[type(model).__name__] = row
    return pd.DataFrame(rows).T


def main() -> None:
    real = {"survival": survival, "numbers": numbers, "grades": grades}
    parts = [*real, "sparse", "noise", "speed"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="with a folder for each outcome")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--rscript", type=Path, help="an R with glmnet, ranger and pls")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for part in filter(real.get, options.only):
        table = pd.DataFrame(
            {
                path.stem: pd.DataFrame(
                    real[part](dict(np.load(path)), options.rscript)
                ).mean()
                for path in sorted((options.data / part).glob("*.npz"))
            }
        )
        show(part, table.assign(mean=table.mean(axis=1)).T, ".3f")
    if "sparse" in options.only:
        table = sparse(options.data)
        table.loc[("mean", ""), :] = table.mean()
        show("Ten true features", table, ".3f")
    if "noise" in options.only:
        table = pd.DataFrame(map(noise, range(NOISE_RUNS))).agg(["mean", "max"])
        show(f"Pure noise, {NOISE_RUNS} runs", table.T, ".3f")
    if "speed" in options.only:
        show("One fit to 100 x 20,000", speed(options.rscript))


if __name__ == "__main__":
    main()
