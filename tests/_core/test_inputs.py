"""Arrays as users bring them, through each of the main classifiers."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.metrics import log_loss

from hdlss import BayesianBlockClassifier, BlockLDA, CorExClassifier
from hdlss.datasets import make_block_gaussian, make_latent_classification

_X, _y = make_latent_classification(150, 120, label_noise=0.0, random_state=0)
# Whole numbers survive every change of type and offset below.
_X = np.rint(1000 * _X)
X, y, X_new, y_new = _X[:50], _y[:50], _X[50:], _y[50:]


def read_only(values):
    values = values.copy()
    values.flags.writeable = False
    return values


@pytest.mark.parametrize(
    "change",
    [
        lambda X: X * 1e-12,
        lambda X: X * 1e12,
        lambda X: X + 1e12,
        lambda X: X.astype(np.float32),
        lambda X: X.astype(np.int16),
        lambda X: np.repeat(X, 2, axis=1)[:, ::2],
        np.asfortranarray,
        read_only,
        pd.DataFrame,
    ],
    ids=[
        "tiny",
        "huge",
        "offset",
        "float32",
        "int16",
        "strided",
        "fortran",
        "read-only",
        "frame",
    ],
)
def test_units_and_layout_change_nothing(make, change):
    expected = make().fit(X, y).predict_proba(X_new)
    changed = make().fit(change(X), y).predict_proba(change(X_new))
    assert_allclose(changed, expected, atol=1e-5)


def test_memory_mapped_input_is_left_as_it_was(make, tmp_path):
    np.save(tmp_path / "X.npy", X)
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r+")
    assert make().fit(mapped, y).score(mapped, y) > 0.9
    assert_array_equal(mapped, X)


def test_threads_change_nothing(make):
    wide, labels = make_block_gaussian(70, 1500, block_size=30, random_state=0)
    one, two = (make(n_jobs=n).fit(wide, labels).predict_proba(wide) for n in (1, 2))
    assert_array_equal(one, two)


def test_every_simd_path_classifies(make, simd_path):
    assert make().fit(X, y).score(X_new, y_new) > 0.9


def test_one_row_gets_its_answer_in_a_batch(make):
    model = make().fit(X, y)
    assert_allclose(model.predict_proba(X_new[[70]])[0], model.predict_proba(X_new)[70])


def test_several_classes(make):
    many, labels = make_block_gaussian(
        400, 200, n_classes=4, correlation=0.2, separation=8.0, random_state=0
    )
    assert make().fit(many[:100], labels[:100]).score(many[100:], labels[100:]) > 0.9


def test_constant_features_are_counted_and_have_no_say(make):
    def padded(values, fill):
        return np.column_stack([values, np.full((len(values), 2), fill)])

    model = make().fit(padded(X, [0.1, np.nan]), y)
    assert model.n_constant_features_ == 2
    expected = make().fit(X, y).predict_proba(X_new)
    assert_allclose(model.predict_proba(padded(X_new, 99)), expected, atol=1e-6)


@pytest.mark.parametrize(
    "change",
    [
        lambda X, y: np.tile(X[:, :30], 4),
        lambda X, y: np.column_stack([X, y, y]),
        lambda X, y: np.maximum(X, 0) // 700,
        lambda X, y: X > 0,
    ],
    ids=["duplicates", "constant within classes", "sparse counts", "binary"],
)
def test_degenerate_features(make, change):
    model = make().fit(change(X, y), y)
    assert np.isfinite(model.predict_log_proba(change(X_new, y_new))).all()
    assert model.score(change(X_new, y_new), y_new) > 0.8


@pytest.mark.parametrize("in_training", [False, True])
def test_missing_values(make, in_training):
    gappy = np.where(np.random.default_rng(0).random(_X.shape) < 0.1, np.nan, _X)
    model = make().fit(gappy[:50] if in_training else X, y)
    assert model.score(gappy[50:], y_new) > 0.85


@pytest.mark.parametrize("squash", [False, True])
def test_wild_value_gives_probabilities(make, squash):
    wild = X_new.copy()
    wild[0], wild[1, 0] = 1e308, -1e308
    assert_allclose(make(squash=squash).fit(X, y).predict_proba(wild).sum(axis=1), 1)


def test_noise_gets_probabilities_near_the_priors(make):
    rng, labels = np.random.default_rng(0), np.arange(60) % 2
    losses = []
    for _ in range(6):
        train, test = rng.standard_normal((2, 60, 500))
        losses.append(log_loss(labels, make().fit(train, labels).predict_proba(test)))
    assert np.mean(losses) < 0.78


@pytest.mark.parametrize(
    "labels", [np.array(["b", "a"])[y], y == 1, pd.Categorical(np.array(["u", "v"])[y])]
)
def test_labels_come_back_as_given(make, labels):
    assert np.mean(make().fit(X, labels).predict(X) == labels) > 0.9


@pytest.mark.parametrize("make", [CorExClassifier, BlockLDA, BayesianBlockClassifier])
def test_priors_shift_the_log_odds(make):
    even, skewed = (
        make(priors=priors, calibrate=False).fit(X, y).decision_function(X_new)
        for priors in ("uniform", [0.2, 0.8])
    )
    assert_allclose(skewed - even, np.log(4))


@pytest.mark.parametrize("labels", [[0, 0, 1, 1], [0] * 20 + [1] * 2])
def test_class_of_two_rows(make, labels):
    model = make().fit(X[: len(labels)], labels)
    assert_allclose(model.predict_proba(X_new).sum(axis=1), 1)


@pytest.mark.parametrize(
    ("features", "labels", "message"),
    [
        (X, ["a"] * 50, "only one class, 'a'"),
        (X, ["a"] * 49 + ["rare"], "'rare' has only 1 sample"),
        (X, [*y[:49], np.nan], "missing label .* row 49"),
        (np.ones_like(X), y, "Every feature is constant"),
        (pd.DataFrame({"a": y, "b": np.inf}), y, "infinity in row 0, column 'b'"),
        (sparse.csr_array(X), y, "[Ss]parse"),
    ],
)
def test_bad_data_is_named_and_leaves_no_model(make, features, labels, message):
    model = make().fit(X, y)
    with pytest.raises((ValueError, TypeError), match=message):
        model.fit(features, labels)
    with pytest.raises(NotFittedError):
        model.predict(X)


def test_reordered_columns_are_refused(make):
    frame = pd.DataFrame(X).add_prefix("gene")
    with pytest.raises(ValueError, match="same order"):
        make().fit(frame, y).predict(frame.iloc[:, ::-1])


def test_every_parameter_is_checked(make):
    for name in make().get_params().keys() - {"verbose", "random_state"}:
        with pytest.raises((ValueError, TypeError), match=name):
            make(**{name: "nonsense"}).fit(X, y)


def test_verbose_shows_progress(make, capsys):
    make(verbose=True).fit(X, y)
    assert "Calibration" in capsys.readouterr().err
