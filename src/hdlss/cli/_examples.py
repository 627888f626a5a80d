"""Simulated data to try the commands on."""

import shlex
from pathlib import Path

import numpy as np
import pandas as pd

from hdlss._utils.choices import IN_ROWS
from hdlss._utils.files import replacing
from hdlss.datasets import make_latent_classification
from hdlss.io import Dataset

_N_TRAINING, _N_NEW, _N_GENES = 80, 30, 5000


def demo_dataset(seed: int) -> Dataset:
    X, y = _simulate(_N_TRAINING, seed)
    notices = [
        "Simulated: ten hidden factors drive 50 genes each, and the first also drives",
        "the class. The other genes are noise.",
    ]
    return Dataset(X, y, None, y.to_frame(), X.T[[]], IN_ROWS, notices)


def write_examples(folder: Path, seed: int) -> str:
    """Write a study and a second cohort, and return what to try on them."""
    X, y = _simulate(_N_TRAINING + _N_NEW, seed)
    rng = np.random.default_rng(seed)
    sheet = y.to_frame().assign(batch=[f"B{i % 5 + 1}" for i in range(len(y))])
    study, cohort = X[:_N_TRAINING].T, X[_N_TRAINING:].T
    files = {
        "expression.tsv": study.to_csv(sep="\t", float_format="%.3f"),
        "samples.csv": sheet[:_N_TRAINING].sample(frac=1, random_state=rng).to_csv(),
        "new_cohort.tsv": cohort.sample(frac=0.9, random_state=rng).to_csv(
            sep="\t", float_format="%.3f"
        ),
        "new_samples.csv": sheet[_N_TRAINING:].to_csv(),
    }
    folder = folder.expanduser()
    for name, text in files.items():
        if (path := folder / name).exists() and path.read_bytes() != text.encode():
            raise ValueError(f"{path} already exists; choose another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        with replacing(folder / name) as file:
            file.write(text.encode())
    study_options = "expression.tsv --samples samples.csv --label diagnosis"
    return (
        f"Wrote {', '.join(files)}. Try:\n\n"
        f"  cd {shlex.quote(str(folder))}\n"
        f"  hdlss evaluate {study_options} --report report.html\n"
        f"  hdlss fit {study_options} -o model.hdlss\n"
        "  hdlss predict model.hdlss new_cohort.tsv -o predictions.csv"
    )


def _simulate(n_samples: int, seed: int) -> tuple[pd.DataFrame, "pd.Series[str]"]:
    """Values like log2 expression, and diagnoses."""
    X, y = make_latent_classification(
        n_samples,
        _N_GENES,
        features_per_factor=50,
        separation=1.0,
        label_noise=0.25,
        random_state=seed,
    )
    X = X / 2 + np.random.default_rng(seed).uniform(4, 12, _N_GENES)
    samples = pd.Index([f"S{i + 1:03}" for i in range(n_samples)], name="sample")
    genes = pd.Index([f"GENE{i + 1}" for i in range(_N_GENES)], name="gene")
    labels = pd.Series(np.array(["normal", "tumour"])[y], samples, name="diagnosis")
    return pd.DataFrame(X, samples, genes), labels
