import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.metrics import adjusted_rand_score

from hdlss._utils.threads import Workers
from hdlss.corex import CorEx
from hdlss.corex._inputs import Inputs
from hdlss.corex._solver import solve
from hdlss.datasets import make_latent_classification

X, _, TRUTH = make_latent_classification(
    90, 300, n_factors=12, shuffle=True, return_truth=True, random_state=0
)
X = X * np.geomspace(1e-9, 1e9, 300)


def planted_states(n_states, seed=0):
    """Five factors of twelve features each: the features' levels and their factors."""
    rng = np.random.default_rng(seed)
    clusters = np.repeat(np.arange(5), 12)
    states = rng.integers(n_states, size=(150, 5))[:, clusters]
    meanings = np.array([rng.permutation(n_states) for _ in clusters])
    return meanings[np.arange(60), states], clusters, rng


@pytest.mark.parametrize("structure", ["overlapping", "tree"])
@pytest.mark.parametrize("n_components", [12, 18, "auto"])
def test_recovers_planted_groups_and_leaves_noise_out(n_components, structure):
    model = CorEx(n_components, structure=structure).fit(X)
    assert adjusted_rand_score(TRUTH.clusters, model.clusters_) > 0.95
    assert np.mean(model.clusters_[TRUTH.clusters < 0] == -1) > 0.97
    assert model.n_components_ == (12 if n_components == "auto" else n_components)


def test_states_are_the_planted_ones():
    states = CorEx(12, output="states").fit_transform(X)
    agreement = np.abs(np.corrcoef(states.T, TRUTH.states.T)[:12, 12:])
    assert agreement.max(axis=0).min() > 0.9


def test_published_procedure_improves_with_restarts():
    driven = TRUTH.clusters >= 0
    one, many = (
        CorEx(12, init="random", significance=1, n_init=n).fit(X[:, driven])
        for n in (1, 10)
    )
    assert many.total_correlation_.sum() > one.total_correlation_.sum()
    assert adjusted_rand_score(TRUTH.clusters[driven], many.clusters_) > 0.9


@pytest.mark.parametrize("n_states", [2, 3, 4])
def test_mixed_marginals_with_gaps_and_any_number_of_states(n_states):
    levels, clusters, rng = planted_states(n_states)
    noisy = np.where(rng.random(levels.shape) < 0.25, levels[::-1], levels)
    frame = pd.DataFrame(2.5 * levels + rng.standard_normal(levels.shape))
    for column in range(0, 60, 2):
        frame[column] = np.array(["c", "a", "d", "b"])[noisy[:, column]]
    frame = frame.mask(rng.random(frame.shape) < 0.05)
    model = CorEx(5, n_states=n_states).fit(frame)
    assert adjusted_rand_score(clusters, model.clusters_) > 0.95


def test_total_correlation_of_copies_has_its_closed_form():
    copies = np.tile(np.arange(4000)[:, None] % 2, 5)
    model = CorEx(1, marginals="discrete").fit(copies)
    assert_allclose(model.total_correlation_, 4 * np.log(2), rtol=0.01)
    assert_allclose(model.mutual_information_, np.log(2), rtol=0.01)


def test_attributes_agree_with_each_other():
    model = CorEx(14).fit(X)
    assert model.alpha_.shape == model.mutual_information_.shape == (14, 300)
    assert 0 == model.alpha_.min() < model.alpha_.max() == 1
    assert (np.diff(model.total_correlation_) <= 0).all()
    assert model.converged_
    assert len(model.total_correlation_history_) == model.n_iter_
    total = model.total_correlation_.sum()
    assert_allclose([model.total_correlation_history_[-1], model.score(X)], total)


def test_tree_gives_each_feature_to_its_most_informative_factor():
    model = CorEx(12, structure="tree", significance=1).fit(X)
    assert_array_equal(model.alpha_.sum(axis=0), 1)
    held = (model.alpha_ * model.mutual_information_).sum(axis=0)
    assert_allclose(held, model.mutual_information_.max(axis=0))


def test_zero_tolerance_runs_every_iteration():
    model = CorEx(3, tol=0, max_iter=17).fit(X)
    assert (model.n_iter_, model.converged_) == (17, False)


@pytest.mark.parametrize(("n_states", "width"), [(2, 1), (3, 3)])
def test_outputs_are_forms_of_one_posterior(n_states, width):
    model = CorEx(4, n_states=n_states).fit(X)
    posterior = model.factor_probabilities(X)
    probabilities = posterior[..., -width:].reshape(90, -1)
    assert_allclose(expit(model.transform(X)), probabilities, atol=1e-12)
    assert len(model.get_feature_names_out()) == 4 * width
    model.set_params(output="probabilities")
    assert_allclose(model.transform(X), probabilities)
    model.set_params(output="states").set_output(transform="pandas")
    assert_array_equal(model.transform(X), posterior.argmax(axis=2))


@pytest.mark.parametrize("shape", [(60, 2000), (400, 15)])
def test_noise_is_unassigned_and_explains_nothing_new(shape):
    noise, new = np.random.default_rng(0).standard_normal((2, *shape))
    model = CorEx(8).fit(noise)
    assert_array_equal(model.clusters_, -1)
    assert model.factor_table().empty
    assert model.score(new) < 0.01
    assert CorEx().fit(noise).n_components_ == 1


@pytest.mark.parametrize("options", [{}, {"n_components": 5, "n_init": 3}])
def test_threads_change_nothing(options):
    wide = make_latent_classification(40, 1300, random_state=0)[0]
    one, two = (CorEx(n_jobs=n, **options).fit_transform(wide) for n in (1, 2))
    assert_array_equal(one, two)


def test_table_gives_each_feature_its_direction():
    frame = pd.DataFrame(X).add_prefix("gene")
    model = CorEx(12).fit(frame)
    table, log_odds = model.factor_table(4), model.transform(frame)
    assert table["factor"].tolist() == np.repeat(range(12), 4).tolist()
    for row in table.itertuples():
        correlation = np.corrcoef(frame[row.feature], log_odds[:, row.factor])[0, 1]
        assert row.direction * correlation > 0.5
    assert len(model.factor_table(None)) == np.sum(model.clusters_ >= 0)


@pytest.mark.parametrize("shape", [(2, 1), (2, 50), (5, 2), (50, 1)])
def test_tiny_data(shape):
    tiny = np.random.default_rng(0).standard_normal(shape)
    for model in (CorEx(), CorEx(7, n_states=3)):
        assert np.isfinite(model.fit_transform(tiny)).all()


def test_overflow_stops_the_fit_in_its_first_iteration():
    values = np.random.default_rng(0).standard_normal((5, 20)) * 1e200
    settings = CorEx(init="random", max_iter=1)._settings()
    inputs = Inputs(values, np.zeros(5, dtype=np.int32))
    with pytest.raises(FloatingPointError, match=r"iteration 1: .*overflowed"):
        solve(inputs, None, 2, settings, np.random.RandomState(0), Workers())


def test_request_past_the_limits_is_refused():
    with pytest.raises(ValueError, match="Set n_components to at most 2,000"):
        CorEx(10**9).fit(X)
