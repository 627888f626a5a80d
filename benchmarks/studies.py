"""Leaving one study out, beside ComBat; and adaptation and validation in simulation."""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from common import balanced_scores, peer_probabilities, show
from joblib import Parallel, delayed

from hdlss import CohortPredictor, HDLSSClassifier, validate
from hdlss._core.adaptation import LEAST_TO_ADAPT
from hdlss._utils.arrays import Floats, Indices
from hdlss.datasets import make_studies
from hdlss.preprocessing import SampleNormalizer

N_SIMULATIONS = 200


def skewed_parts(y: Indices) -> list[Indices]:
    """All of one class, with a sixth as many of the other; once each way."""
    rng, parts = np.random.default_rng(0), []
    for code in (0, 1):
        own, other = np.flatnonzero(y == code), np.flatnonzero(y != code)
        parts.append(np.append(own, rng.permutation(other)[: max(2, len(own) // 6)]))
    return parts


def after_combat(X: Floats, cohorts: Indices, test: Indices) -> Floats:
    """ComBat, from inmoose, on normalised values. It takes no gaps or constants."""
    from inmoose.pycombat import pycombat_norm

    logs = pd.DataFrame(SampleNormalizer().fit(X[~test]).transform(X))
    logs = logs.fillna(logs.groupby(cohorts).transform("median"))
    logs = logs.loc[:, (logs.groupby(cohorts).std() > 1e-9).all()]
    return np.asarray(pycombat_norm(logs.T.to_numpy(), cohorts.tolist())).T


def leave_out(
    path: Path, study: int, combat: bool, rscript: Path | None
) -> pd.DataFrame:
    warnings.simplefilter("ignore")
    with np.load(path) as stored:
        X = pd.DataFrame(stored["X"].astype(float)).add_prefix("f")
        y, cohorts = (
            np.unique(stored[n], return_inverse=True)[1] for n in ("y", "cohort")
        )
    test = cohorts == study
    model = HDLSSClassifier(priors="uniform").fit(
        X[~test], y[~test], cohorts=cohorts[~test]
    )
    alone, adapted = (
        CohortPredictor(model, min_coverage=0, adapt=a) for a in (False, True)
    )
    new, truth, parts = X[test], y[test], skewed_parts(y[test])
    scores = {
        "alone": balanced_scores(truth, alone.predict_proba(new)),
        "adapted": balanced_scores(truth, adapted.predict_proba(new)),
        "skewed": sum(
            balanced_scores(truth[p], adapted.predict_proba(new.iloc[p])) for p in parts
        )
        / len(parts),
    }

    def with_combat(part: Indices) -> dict[str, pd.Series]:
        rows = np.append(np.flatnonzero(~test), np.flatnonzero(test)[part])
        Z, held = (
            after_combat(X.to_numpy()[rows], cohorts[rows], test[rows]),
            test[rows],
        )
        ours = HDLSSClassifier(normalize=None, priors="uniform").fit(Z[~held], y[~test])
        found = {"hdlss": ours.predict_proba(Z[held])}
        if rscript:
            found |= peer_probabilities(rscript, Z[~held], y[~test], Z[held])
        return {name: balanced_scores(truth[part], p) for name, p in found.items()}

    if combat:
        whole, *halves = map(with_combat, [np.arange(len(truth)), *parts])
        for name, found in whole.items():
            scores[f"ComBat, {name}"] = found
            scores[f"the same, skewed: {name}"] = sum(half[name] for half in halves) / 2
    return pd.DataFrame(scores)


def from_one_study(path: Path, source: str, targets: list[str]) -> pd.DataFrame:
    """Train on one study, and predict each other: whole, skewed, and a class alone."""
    warnings.simplefilter("ignore")
    with np.load(path) as stored:
        X = pd.DataFrame(stored["X"].astype(float)).add_prefix("f")
        y, cohorts = np.unique(stored["y"], return_inverse=True)[1], stored["cohort"]
    X = X.loc[:, X[cohorts == source].notna().any()]
    model = HDLSSClassifier(priors="uniform").fit(
        X[cohorts == source], y[cohorts == source]
    )
    scores = []
    for target in targets:
        new, truth = X[cohorts == target], y[cohorts == target]

        def score(
            rows: Indices,
            new: pd.DataFrame = new,
            truth: Indices = truth,
            **options: object,
        ) -> pd.Series:
            predictor = CohortPredictor(model, min_coverage=0, **options)
            return balanced_scores(truth[rows], predictor.predict_proba(new.iloc[rows]))

        everyone = np.arange(len(truth))
        classes = [np.flatnonzero(truth == code) for code in (0, 1)]
        own = {"alone": score(everyone), "adapted": score(everyone, adapt=True)}
        parts = [rows for rows in skewed_parts(truth) if len(rows) >= LEAST_TO_ADAPT]
        if parts:
            own["skewed"] = sum(score(rows, adapt=True) for rows in parts) / len(parts)
        if min(map(len, classes)) >= LEAST_TO_ADAPT:
            own["one class"] = sum(score(rows, adapt=True) for rows in classes) / 2
            own["one class, with shares"] = (
                sum(score(classes[c], adapt=True, shares={c: 1.0}) for c in (0, 1)) / 2
            )
        scores.append(pd.DataFrame(own))
    return pd.concat(scores).groupby(level=0).mean()


def pairs_of(path: Path) -> list[tuple[Path, str, list[str]]]:
    """The first four studies, by name, that have three samples of each class."""
    with np.load(path) as stored:
        counts = pd.crosstab(stored["cohort"], stored["y"])
    names = counts.index[counts.min(axis=1) >= 3][:4].tolist()
    return [(path, name, [other for other in names if other != name]) for name in names]


def simulate(seed: int, effect: float) -> dict[str, float]:
    warnings.simplefilter("ignore")
    found = {}
    for shift in (0.0, 0.3, 1.0):
        X, y, study = make_studies(
            [(40, 40), (1000, 1000)], 500, effect=effect, shift=shift, random_state=seed
        )
        X = pd.DataFrame(X).add_prefix("f")
        model = HDLSSClassifier().fit(X[study == 0], y[study == 0])
        adapting, X, y = (
            CohortPredictor(model, adapt=True),
            X[study == 1],
            y[study == 1],
        )
        mixed = slice(985, 1015)
        gain = np.mean(adapting.predict(X[mixed]) == y[mixed]) - model.score(
            X[mixed], y[mixed]
        )
        found[f"gain on 30, shift {shift:g}"] = gain
        cases = adapting.predict(X[:30]).mean()
        found[f"of 30 controls called cases, shift {shift:g}"] = cases
        found[f"they are split 30 to 70%, shift {shift:g}"] = 0.3 <= cases <= 0.7
        if not shift:
            found["called cases without adapting"] = 1 - model.score(X[:1000], y[:1000])
            truth = validate(model, X, y).summary["estimate"]
            rows = np.random.default_rng(seed).choice(len(y), 40, replace=False)
            ends = validate(model, X.iloc[rows], y[rows]).summary.dropna()
            covered = truth[ends.index].between(ends["low"], ends["high"])
            found |= covered.add_prefix("covered: ").to_dict()
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "data",
        type=Path,
        nargs="?",
        help="NAME.npz with X, y and cohort; else simulate",
    )
    parser.add_argument("--pairs", action="store_true", help="train on one study")
    parser.add_argument("--combat", action="store_true", help="needs inmoose")
    parser.add_argument(
        "--rscript", type=Path, help="an Rscript with glmnet and ranger"
    )
    parser.add_argument("--jobs", type=int, default=1, help="fits to run at once")
    options = parser.parse_args()
    run = Parallel(options.jobs)
    if options.data is None:
        means = {
            f"effect {effect:g}": pd.DataFrame(
                run(delayed(simulate)(seed, effect) for seed in range(N_SIMULATIONS)),
                dtype=float,
            ).mean()
            for effect in (0.7, 1.0)
        }
        show(f"Means of {N_SIMULATIONS} simulations", pd.DataFrame(means), ".3f")
        return
    paths = sorted(options.data.glob("*.npz"))
    if options.pairs:
        cases = [case for path in paths for case in pairs_of(path)]
        found = run(delayed(from_one_study)(*case) for case in cases)
    else:
        sizes = {path: len(set(np.load(path)["cohort"])) for path in paths}
        cases = [(path, study) for path in paths for study in range(sizes[path])]
        peers = options.combat, options.rscript
        found = run(delayed(leave_out)(*case, *peers) for case in cases)
    scores = pd.concat(found, keys=[case[0].stem for case in cases])
    for measure in found[0].index:
        table = scores.xs(measure, level=1).groupby(level=0).mean()
        table.loc["mean"] = table.mean()
        show(measure, table, ".3f")


if __name__ == "__main__":
    main()
