"""A table that is mapped from a file gives the same model, in little memory."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from hdlss import HDLSSClassifier, HDLSSRegressor, HDLSSSurvival
from hdlss.datasets import make_counts, make_intensities
from hdlss.stack import _problem

pytestmark = pytest.mark.filterwarnings("ignore::hdlss.DataWarning")


def fit_mapped(model, X, y, folder):
    """The model, and its peak memory as a multiple of X's."""
    np.save(folder / "X.npy", X)
    tracemalloc.start()
    model.fit(np.load(folder / "X.npy", mmap_mode="r"), y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return model, peak / X.nbytes


def shifted(dtype):
    X = np.random.default_rng(0).standard_normal((160, 30_000), dtype)
    y = np.arange(160) % 2
    X[:, :40] += y[:, None]
    return X, y


def test_neither_a_mapping_nor_the_chunks_change_the_model(tmp_path, monkeypatch):
    X, y = shifted(np.float64)
    expected = HDLSSClassifier().fit(X, y).coef_
    mapped, memory = fit_mapped(HDLSSClassifier(), X, y, tmp_path)
    assert_array_equal(mapped.coef_, expected)
    assert memory < 0.7
    monkeypatch.setattr(_problem, "_CHUNK_SIZE", 90_000)
    found = HDLSSClassifier().fit(X, y).coef_
    assert_allclose(found, expected, atol=1e-5 * np.abs(expected).max())


def test_other_outcomes_need_about_the_memory_of_classes(tmp_path):
    X, y = shifted(np.float32)
    value = y + np.random.default_rng(1).normal(size=160)
    survival = pd.DataFrame({"event": np.arange(160) % 3 > 0, "time": np.exp(-value)})
    of_classes = fit_mapped(HDLSSClassifier(), X, y, tmp_path)[1]
    assert fit_mapped(HDLSSRegressor(), X, value, tmp_path)[1] < 1.2 * of_classes
    assert fit_mapped(HDLSSSurvival(), X, survival, tmp_path)[1] < 1.2 * of_classes


@pytest.mark.parametrize("make", [make_counts, make_intensities])
def test_a_large_mapped_table_in_single_precision_is_never_doubled(tmp_path, make):
    X, y = make(160, 30_000, random_state=0)
    model, memory = fit_mapped(HDLSSClassifier(), X.astype(np.float32), y, tmp_path)
    assert memory < 2.5
    doubled = HDLSSClassifier().fit(X.astype(np.float32).astype(np.float64), y)
    assert model.normalization_ == doubled.normalization_
    assert_allclose(model.predict_proba(X[:9]), doubled.predict_proba(X[:9]), atol=1e-4)
