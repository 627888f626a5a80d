"""How often evaluate's claims of added value and of trusted features are wrong."""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from common import show
from joblib import Parallel, delayed
from scipy.special import expit
from scipy.stats import ttest_ind

import hdlss
from hdlss._utils.arrays import Floats
from hdlss.evaluation.wording._verdict import has_added_value
from hdlss.preprocessing import RobustSquash, SampleNormalizer
from hdlss.stats import higher_criticism, signal_test

REAL = ("golub", "singh", "raw/counts_sarcoma_mirna", "raw/microbiome_cirrhosis")
N_GENES, N_PLANTED = 2000, 15


def added_value(seed: int, n_samples: int, shift: float) -> dict[str, bool]:
    """Fifty of 500 features mirror age; twenty others shift with the class."""
    warnings.simplefilter("ignore", hdlss.DataWarning)
    rng = np.random.default_rng(seed)
    age, X = rng.normal(size=n_samples), rng.normal(size=(n_samples, 500))
    y = rng.random(n_samples) < expit(1.5 * age)
    X[:, :50] += age[:, None]
    X[:, 50:70] += shift * y[:, None]
    result = hdlss.evaluate(
        np.column_stack([age, X]), y, covariates=[0], signature_size=None, verbose=False
    )
    gains = result.added_value["low"] > 0
    return {"claimed": has_added_value(result), **gains.drop("log_loss").to_dict()}


def discoveries(genes: Floats, seed: int, shift: float) -> dict[str, float]:
    """Real, correlated features, with random labels and a planted shift."""
    warnings.simplefilter("ignore", hdlss.DataWarning)
    rng = np.random.default_rng(seed)
    X, y = genes.copy(), rng.permutation(len(genes)) % 2
    planted = rng.permutation(X.shape[1])[: N_PLANTED if shift else 0]
    X[:, planted] += shift * y[:, None]
    result = hdlss.evaluate(X, y, n_repeats=1, verbose=False)
    trusted = result.signature["feature"][result.signature["fdr"] <= 0.1]
    return {
        "false share": (~trusted.isin(planted)).sum() / max(len(trusted), 1),
        "trusted": len(trusted),
        "stability": result.stability,
        "best size's accuracy": result.size_curve["balanced_accuracy"].max(),
        "panel's": result.panel.balanced_accuracy,
    }


def rejections(genes: Floats, seed: int) -> dict[str, bool]:
    """At 0.05, with random labels."""
    warnings.filterwarnings("ignore", "Precision loss")  # in counts that are all zero
    y = np.random.default_rng(seed).permutation(len(genes)) % 2
    pvalues = ttest_ind(genes[y == 0], genes[y == 1]).pvalue
    tests = {
        "assuming independence": higher_criticism(
            pvalues, purpose="detection", n_resamples=99
        ),
        "signal_test": signal_test(
            genes, y, n_permutations=99, random_state=seed + 10**6
        ),
    }
    return {name: test.pvalue <= 0.05 for name, test in tests.items()}


def level(data: Path) -> None:
    found = {}
    for name in REAL:
        genes = real_features(data, name)
        found[name] = pd.DataFrame([rejections(genes, s) for s in range(400)]).mean()
    show("Rejections of a true null at 0.05", pd.DataFrame(found).T, ".3f")


def real_features(data: Path, name: str) -> Floats:
    X = np.load(data / f"{name}.npz")["X"]
    X = RobustSquash().fit_transform(SampleNormalizer().fit_transform(X))
    return X[:, X.any(axis=0)][:, :N_GENES]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of real sets")
    parser.add_argument("--seeds", type=int, default=60)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    run, seeds = Parallel(options.jobs), range(options.seeds)
    rates = {
        (n, shift): pd.DataFrame(
            run(delayed(added_value)(s, n, shift) for s in seeds)
        ).mean()
        for n, shift in [(60, 0), (120, 0), (60, 1), (120, 0.7)]
    }
    show("Added value, by samples and shift", pd.DataFrame(rates).T, ".2f")
    found = {}
    for name in REAL:
        X = real_features(options.data, name)
        for shift in (0, 1):
            runs = run(delayed(discoveries)(X, s, shift) for s in seeds)
            found[name, shift] = pd.DataFrame(runs).mean()
    show("The signature at a nominal FDR of 0.1", pd.DataFrame(found).T, ".3f")
    level(options.data)


if __name__ == "__main__":
    main()
