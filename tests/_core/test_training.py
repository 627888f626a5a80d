"""Groups, in the inner folds and on their way there."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.ensemble import AdaBoostClassifier
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from hdlss import HDLSSClassifier, evaluate
from hdlss.stats._folds import grouped_folds, groups_by_class

QUICK = {"n_repeats": 1, "signature_size": None, "verbose": False}


def triplicates(seed=0, n_subjects=30):
    rng, subjects = np.random.default_rng(seed), np.repeat(range(n_subjects), 3)
    X = rng.standard_normal((n_subjects, 300))[subjects]
    return X + 0.2 * rng.standard_normal(X.shape), subjects % 2, subjects


def test_noise_in_triplicate_is_not_believed(make):
    errors, confidences = [], []
    for seed in range(5):
        X, y, subjects = triplicates(seed)
        model = make().fit(X, y, groups=subjects)
        errors.append(model.estimated_error_)
        confidences.append(model.predict_proba(triplicates(9)[0]).max(axis=1).mean())
    assert np.mean(errors) == pytest.approx(0.5, abs=0.1)
    assert np.mean(confidences) < 0.6
    assert make(overrule="replicates").fit(X, y).estimated_error_ < 0.15
    assert make().fit(X, y).estimated_error_ > 0.25


def test_groups_of_one_row_change_nothing(make):
    X, y, _ = triplicates()
    alone = make().fit(X, y, groups=[f"s{i}" for i in range(90)])
    plain = make(overrule="replicates").fit(X, y)
    assert_array_equal(alone.predict_proba(X), plain.predict_proba(X))


@settings(max_examples=12)
@given(st.lists(st.integers(0, 3), min_size=4, max_size=9), st.integers(2, 3))
def test_few_groups_fit_or_name_the_class(make, groups, n_classes):
    groups = np.repeat(groups, 2)
    y = np.arange(len(groups)) // 2 % n_classes
    X = np.random.default_rng(0).standard_normal((len(y), 8))
    if groups_by_class(y, groups).min() == 1:
        with pytest.raises(ValueError, match=r"All of class \d is in group \d"):
            make().fit(X, y, groups=groups)
    else:
        assert_allclose(make().fit(X, y, groups=groups).predict_proba(X).sum(axis=1), 1)


def test_two_pairs_are_enough(make):
    X = np.random.default_rng(0).standard_normal((4, 8))
    model = make().fit(X, [0, 1, 0, 1], groups=list("aabb"))
    assert np.isfinite(model.decision_function(X)).all()


@given(st.lists(st.integers(1, 6), min_size=6, max_size=30))
def test_no_group_is_split_and_no_fold_is_empty(sizes):
    groups = np.repeat(range(len(sizes)), sizes)
    folds = grouped_folds(
        groups % 3,
        list("abc"),
        groups,
        np.arange(len(groups)) % 5,
        1,
        np.random.RandomState(0),
    )
    assert pd.Series(folds).groupby(groups).nunique().max() == 1
    assert set(folds) == set(range(5))
    assert all(len(set(groups[folds != fold] % 3)) == 3 for fold in range(5))


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        (range(10), "90 rows, but groups has 10"),
        ([*"a" * 89, np.nan], "missing value in row 89"),
        ("patient", "a value for each sample"),
        (np.ones((90, 2)), "one column"),
        (pd.Series(range(90))[::-1], "different orders"),
    ],
)
def test_bad_groups_are_named(groups, message):
    X, y, _ = triplicates()
    with pytest.raises(ValueError, match=message):
        HDLSSClassifier().fit(pd.DataFrame(X), y, groups=groups)


def test_metadata_routing_needs_no_request(make):
    X, y, subjects = triplicates()
    with config_context(enable_metadata_routing=True):
        fits = cross_validate(
            make_pipeline(StandardScaler(), make()),
            X,
            y,
            cv=GroupKFold(3),
            params={"groups": subjects},
            return_estimator=True,
        )["estimator"]
    assert np.mean([fit[-1].estimated_error_ for fit in fits]) > 0.3


class OwnFit(HDLSSClassifier):
    def fit(self, X, y):
        return super().fit(X, y)


@pytest.mark.parametrize(
    ("method", "is_grouped"),
    [
        (HDLSSClassifier(), True),
        (make_pipeline(StandardScaler(), HDLSSClassifier()), True),
        (GridSearchCV(HDLSSClassifier(), {"max_features": [200]}, cv=2), True),
        (OwnFit(), False),
    ],
)
def test_evaluate_passes_groups_to_those_that_take_them(method, is_grouped):
    X, y, subjects = triplicates()
    result = evaluate(X, y, method, groups=subjects, **QUICK)
    confidence = result.probabilities.max(axis=1).mean()
    assert (confidence < 0.7) == is_grouped


def test_evaluate_takes_groups_with_a_method_that_cannot_route_them():
    X, y, subjects = triplicates()
    result = evaluate(
        X, y, AdaBoostClassifier(n_estimators=2), groups=subjects, **QUICK
    )
    assert result.n_groups == 30


def test_evaluate_still_takes_two_sites():
    X, y, _ = triplicates()
    result = evaluate(X, y, groups=np.arange(90) // 45, n_repeats=1, verbose=False)
    assert result.n_folds == 2
