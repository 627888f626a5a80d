"""OpenML is replaced by a stand-in, so these run offline."""

from urllib.error import URLError

import numpy as np
import pytest
from scipy import sparse
from sklearn.utils import Bunch

from hdlss import datasets
from hdlss.datasets import _openml


def serve(monkeypatch, shapes):
    def fetch_openml(*, data_id, data_home, as_frame):
        if data_id not in shapes:
            raise URLError("no route")
        n, p = shapes[data_id]
        return Bunch(
            data=sparse.eye(n, p, format="csr") if p == 5000 else np.eye(n, p),
            target=np.array(["1", "2"] * (n // 2), dtype=object),
            feature_names=[f"V{i}" for i in range(p)],
            DESCR="",
        )

    monkeypatch.setattr(_openml, "fetch_openml", fetch_openml)


@pytest.mark.parametrize(
    ("name", "data_id", "shape"),
    [
        ("alon", 45087, (62, 2000)),
        ("arcene", 1458, (200, 10_000)),
        ("gisette", 41026, (7000, 5000)),
        ("golub", 1104, (72, 7129)),
        ("pima", 37, (768, 8)),
        ("sonar", 40, (208, 60)),
    ],
)
def test_comes_as_a_named_dense_table(monkeypatch, name, data_id, shape):
    serve(monkeypatch, {data_id: shape})
    X, y = getattr(datasets, f"fetch_{name}")(return_X_y=True)
    assert (X.shape, X.loc[1, "V1"], y[1]) == (shape, 1, "2")


def test_failures_name_the_data_set(monkeypatch):
    serve(monkeypatch, {40: (208, 61), 37: (768, 8)})
    assert datasets.fetch_pima().data.shape == (768, 8)
    with pytest.raises(ValueError, match=r"should be sonar.*\(208, 61\)"):
        datasets.fetch_sonar()
    with pytest.raises(OSError, match=r"Could not fetch golub.*no route"):
        datasets.fetch_golub()
