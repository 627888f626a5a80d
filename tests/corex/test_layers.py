"""Sparse counts, equation 3.2 and further layers, against planted truth."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import adjusted_rand_score

from hdlss import plot
from hdlss.corex import CorEx


@pytest.mark.parametrize("marginals", ["auto", "gaussian"])
def test_independent_sparse_counts_explain_nothing(marginals):
    rng = np.random.default_rng(0)
    X = rng.poisson(8, (100, 300)) * (rng.random((100, 300)) < 0.05)
    model = CorEx(5, marginals=marginals).fit(X)
    assert model.total_correlation_.min() >= 0
    assert (model.clusters_ == -1).all()
    assert model.score(X) == pytest.approx(model.total_correlation_.sum(), abs=1e-6)


def test_groups_of_sparse_counts_are_found():
    rng, groups = np.random.default_rng(0), np.arange(60) // 15
    present = rng.random((200, 4)) < 0.2
    found = rng.random((200, 60)) < np.where(present[:, groups], 0.6, 0.02)
    X = np.column_stack(
        [found * rng.geometric(0.05, found.shape), rng.normal(size=(200, 5))]
    )
    model = CorEx().fit(X)
    assert adjusted_rand_score(np.append(groups, [9] * 5), model.clusters_) > 0.95
    assert_allclose(model.transform(X[:1]), model.transform(X)[:1])


def nested(n=300):
    """Two causes, each of three factors, each of eight features."""
    rng = np.random.default_rng(0)
    factors = rng.integers(2, size=(n, 2)).repeat(3, axis=1) ^ (
        rng.random((n, 6)) < 0.15
    )
    return 2.5 * factors.repeat(8, axis=1) + rng.normal(size=(n, 48))


def test_the_published_procedure_finds_independent_groups():
    X = nested()[:, [*range(8), *range(24, 32)]]
    model = CorEx.published(2, n_init=3).fit(X)
    assert (
        adjusted_rand_score(
            np.arange(16) // 8,
            (model.alpha_ * model.mutual_information_).argmax(axis=0),
        )
        == 1
    )


def test_a_second_layer_finds_what_the_factors_share():
    X = nested()
    model = CorEx(6, upper_layers=[2, 1]).fit(X)
    assert adjusted_rand_score(np.arange(48) // 8, model.clusters_) == 1
    parents = model.layers_[0].clusters_[model.clusters_]
    assert adjusted_rand_score(np.arange(48) // 24, parents) == 1
    assert [Z.shape[1] for Z in model.transform_layers(X)] == [6, 2, 1]
    ax = plot.factor_tree(model)
    assert (len(ax.get_yticklabels()), len(ax.lines)) == (6, 6)


def test_equation_3_2_does_not_count_a_factor_of_spreads_twice():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 20)) * rng.choice([1, 3], (300, 1))
    one, three = (CorEx.published(m).fit(X).total_correlation_.sum() for m in (1, 3))
    assert three < 1.2 * one
