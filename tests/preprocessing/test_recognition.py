"""The kind of measurement, and depth, where tables are less than clean."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import hdlss
from hdlss import HDLSSClassifier
from hdlss.datasets import make_counts
from hdlss.preprocessing import SampleNormalizer, select_features
from measurements import KINDS

pytestmark = pytest.mark.filterwarnings("ignore::hdlss.DataWarning")


def kind_of(X):
    return SampleNormalizer().fit(X).normalization_.kind


def with_noise(X):
    return np.column_stack([X, np.random.default_rng(0).normal(size=len(X))])


def with_age(X):
    return np.column_stack([X, np.random.default_rng(0).uniform(30, 80, len(X))])


def with_slip(X):
    X = X.copy()
    X[3, 7] = -1
    return X


@pytest.mark.parametrize("spoil", [with_noise, with_age, with_slip])
@pytest.mark.parametrize("kind", KINDS)
def test_one_stray_column_or_cell_leaves_the_kind(kind, spoil):
    assert kind_of(spoil(KINDS[kind]()[0])) == kind


@pytest.mark.parametrize("spoil", [with_noise, with_slip])
def test_and_hardly_moves_the_probabilities(spoil):
    X, y = make_counts(160, 1000, fold_change=1.6, random_state=0)
    clean, spoilt = (
        HDLSSClassifier().fit(own[:60], y[:60]).predict_proba(own[60:])
        for own in (1.0 * X, spoil(1.0 * X))
    )
    assert np.abs(clean - spoilt).mean() < 0.01


def test_a_stray_column_is_named_and_left_as_it_is():
    X = pd.DataFrame(with_noise(KINDS["counts"]()[0])).add_prefix("g")
    normalizer = SampleNormalizer().fit(X)
    assert "'g300'" in str(normalizer.normalization_)
    assert_allclose(normalizer.transform(X)[:, -1], X["g300"])


def test_positive_radiomics_are_no_intensities():
    rng = np.random.default_rng(0)
    powers = rng.choice([0, 0, 1, 2, 3], 200)
    sizes = rng.lognormal(0, 0.5, (80, 1)) ** powers
    X = sizes * 10 ** rng.uniform(-1, 3, 200) * rng.lognormal(0, 0.1, (80, 200))
    assert kind_of(X) is None
    assert kind_of(X / sizes * rng.lognormal(0, 0.5, (80, 1))) == "intensities"


@pytest.mark.parametrize("whole", [1, 100])
def test_relative_abundances_with_uneven_totals_are_proportions(whole):
    shares = KINDS["proportions"]()[0]
    classified = np.random.default_rng(0).uniform(0.4, 1, (len(shares), 1))
    assert kind_of(whole * shares * classified) == "proportions"
    assert kind_of(np.log2(1e6 * shares + 1)) is None


def test_a_short_list_keeps_the_tables_kind():
    X = pd.DataFrame(KINDS["counts"]()[0]).add_prefix("g")
    assert kind_of(X.iloc[:, :10]) is None
    assert kind_of(select_features(X, X.columns[:10])) == "counts"


def rising(seed, fold_change, dropouts, depth_ratio=1.0):
    """A tenth of the features rise in class 1."""
    X, y = make_counts(
        260,
        600,
        n_informative=0,
        depth=3e4,
        depth_spread=0.1,
        depth_ratio=depth_ratio,
        random_state=seed,
    )
    rng = np.random.default_rng(seed)
    X[y == 1, :60] *= fold_change
    return X * (rng.random(X.shape) >= dropouts), y


def test_features_that_rise_in_one_class_are_not_taken_for_depth():
    X, y = rising(0, 3, 0)
    assert X[y == 1].sum() > 1.1 * X[y == 0].sum()
    steady = SampleNormalizer().fit_transform(X)[:, 60:][:, X[:, 60:].mean(axis=0) > 20]
    assert abs(steady[y == 1].mean() - steady[y == 0].mean()) < 0.03


@pytest.mark.parametrize(
    "make",
    [
        HDLSSClassifier,
        hdlss.CorExClassifier,
        hdlss.BlockLDA,
        hdlss.BayesianBlockClassifier,
    ],
)
def test_they_are_found_among_dropouts_while_true_depth_is_not(make):
    def score(X, y):
        return make().fit(X[:60], y[:60]).score(X[60:], y[60:])

    assert score(*rising(0, 3, 0.4)) > 0.9
    assert np.mean([score(*rising(seed, 1, 0.4, 0.3)) for seed in range(4)]) < 0.6


def test_zeros_of_rare_features_are_no_dropouts():
    X, _ = rising(0, 1, 0)
    assert (X == 0).mean() > 0.1
    assert not np.isnan(SampleNormalizer().fit_transform(X)).any()
    assert np.isnan(SampleNormalizer().fit_transform(rising(0, 1, 0.4)[0])).mean() > 0.2
