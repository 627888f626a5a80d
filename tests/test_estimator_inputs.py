"""Arrays as users bring them, through every public estimator."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.utils import get_tags

from discovery import ESTIMATORS, answer, name, ready
from hdlss.datasets import make_latent_classification

_X, _y = make_latent_classification(70, 36, label_noise=0.0, random_state=0)
# Whole numbers survive every change of type and offset below.
_X = np.rint(1000 * _X)
X, y, X_new = _X[:40], _y[:40], _X[40:]
pytestmark = pytest.mark.filterwarnings("ignore:The best penalty")


@pytest.fixture(params=ESTIMATORS, ids=name)
def estimator(request):
    return ready(request.param)


def read_only(values):
    values = values.copy()
    values.flags.writeable = False
    return values


LAYOUTS = {
    "float32": lambda X: X.astype(np.float32),
    "int16": lambda X: X.astype(np.int16),
    "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "fortran": np.asfortranarray,
    "read-only": read_only,
    "frame": pd.DataFrame,
    "offset": lambda X: X + 1e12,
}


def test_type_layout_and_offset_change_nothing(estimator):
    expected = answer(estimator.fit(X, y), X_new)
    for label, change in LAYOUTS.items():
        found = answer(estimator.fit(change(X), y), change(X_new))
        if name(estimator) == "SampleNormalizer" and label == "offset":
            found -= 1e12  # it passes on what it does not recognise
        atol = 1e-4 * np.abs(expected).max(initial=0)
        assert_allclose(found, expected, atol=atol, err_msg=label)


@pytest.mark.parametrize("unit", [1e-12, 1e12])
def test_units_change_nothing(estimator, unit):
    expected = answer(estimator.fit(X, y), X_new)
    if name(estimator) == "GraphicalLasso":
        estimator.alpha *= unit**2
    found = answer(estimator.fit(X * unit, y), X_new * unit)
    if name(estimator) in ("HDLSSPCA", "SampleNormalizer"):
        found /= unit
    assert_allclose(found, expected, atol=1e-3 * np.abs(expected).max(initial=0))


def test_memory_mapped_input_is_left_as_it_was(estimator, tmp_path):
    np.save(tmp_path / "X.npy", X)
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r+")
    found = answer(estimator.fit(mapped, y), mapped)
    assert_array_equal(mapped, X)
    assert_allclose(found, answer(estimator.fit(X, y), X))


def test_one_row_and_a_pickled_model_give_the_same_answer(estimator):
    expected = answer(estimator.fit(X, y), X_new)
    assert_allclose(answer(estimator, X_new[[7]])[0], expected[7], atol=1e-9)
    assert_array_equal(answer(pickle.loads(pickle.dumps(estimator)), X_new), expected)


@pytest.mark.parametrize(
    "change",
    [
        lambda X: np.tile(X[:, :12], 3),
        lambda X: np.column_stack([X, y, y]),
        lambda X: np.maximum(X, 0) // 700,
        lambda X: X > 0,
    ],
    ids=["duplicates", "constant within classes", "sparse counts", "binary"],
)
def test_degenerate_features_give_finite_answers(estimator, change):
    assert np.isfinite(answer(estimator.fit(change(X), y), change(X))).all()


def test_constant_features_are_counted(estimator):
    padded = np.column_stack([X, np.full((len(X), 2), 0.1)])
    assert estimator.fit(padded, y).n_constant_features_ == 2
    assert np.isfinite(answer(estimator, padded + 1)).all()
    with pytest.raises(ValueError, match="constant"):
        estimator.fit(np.ones_like(X), y)


def test_gaps_are_handled_or_named_and_infinity_is_named(estimator):
    frame = pd.DataFrame(X).add_prefix("gene")
    gappy, infinite = frame.copy(), frame.copy()
    gappy.iloc[3, 5], infinite.iloc[3, 5] = np.nan, np.inf
    if get_tags(estimator).input_tags.allow_nan:
        assert len(answer(estimator.fit(gappy, y), gappy)) == len(X)
    else:
        with pytest.raises(ValueError, match="NaN in row 3, column 'gene5'"):
            estimator.fit(gappy, y)
    with pytest.raises(ValueError, match="infinity in row 3, column 'gene5'"):
        estimator.fit(infinite, y)
    with pytest.raises(TypeError, match=r"[Ss]parse"):
        estimator.fit(sparse.csr_array(X), y)


def test_feature_names_are_kept_and_checked(estimator):
    frame = pd.DataFrame(X, index=range(100, 140)).add_prefix("gene")
    assert_array_equal(estimator.fit(frame, y).feature_names_in_, frame.columns)
    if name(estimator) != "BlockStructure":
        with pytest.raises(ValueError, match="same order"):
            answer(estimator, frame.iloc[:, ::-1])
    if hasattr(estimator, "transform"):
        plain = estimator.transform(frame)
        output = estimator.set_output(transform="pandas").transform(frame)
        assert_array_equal(output.columns, estimator.get_feature_names_out())
        assert_array_equal(output.index, frame.index)
        assert_array_equal(output, plain)


def test_small_classes_fit_or_are_named(estimator):
    if is_regressor(estimator) or not get_tags(estimator).target_tags.required:
        pytest.skip("It takes no labels.")
    assert np.isfinite(answer(estimator.fit(X, [0] * 38 + [1] * 2), X)).all()
    with pytest.raises(ValueError, match="only one class, 'a'"):
        estimator.fit(X, ["a"] * 40)
    with pytest.raises(ValueError, match="'rare' has only 1 sample"):
        estimator.fit(X, ["a"] * 39 + ["rare"])


def test_label_types_change_nothing(estimator):
    if is_regressor(estimator):
        pytest.skip("It takes no labels.")
    expected = answer(estimator.fit(X, y), X)
    for labels in np.array(["a", "b"])[y], y == 1, pd.Categorical(y):
        assert_array_equal(answer(estimator.fit(X, labels), X), expected)
        if is_classifier(estimator):
            assert np.mean(estimator.predict(X) == labels) > 0.8


def test_every_parameter_is_checked(estimator):
    # The graphical lasso accepts enet_tol and eps for scikit-learn's sake, unused.
    unchecked = {"verbose", "random_state", "enet_tol", "eps"}
    for parameter in estimator.get_params().keys() - unchecked:
        with pytest.raises((ValueError, TypeError), match=parameter):
            clone(estimator).set_params(**{parameter: "nonsense"}).fit(X, y)


def test_a_mask_and_pandas_na_are_gaps(estimator):
    gaps = np.zeros(X.shape, dtype=bool)
    gaps[3, 5] = True
    objects = np.where(gaps, pd.NA, X.astype(object))
    forms = [np.ma.array(X.astype(int), mask=gaps), objects, pd.DataFrame(objects)]
    if not get_tags(estimator).input_tags.allow_nan:
        for form in forms:
            with pytest.raises(ValueError, match="NaN in row 3, column 5"):
                estimator.fit(form, y)
        if name(estimator) != "BlockStructure":
            with pytest.raises(ValueError, match="NaN"):
                answer(estimator.fit(X, y), forms[0])
        return
    plain = np.where(gaps, np.nan, X)
    expected = answer(estimator.fit(plain, y), plain)
    for form in forms:
        assert_allclose(answer(estimator.fit(form, y), form), expected)


def test_labels_that_would_be_misread_are_refused(estimator):
    if is_regressor(estimator) or not get_tags(estimator).target_tags.required:
        pytest.skip("It takes no labels.")
    frame, reversed_labels = pd.DataFrame(X), pd.Series(y)[::-1]
    for features, labels, message in [
        (frame, reversed_labels, "different orders"),
        (X, [np.nan] * 3 + ["a", "b"] * 18 + ["a"], "missing label .* row 0"),
        (X, np.ma.array(y, mask=np.arange(40) == 2), "missing label .* row 2"),
        (X, pd.array([*y[:39], None], "Int64"), "missing label .* row 39"),
        (np.where(y[:, None], np.nan, X), y, "Every value of class 1 is missing"),
    ]:
        with pytest.raises(ValueError, match=message):
            estimator.fit(features, labels)
    if is_classifier(estimator):
        with pytest.raises(ValueError, match="different orders"):
            estimator.fit(frame, y).score(frame, reversed_labels)


@pytest.mark.parametrize(("dtype", "kind"), [("Int64", "i"), ("boolean", "b")])
def test_nullable_labels_keep_their_kind(estimator, dtype, kind):
    labels = pd.Series(y).astype(dtype)
    assert_array_equal(
        answer(estimator.fit(X, labels), X), answer(clone(estimator).fit(X, y), X)
    )
    if is_classifier(estimator):
        assert estimator.predict(X).dtype.kind == kind
        assert estimator.score(X, labels) > 0.8
