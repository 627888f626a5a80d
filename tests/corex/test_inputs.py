"""Arrays as users bring them, through the CorEx transformers."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import NotFittedError

from hdlss.corex import CorEx, CorExC, CorExSelector
from hdlss.datasets import make_latent_classification

X, y = make_latent_classification(60, 60, n_factors=4, random_state=0)
X = np.rint(1000 * X)
X.flags.writeable = False


@pytest.fixture(params=[CorEx, CorExC, CorExSelector])
def make(request):
    return partial(request.param, n_components=4)


@pytest.mark.parametrize(
    "change",
    [
        lambda X: X * 1e-12,
        lambda X: X * 1e12,
        lambda X: X + 1e12,
        lambda X: X.astype(np.float32),
        lambda X: X.astype(np.int16),
        np.asfortranarray,
        pd.DataFrame,
    ],
)
def test_units_and_layout_change_nothing(make, change):
    expected = make().fit(X, y).factor_probabilities(X)
    changed = make().fit(change(X), y).factor_probabilities(change(X))
    assert_allclose(changed, expected, atol=1e-6)


@pytest.mark.parametrize(
    "change",
    [
        lambda X: np.tile(X, 3),
        lambda X: np.column_stack([X, y, y]),
        lambda X: np.maximum(X, 0) // 700,
        lambda X: np.where(np.eye(60), np.nan, X),
        lambda X: np.where(np.eye(60, k=59), 1e300, X),
        lambda X: np.vstack([X[:-1], np.full(60, np.nan)]),
    ],
)
def test_degenerate_features_keep_their_groups(make, change):
    model = make().fit(change(X), y)
    assert model.converged_
    assert np.isfinite(model.factor_probabilities(change(X))).all()
    found = np.median(model.clusters_[:40].reshape(4, 10), axis=1)
    assert sorted(found) == [0, 1, 2, 3]


def test_constant_features_have_no_weight(make):
    model = make().fit(np.column_stack([np.ones(60), X]), y)
    assert (model.n_constant_features_, model.clusters_[0]) == (1, -1)
    assert not model.alpha_[:, 0].any()


def test_one_row_gets_its_answer_in_a_batch(make):
    model = make().fit(X, y)
    assert_allclose(model.transform(X[[7]])[0], model.transform(X)[7])


def test_pandas_output_has_names(make):
    frame = pd.DataFrame(X, index=np.arange(60) + 100).add_prefix("gene")
    model = make().set_output(transform="pandas").fit(frame, y)
    result = model.transform(frame)
    assert_array_equal(result.columns, model.get_feature_names_out())
    assert_array_equal(result.index, frame.index)


@pytest.mark.parametrize(
    ("features", "message"),
    [
        (np.ones_like(X), "Every feature is constant"),
        (np.where(np.eye(60, k=3), -np.inf, X), "infinity in row 0, column 3"),
        (np.column_stack([X, 1.7e308 * (2 * y - 1)]), "olumn 60 .*overflow"),
        (sparse.csr_array(X), "[Ss]parse"),
    ],
)
def test_bad_data_is_named_and_leaves_no_model(make, features, message):
    model = make().fit(X, y)
    with pytest.raises((ValueError, TypeError), match=message):
        model.fit(features, y)
    with pytest.raises(NotFittedError):
        model.transform(X)


def test_every_parameter_is_checked(make):
    for name in make().get_params().keys() - {"verbose", "random_state"}:
        with pytest.raises((ValueError, TypeError), match=name):
            make(**{name: "nonsense"}).fit(X, y)
