"""HDLSSClassifier: its speed beside glmnet, and what each member adds."""

import argparse
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import BENCHMARK_SET, best_seconds, load, run_r, show
from joblib import Parallel, delayed
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from hdlss import DataWarning, HDLSSClassifier

POWERS = HDLSSClassifier().powers
VARIANTS = {
    "default": HDLSSClassifier(),
    **{
        f"no {power:g}": HDLSSClassifier(powers=[p for p in POWERS if p != power])
        for power in POWERS
    },
    "with 1": HDLSSClassifier(powers=[*POWERS, 1]),
    **{f"only {power:g}": HDLSSClassifier(powers=[power]) for power in POWERS},
    "logistic": make_pipeline(
        StandardScaler(), LogisticRegression(class_weight="balanced", max_iter=1000)
    ),
}
# Class sizes, informative features for each class, and their shift, among 5,000.
SIMULATIONS = [
    ((30, 30), 5, 1.3),
    ((30, 30), 50, 0.65),
    ((30, 30), 500, 0.33),
    ((30, 30), 5000, 0.11),
    ((60, 12), 10, 1.3),
    ((60, 12), 1000, 0.3),
    ((12,) * 8, 5, 2.2),
    ((12,) * 8, 1000, 0.4),
]


def time_fits(data: Path, rscript: Path | None) -> None:
    rows = {}
    for name in BENCHMARK_SET:
        X, y = load(data, name)
        row = rows[name] = {"hdlss": best_seconds(partial(HDLSSClassifier().fit, X, y))}
        if rscript:
            problem = np.append(X, np.unique(y, return_inverse=True)[1])
            (row["cv.glmnet"],) = run_r(rscript, "glmnet.R", problem, *X.shape)
            row["ratio"] = row["hdlss"] / row["cv.glmnet"]
    table = pd.DataFrame(rows).T
    show("Seconds a fit", table)


def score_real(data: Path, name: str) -> dict[str, float]:
    X, y = load(data, name)
    cv = RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=0)
    return {
        variant: cross_val_score(model, X, y, cv=cv, scoring="balanced_accuracy").mean()
        for variant, model in VARIANTS.items()
    }


def score_simulated(counts: tuple[int, ...], size: int, shift: float) -> pd.Series:
    scores = []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        means = np.zeros((len(counts), 5000))
        for mean in means[1:]:
            mean[rng.choice(5000, size, replace=False)] = rng.choice(
                [-shift, shift], size
            )
        y, y_new = np.repeat(range(len(counts)), counts), np.arange(400) % len(counts)
        X, X_new = (rng.normal(means[labels]) for labels in (y, y_new))
        scores.append(
            {
                variant: balanced_accuracy_score(y_new, model.fit(X, y).predict(X_new))
                for variant, model in VARIANTS.items()
            }
        )
    return pd.DataFrame(scores).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of NAME.npz with X and y")
    parser.add_argument("--rscript", type=Path, help="an Rscript that has glmnet")
    parser.add_argument("--jobs", type=int, default=1, help="problems to run at once")
    options = parser.parse_args()
    warnings.simplefilter("ignore", DataWarning)
    time_fits(options.data, options.rscript)
    real = {name: delayed(score_real)(options.data, name) for name in BENCHMARK_SET}
    simulated = {str(case): delayed(score_simulated)(*case) for case in SIMULATIONS}
    for title, tasks in [("real", real), ("simulated", simulated)]:
        table = pd.DataFrame(Parallel(options.jobs)(tasks.values()), index=list(tasks))
        table.loc["mean"] = table.mean()
        show(f"Balanced accuracy on {title} data", table, ".3f")


if __name__ == "__main__":
    main()
