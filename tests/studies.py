"""Unsound studies. Each is noise at an ``effect`` of 0, and else has a real signal."""

import numpy as np
import pandas as pd

import hdlss
from hdlss.datasets import make_counts, make_intensities

QUICK = {"n_repeats": 1, "signature_size": None, "verbose": False}


def named(X):
    return pd.DataFrame(X).add_prefix("g")


def plain(seed, effect, n=60, p=300):
    rng, y = np.random.default_rng(seed), np.arange(n) % 2
    return rng.normal(size=(n, p)) + effect * np.outer(y, np.arange(p) < 20), y, rng


def repeated(seed, effect, times, noise):
    X, y, rng = plain(seed, effect, 40)
    X = X.repeat(times, axis=0)
    return named(X + noise * rng.normal(size=X.shape)), y.repeat(times)


def twice(seed, effect):
    return *repeated(seed, effect, 2, 0), {}


def triplicates(seed, effect):
    return *repeated(seed, effect, 3, 0.7), {}


def patient_column(seed, effect):
    X, y = repeated(seed, effect, 3, 1.8)
    return X, y, {"sample_info": pd.DataFrame({"who": np.arange(120) // 3})}


def two_visits(seed, effect):
    X, y = repeated(seed, effect, 2, 0.5)
    return X, y, {"groups": np.arange(80) // 2, "cohorts": np.arange(80) % 2}


def aligned_batch(seed, effect, heading="batch", one_in=10):
    X, y, rng = plain(seed, effect, 100)
    batch = y ^ (np.arange(100) // 2 % one_in == 1)
    X += rng.normal(size=(2, 300))[batch]
    return (
        named(X),
        y,
        {"sample_info": pd.DataFrame({heading: [f"b{b}" for b in batch]})},
    )


def shallow_counts(seed, effect, depth=3e4):
    X, y = make_counts(
        60,
        600,
        n_informative=40 * (effect > 0),
        fold_change=3,
        depth=depth,
        depth_ratio=0.25,
        depth_spread=0.3,
        random_state=seed,
    )
    return named(X), y, {}


def log_cpm(seed, effect):
    X, y, _ = shallow_counts(seed, effect)
    return np.log2(1 + 1e6 * X.div(X.sum(axis=1), axis=0)), y, {}


def voom(seed, effect):
    X, y, _ = shallow_counts(seed, effect)
    return np.log2(1e6 * (X + 0.5).div(X.sum(axis=1) + 1, axis=0)), y, {}


def log_counts(seed, effect):
    X, y, _ = shallow_counts(seed, effect)
    return np.log2(X + 1), y, {}


def large_pseudo_count(seed, effect):
    X, y, _ = shallow_counts(seed, effect, depth=3e5)
    return np.log2(X + 10), y, {}


def centred_logs(seed, effect):
    logs, y, _ = log_counts(seed, effect)
    return logs.sub(logs.mean(axis=1), axis=0), y, {}


def plain_logs(seed, effect):
    X, y = make_counts(
        60,
        600,
        n_informative=40 * (effect > 0),
        depth=3e5,
        depth_ratio=4,
        random_state=seed,
    )
    return named(np.log2(X + 1)), y, {}


def log_intensities(seed, effect):
    X, y = make_intensities(
        60, 600, n_informative=40 * (effect > 0), loading_ratio=3, random_state=seed
    )
    return named(np.log2(X)), y, {}


def lost_logs(seed, effect):
    X, y, _ = lost_values(seed, effect)
    return np.log2(X).fillna(0), y, {}


def few_patients(seed, effect):
    X, y, rng = plain(seed, effect, 12)
    X = X.repeat(6, axis=0) + 2.5 * rng.normal(size=(72, 300))
    info = pd.DataFrame({"Patient ID": np.arange(72) // 6})
    return named(X), y.repeat(6), {"sample_info": info}


def lost_values(seed, effect, as_lost=np.nan):
    X, y = make_intensities(60, 600, n_informative=40 * (effect > 0), random_state=seed)
    is_lost = np.random.default_rng(seed + 99).random(X.shape) < 0.15 * y[:, None]
    return named(np.where(is_lost, as_lost, X)), y, {}


def lost_as_zeros(seed, effect):
    return lost_values(seed, effect, 0.0)


def own_top(seed, effect):
    X, y, _ = plain(seed, effect, p=1000)
    gaps = np.abs(X[y == 1].mean(axis=0) - X[y == 0].mean(axis=0))
    return named(X), y, {"features": [f"g{j}" for j in np.argsort(-gaps)[:20]]}


def run(X, y, options, *methods, **more):
    return hdlss.evaluate(X, y, *methods, **QUICK | options | more)


def headline(result):
    return result.summary["estimate"].iloc[0]


def codes(result):
    return set(result.findings["code"])


def n_significant(result):
    return (result.signature["fdr"] <= 0.1).sum()
