"""The shared, chunked fit against one that copies each fold's rows."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from hdlss import HDLSSClassifier
from hdlss.datasets import make_counts, make_intensities
from hdlss.stack import _ridge, _stacking


@pytest.mark.parametrize("size", [None, 7])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_folds_together_equal_each_alone(monkeypatch, size, n_classes):
    rng, y = np.random.default_rng(0), np.arange(41) % 5 % n_classes
    X = rng.normal(size=(41, 4000)) + y[:, None] * (np.arange(4000) < 20)
    X[rng.random(X.shape) < 0.02], X[:, 5] = np.nan, 1
    together = HDLSSClassifier(max_features=size).fit(X, y)
    assert_array_equal(
        HDLSSClassifier(max_features=size, n_jobs=2).fit(X, y).coef_, together.coef_
    )
    for module in _ridge, _stacking:
        monkeypatch.setattr(module, "WIDE", 1000)
    alone = HDLSSClassifier(max_features=size).fit(X, y)
    assert_allclose(
        together.decision_function(X), alone.decision_function(X), atol=2e-5
    )


@pytest.mark.parametrize("make", [make_counts, make_intensities])
def test_a_large_mapped_table_in_single_precision_is_never_doubled(tmp_path, make):
    X, y = make(160, 30_000, random_state=0)
    np.save(tmp_path / "x.npy", X.astype(np.float32))
    mapped = np.load(tmp_path / "x.npy", mmap_mode="r")
    tracemalloc.start()
    model = HDLSSClassifier().fit(mapped, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2.5 * mapped.nbytes
    doubled = HDLSSClassifier().fit(mapped.astype(np.float64), y)
    assert model.normalization_ == doubled.normalization_
    assert_allclose(model.predict_proba(X[:9]), doubled.predict_proba(X[:9]), atol=1e-4)
