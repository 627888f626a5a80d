import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.naive_bayes import CategoricalNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from hdlss.corex import CorEx
from hdlss.datasets import make_sparse_weak
from hdlss.preprocessing import (
    ChiMergeDiscretizer,
    ErrorDiscretizer,
    MDLDiscretizer,
    OneRDiscretizer,
)
from reference import discretizers as twin

each_discretizer = pytest.mark.parametrize(
    "discretizer",
    [
        ErrorDiscretizer(),
        ErrorDiscretizer("bottom_up"),
        MDLDiscretizer(),
        ChiMergeDiscretizer(),
        OneRDiscretizer(),
    ],
    ids=repr,
)


@st.composite
def tied_problems(draw, most=45):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    n_classes = draw(st.integers(2, 4))
    y = rng.permutation(draw(st.integers(2 * n_classes, most))) % n_classes
    X = rng.standard_normal((len(y), 4)) + np.outer(y, [0, 1, 2, 4])
    return np.rint(X * draw(st.sampled_from([0.7, 3, 1000]))), y


@pytest.mark.parametrize(
    ("discretizer", "cut"),
    [
        (MDLDiscretizer(), twin.mdl),
        (ChiMergeDiscretizer(0.1), lambda x, y: twin.chi_merge(x, y, 0.1)),
        (OneRDiscretizer(3), lambda x, y: twin.one_r(x, y, 3)),
    ],
)
@given(tied_problems())
def test_cuts_match_brute_force(discretizer, cut, problem):
    X, y = problem
    for x, points in zip(X.T, discretizer.fit(X, y).cut_points_, strict=True):
        assert_allclose(points, cut(x, y), atol=1e-4)


@pytest.mark.parametrize("direction", ["top_down", "bottom_up"])
@pytest.mark.parametrize(("n_classes", "significance"), [(2, 1), (2, 0.05), (3, 0.05)])
def test_error_is_that_of_refitting_and_no_step_lowers_it(
    direction, n_classes, significance
):
    y = np.arange(30) % n_classes
    X = np.random.default_rng(1).standard_normal((30, 4)) + np.outer(y, [0, 0.5, 1, 1])
    order = X.argsort(axis=0).argsort(axis=0)
    cells = order[:, ::-1] // 6
    keys = np.column_stack([cells.sum(axis=1), (cells**2).sum(axis=1), cells]).tolist()
    by_value = sorted(range(30), key=keys.__getitem__)
    of_classes = [[row for row in by_value if y[row] == c] for c in range(n_classes)]
    rounds = np.arange(30)[:, None] if significance == 1 else np.transpose(of_classes)

    def error(ranks):
        bins = np.searchsorted(sorted(ranks), order, side="right")
        return twin.held_out_error(bins, y, significance, rounds)

    model = ErrorDiscretizer(direction, n_candidates=4, significance=significance)
    ranks = set(model.fit(X, y).ranks_)
    assert model.error_ == pytest.approx(error(ranks))
    steps = {6, 12, 18, 24} - ranks if direction == "top_down" else ranks
    for rank in steps:
        assert error(ranks ^ {rank} or ranks) >= model.error_ - 1e-8


def test_error_holds_with_ties():
    y = np.arange(40) % 2
    X = np.random.default_rng(0).poisson(np.outer(1 + y, [0.2, 0.5, 1, 3]))
    model = ErrorDiscretizer("bottom_up", significance=1).fit(X, y)
    error = twin.held_out_error(model.transform(X), y, 1, np.arange(40)[:, None])
    assert model.error_ == pytest.approx(error)


@pytest.mark.parametrize("sizes", [(30, 30), (45, 15), (20, 20, 20)])
@pytest.mark.parametrize("significance", [0.1, 0.01])
def test_the_error_on_noise_is_that_of_guessing(sizes, significance):
    y = np.repeat(range(len(sizes)), sizes)
    # One candidate and one level, as the least of many errors would be too low.
    model = ErrorDiscretizer(n_candidates=1, significance=significance)
    noise = np.random.default_rng(0).standard_normal((10, 60, 3000))
    errors = [model.fit(X, y).error_ for X in noise]
    assert np.mean(errors) == pytest.approx(1 - 1 / len(sizes), abs=0.1)


@pytest.mark.parametrize("seed", range(5))
def test_the_order_of_many_columns_does_not_matter(seed):
    y = np.arange(30) % 2
    X = np.random.default_rng(seed).standard_normal((30, 3000))
    forward, backward = (ErrorDiscretizer().fit(table, y) for table in (X, X[:, ::-1]))
    assert_array_equal(forward.n_bins_, backward.n_bins_[::-1])


def test_a_few_markers_among_thousands_get_a_strict_level():
    y = np.arange(60) % 2
    X = np.random.default_rng(0).standard_normal((60, 5000))
    X[:, :10] += 1.5 * y[:, None]
    is_cut = ErrorDiscretizer().fit(X, y).n_bins_ > 1
    assert is_cut[:10].sum() >= 5
    assert is_cut[10:].sum() <= 10


@pytest.mark.parametrize("direction", ["top_down", "bottom_up"])
def test_error_discretizer_finds_a_class_in_the_middle(direction):
    y = np.repeat([0, 1, 0], [30, 40, 30])
    X = np.random.default_rng(0).random((100, 300))
    X[:, 0] = np.arange(100)
    model = ErrorDiscretizer(direction).fit(X, y)
    assert {30, 70} <= set(model.ranks_)
    assert model.error_ == 0
    assert np.flatnonzero(model.n_bins_ > 1).tolist() == [0]


@each_discretizer
@given(tied_problems(), st.randoms(use_true_random=False))
def test_cuts_fall_between_values_whatever_the_row_order(discretizer, problem, random):
    X, y = problem
    order = random.sample(range(len(y)), len(y))
    model, shuffled = clone(discretizer).fit(X, y), discretizer.fit(X[order], y[order])
    bins = model.transform(X)
    for j, points in enumerate(model.cut_points_):
        assert_array_equal(points, shuffled.cut_points_[j])
        assert not np.isin(points, X[:, j]).any()
        assert_array_equal(bins[:, j], np.searchsorted(points, X[:, j]))
        assert set(bins[:, j]) == set(range(model.n_bins_[j]))


@each_discretizer
@pytest.mark.parametrize("pair", [(0, 1), (1, np.nextafter(1, 2)), (-1e308, 1e308)])
def test_two_values_give_two_bins(discretizer, pair):
    y = np.repeat([0, 1], [33, 7])
    with np.errstate(over="ignore", invalid="ignore"):
        bins = discretizer.fit_transform(np.take(pair, y)[:, None], y)
    assert_array_equal(bins.ravel(), y)


def test_chi_merge_keeps_to_its_bounds():
    X, y = np.random.default_rng(0).random((80, 50)), np.arange(80) % 2
    n_bins = ChiMergeDiscretizer(0.05, min_bins=2, max_bins=4).fit(X, y).n_bins_
    assert (n_bins.min(), n_bins.max()) == (2, 4)


@each_discretizer
def test_output_feeds_other_estimators(discretizer):
    X, y = make_sparse_weak(160, 60, sparsity=0.3, strength=6.0, random_state=0)
    for final in (CategoricalNB(), KNeighborsClassifier(metric="hamming")):
        model = make_pipeline(discretizer, final).fit(X[:80], y[:80])
        assert model.score(X[80:], y[80:]) > 0.8
    corex = make_pipeline(discretizer, CorEx(2, marginals="discrete"))
    assert len(corex.fit_transform(X, y)) == len(X)
