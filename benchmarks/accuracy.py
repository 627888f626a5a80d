"""Cross-validated accuracy at default parameters, on real data and on pure noise."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from common import BENCHMARK_SET, load, show

from hdlss import evaluate
from hdlss.evaluation.running._methods import standard_methods

MEASURES = {
    "balanced_accuracy": "Balanced accuracy",
    "log_loss": "Log loss",
    "fit_seconds": "Seconds a fit, one thread",
}
NOISE_SETS = 5


def main() -> None:
    available = standard_methods()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of NAME.npz with X and y")
    parser.add_argument("--sets", nargs="+", default=BENCHMARK_SET, metavar="NAME")
    parser.add_argument("--methods", nargs="+", choices=available, default=available)
    parser.add_argument("--jobs", type=int, default=1, help="folds to run at once")
    options = parser.parse_args()
    methods = {
        name: available[name].set_params(priors="uniform") for name in options.methods
    }

    def score(X: np.ndarray, y: np.ndarray, n_repeats: int = 3) -> pd.DataFrame:
        result = evaluate(
            X,
            y,
            methods,
            n_repeats=n_repeats,
            verbose=False,
            signature_size=None,
            n_jobs=options.jobs,
        )
        means = result.folds.drop(columns=["repeat", "fold"]).groupby("method").mean()
        return means.assign(fit_seconds=result.fit_seconds)

    scores = pd.concat(
        {name: score(*load(options.data, name)) for name in options.sets}
    )
    for measure, title in MEASURES.items():
        table = scores[measure].unstack().loc[list(options.sets), list(methods)]
        table.loc["mean"] = table.mean()
        show(title, table, ".3f")

    rng = np.random.default_rng(0)
    noise = [
        score(rng.standard_normal((60, 2000)), np.arange(60) % 2, n_repeats=1)
        for _ in range(NOISE_SETS)
    ]
    show(
        f"Pure noise, 60 x 2,000, mean of {NOISE_SETS} sets",
        sum(noise) / NOISE_SETS,
        ".3f",
    )


if __name__ == "__main__":
    main()
