import numpy as np
import pytest


@pytest.fixture(scope="session")
def planted():
    """Classes of the given sizes; each but the first is high in its own feature."""

    def make(sizes=(30, 18), n_features=60, shift=2.0, seed=0):
        codes = np.repeat(range(len(sizes)), sizes)
        X = np.random.default_rng(seed).standard_normal((len(codes), n_features))
        X[:, : len(sizes) - 1] += shift * np.eye(len(sizes))[codes, 1:]
        return X, np.array(list("abcdef"))[codes]

    return make
