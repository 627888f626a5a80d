"""A small labelled table of each kind of measurement."""

import numpy as np

from hdlss.datasets import make_counts, make_intensities


def make_spectra(n_samples=120, n_channels=300):
    rng, at = np.random.default_rng(0), np.linspace(0, 1, n_channels)
    y = np.arange(n_samples) % 2
    bands = np.exp(-np.square((at - np.linspace(0.1, 0.9, 7)[:, None]) / 0.02))
    heights = rng.normal(1, 0.05, (n_samples, 7)) + 0.2 * np.outer(y, np.arange(7) == 2)
    curves = heights @ bands + rng.normal(0, 0.01, (n_samples, n_channels))
    baselines = rng.uniform(0, 3, (n_samples, 3)) @ np.vander(at, 3).T
    return curves * rng.lognormal(0, 0.5, (n_samples, 1)) + baselines, y


def _counts():
    X, y = make_counts(120, 300, depth=1e5, depth_spread=1, random_state=0)
    return X.astype(float), y


def _proportions():
    X, y = _counts()
    return X / X.sum(axis=1, keepdims=True), y


KINDS = {
    "counts": _counts,
    "proportions": _proportions,
    "intensities": lambda: make_intensities(120, 300, loading_spread=1, random_state=0),
    "spectra": make_spectra,
}
