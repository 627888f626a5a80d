"""How often evaluate's 95% intervals hold the true score of the fitted model.

The truth is the score, on 4,000 new samples, of the model fitted to the whole study.
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from common import show
from joblib import Parallel, delayed
from sklearn import metrics
from sklearn.naive_bayes import GaussianNB

from hdlss import DataWarning, HDLSSClassifier, evaluate

N_FEATURES = 500
# Subjects in each class, informative features, their shift, samples of each subject.
STUDIES = {
    "noise": ((30, 30), 0, 0.0, 1),
    "weak": ((30, 30), 10, 0.6, 1),
    "strong": ((30, 30), 10, 1.1, 1),
    "dense": ((30, 30), 250, 0.25, 1),
    "small": ((12, 12), 10, 1.1, 1),
    "unbalanced": ((48, 12), 10, 1.0, 1),
    "four classes": ((15,) * 4, 10, 1.2, 1),
    "replicates": ((15, 15), 10, 1.0, 3),
}


def run_study(
    counts: tuple[int, ...], size: int, shift: float, copies: int, seed: int
) -> pd.Series:
    warnings.simplefilter("ignore", DataWarning)  # It finds the replicates.
    rng = np.random.default_rng(seed)
    means = np.zeros((len(counts), N_FEATURES))
    for mean in means[1:]:
        mean[rng.choice(N_FEATURES, size, replace=False)] = shift
    labels = np.repeat(range(len(counts)), counts)
    subjects = np.repeat(range(len(labels)), copies)
    y, y_new = labels[subjects], np.tile(labels, 4000 // len(labels))
    X = rng.normal(rng.normal(means[labels], 0.8)[subjects], 0.6)
    X_new = rng.normal(means[y_new])

    model, rival = HDLSSClassifier().fit(X, y), GaussianNB().fit(X, y)
    called, given = model.predict(X_new), model.predict_proba(X_new)
    truth = pd.Series(
        {
            "balanced_accuracy": metrics.balanced_accuracy_score(y_new, called),
            "accuracy": metrics.accuracy_score(y_new, called),
            "mcc": metrics.matthews_corrcoef(y_new, called),
            "roc_auc": metrics.roc_auc_score(np.eye(len(counts))[y_new], given),
            "log_loss": metrics.log_loss(y_new, given),
        }
    )
    gap = truth.iloc[0] - metrics.balanced_accuracy_score(y_new, rival.predict(X_new))
    result = evaluate(
        X,
        y,
        [model, rival],
        groups=subjects if copies > 1 else None,
        signature_size=None,
        verbose=False,
    )
    found, (pair,) = result.summary.loc["HDLSSClassifier"], result.comparisons.iloc
    row = truth.between(found["low"], found["high"]).astype(float)
    row["difference"] = float(pair["low"] <= gap <= pair["high"])
    folds = result.folds.query("method == 'HDLSSClassifier'")["balanced_accuracy"]
    row["naive"] = float(abs(folds.mean() - truth.iloc[0]) <= 2.145 * folds.sem())
    row["truth"], row["estimate"] = truth.iloc[0], found["estimate"].iloc[0]
    row["width"] = (found["high"] - found["low"]).iloc[0]
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=200, help="studies of each kind")
    parser.add_argument("--jobs", type=int, default=1, help="studies to run at once")
    options = parser.parse_args()
    rows = {
        name: pd.DataFrame(
            Parallel(options.jobs)(
                delayed(run_study)(*study, seed) for seed in range(options.seeds)
            )
        ).mean()
        for name, study in STUDIES.items()
    }
    show("Coverage; then the mean balanced accuracy", pd.DataFrame(rows).T, ".3f")


if __name__ == "__main__":
    main()
