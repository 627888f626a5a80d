"""What the checks of a study find in each real data set, and in sound simulations."""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from common import show
from sklearn.base import BaseEstimator, is_classifier
from sklearn.metrics import check_scoring
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from hdlss import HDLSSClassifier, HDLSSRegressor, HDLSSSurvival
from hdlss._outcome_checks.events import survival_array
from hdlss._utils.findings import ACTIONS


def problem(data: dict) -> tuple[BaseEstimator, np.ndarray]:
    """The default model for a set, and its outcome."""
    if "time" in data:
        event = data["event"] if "event" in data else data["cause"] == 1
        model, y = HDLSSSurvival(), survival_array(event.astype(bool), data["time"])
    else:
        y = data["y"]
        model = HDLSSRegressor() if y.dtype.kind == "f" else HDLSSClassifier()
    blocks = data.get("block", np.zeros(1))
    if len(set(blocks)) > 1:
        assays = {name: np.flatnonzero(blocks == name) for name in np.unique(blocks)}
        model.set_params(assays=assays)
    return model, y


def cost(data: dict) -> float:
    """The score with every check overruled, less that at the defaults.

    The score is the balanced accuracy, R squared or concordance, over two repeats of
    five folds.
    """
    model, y = problem(data)
    X = data["X"]
    groups = data.get("groups")
    scorer = check_scoring(model, "balanced_accuracy" if is_classifier(model) else None)
    strata = y if is_classifier(model) else np.zeros(len(y))
    splitter = StratifiedKFold if groups is None else StratifiedGroupKFold
    differences = []
    for seed in (0, 1):
        folds = splitter(5, shuffle=True, random_state=seed)
        for train, test in folds.split(X, strata, groups):
            subjects = None if groups is None else groups[train]
            scores = []
            # An empty sample would otherwise stop the scoring.
            for overrule in ["no-call"], list(ACTIONS):
                model.set_params(overrule=overrule)
                model.fit(X[train], y[train], groups=subjects)
                scores.append(scorer(model, X[test], y[test]))
            differences.append(scores[1] - scores[0])
    return float(np.mean(differences))


def sound_study(outcome: str, seed: int) -> tuple[dict, pd.DataFrame]:
    """A study of 40 to 100 independent samples, and its randomised sheet.

    One factor drives the outcome and 30 of 500 features.
    """
    rng = np.random.default_rng(seed)
    n = (40, 60, 100)[seed % 3]
    factor = rng.normal(size=n)
    X = rng.normal(size=(n, 500))
    X[:, :30] += 0.5 * factor[:, None]
    value = factor + 0.5 * rng.normal(size=n)
    time = rng.exponential(30, n) * np.exp(-factor)
    censoring = rng.uniform(1, 120, n)
    outcomes = {
        "classes": {"y": 1 * (value > 0)},
        "grades": {"y": np.digitize(value, [-0.5, 0.5])},
        "regression": {"y": value},
        "survival": {"time": np.minimum(time, censoring), "event": time <= censoring},
    }
    sheet = {
        "batch": rng.permutation(n) % 3,
        "plate": rng.permutation(n) % 8,
        "run_order": rng.permutation(n) + 1,
        "operator": rng.choice(["A", "B"], n),
    }
    return {"X": X} | outcomes[outcome], pd.DataFrame(sheet)


def false_alarms(outcome: str, n_studies: int = 200) -> dict[str, float]:
    """The shares of sound studies that are refused, and whose model a check changes."""
    n_refused = n_changed = 0
    for seed in range(n_studies):
        data, sheet = sound_study(outcome, seed)
        model, y = problem(data)
        if outcome == "grades":
            model.set_params(order=[0, 1, 2])
        try:
            model.fit(data["X"], y, sample_info=sheet)
        except ValueError:
            n_refused += 1
            continue
        actions = set(model.findings_["action"])
        n_changed += bool(actions - {"reported", "suggested"})
    return {"refused": n_refused / n_studies, "changed": n_changed / n_studies}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="searched for .npz files")
    parser.add_argument(
        "--cost", action="store_true", help="of the checks, in accuracy"
    )
    options = parser.parse_args()
    paths = sorted(options.data.rglob("*.npz"))
    warnings.simplefilter("ignore")
    n_warned = 0
    for path in paths:
        data = dict(np.load(path))
        model, y = problem(data)
        model.fit(data["X"], y, groups=data.get("groups"), cohorts=data.get("cohort"))
        found = model.findings_
        n_warned += any(finding.level == "warning" for finding in found)
        for finding in found:
            print(f"{path.stem}, {finding.code} ({finding.level}): {finding}")
    print(f"{n_warned} of {len(paths)} sets get a warning.")
    outcomes = "classes", "grades", "regression", "survival"
    alarms = pd.DataFrame([false_alarms(outcome) for outcome in outcomes], outcomes)
    show("Sound simulated studies", alarms, ".3f")
    if options.cost:
        # Whole studies are left out in studies.py, and not random folds.
        costs = pd.Series(
            {
                (path.parent.name, path.stem): cost(dict(np.load(path)))
                for path in paths
                if path.parent.name != "studies"
            }
        )
        show("Sets whose score changes", costs[costs != 0].to_frame("cost"), ".4f")
        show("Mean by folder", costs.groupby(level=0).mean().to_frame("cost"), ".4f")


if __name__ == "__main__":
    main()
