"""A table that is mapped from a file gives the same model, in little memory."""

import tracemalloc

import numpy as np
import pytest

from hdlss import HDLSSClassifier
from hdlss._utils import chunks


@pytest.mark.filterwarnings("ignore::hdlss.DataWarning")
def test_neither_a_mapping_nor_the_chunks_change_the_model(tmp_path, monkeypatch):
    X, y = np.random.default_rng(0).standard_normal((160, 30_000)), np.arange(160) % 2
    X[:, :40] += y[:, None]
    np.save(tmp_path / "X.npy", X)
    expected = HDLSSClassifier().fit(X, y).coef_
    tracemalloc.start()
    mapped = HDLSSClassifier().fit(np.load(tmp_path / "X.npy", mmap_mode="r"), y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_array_equal(mapped.coef_, expected)
    assert peak < 0.7 * X.nbytes
    monkeypatch.setattr(chunks, "_NUMBERS", 200_000)
    np.testing.assert_allclose(
        HDLSSClassifier().fit(X, y).coef_, expected, atol=1e-5 * np.abs(expected).max()
    )
