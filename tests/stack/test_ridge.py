"""The one ridge, against scikit-learn's on explicitly adjusted rows."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.feature_selection import f_classif
from sklearn.linear_model import Ridge

from hdlss import HDLSSClassifier
from hdlss._utils.threads import Workers
from hdlss.stack._problem import Fold, Table, pose
from hdlss.stack._ridge import Ridges, fit_ridges
from hdlss.stats._separation import f_scores

POWERS = 0, 0.5, 2


def posed(n_features, n_classes, has_covariate, has_studies):
    rng, y = np.random.default_rng(0), np.arange(45) % 5 % n_classes
    age, studies = rng.normal(size=(45, int(has_covariate))), np.arange(45) // 15
    X = rng.normal(size=(45, n_features)) + y[:, None] * (np.arange(n_features) < 5)
    X += age @ rng.normal(size=(age.shape[1], n_features))
    cohorts = studies if has_studies else None
    training = HDLSSClassifier()._training(X, y, None, cohorts, None, Workers())[0]
    rows = np.arange(45) % 4 > 0
    table = Table.of(training.seen_by(rows))
    (problem,) = pose(table, [Fold(training, rows, age)], Workers())
    return training, table, problem, rows, y


@pytest.mark.parametrize("has_studies", [False, True])
@pytest.mark.parametrize("has_covariate", [False, True])
@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("n_features", [12, 100, 900])
def test_a_fold_is_a_weighted_ridge(n_features, n_classes, has_covariate, has_studies):
    _, table, problem, rows, y = posed(
        n_features, n_classes, has_covariate, has_studies
    )
    (held_out,), slopes = fit_ridges(table, [problem], Ridges(POWERS), Workers())
    adjusted = table.versions[0] - problem.fold.terms @ problem.coefficients
    weights = rows.sum() / n_classes / np.bincount(y[rows])[y[rows]]
    assert_allclose(weights @ adjusted[rows], 0, atol=1e-9)
    for at, power in enumerate(POWERS):
        Z = adjusted * (
            emphasis := (problem.f_scores / problem.f_scores.max()) ** power
        )
        trace = weights @ np.square(Z[rows]).sum(axis=1)
        peer = Ridge((0.1 + 0.9 * min(power, 1)) * trace / rows.sum())
        peer.fit(Z[rows], np.eye(n_classes)[y[rows]] - 1 / n_classes, weights)
        assert_allclose(slopes[at], (peer.coef_ * emphasis).T, atol=1e-5)
        assert_allclose(held_out[0, at], peer.predict(Z[~rows]), atol=1e-4)


@pytest.mark.parametrize("has_studies", [False, True])
@pytest.mark.parametrize("has_covariate", [False, True])
def test_the_f_scores_are_those_of_the_adjusted_rows(has_covariate, has_studies):
    _, table, problem, rows, y = posed(100, 3, has_covariate, has_studies)
    Z, y = (
        (table.versions[0] - problem.fold.terms @ problem.coefficients)[rows],
        y[rows],
    )
    means = np.array([Z[y == code].mean(axis=0) for code in range(3)])
    within = np.square(Z - means[y]).sum(axis=0)
    moderated = within + 4 * np.median(within) / (len(y) - 3)
    expected = means.var(axis=0) / moderated
    assert np.corrcoef(problem.f_scores, expected)[0, 1] > 1 - 1e-9


def test_a_fold_removes_the_least_squares_offsets_of_the_studies():
    training, table, problem, rows, y = posed(100, 2, False, True)
    Z = table.versions[0] - problem.fold.terms @ problem.coefficients
    design = np.column_stack([np.eye(3)[training.samples.studies], y])
    offsets = np.linalg.lstsq(design[rows], Z[rows], rcond=None)[0][:3]
    assert_allclose(np.ptp(offsets, axis=0), 0, atol=1e-9)


def test_unmoderated_f_scores_are_the_analysis_of_variance():
    X, y = np.random.default_rng(0).normal(size=(30, 9)), np.arange(30) % 3
    means = np.array([X[y == code].mean(axis=0) for code in range(3)])
    between, within = 30 * means.var(axis=0) / 2, np.square(X - means[y]).sum(axis=0)
    assert_allclose(f_scores(between, within, 27), f_classif(X, y)[0], rtol=1e-4)
