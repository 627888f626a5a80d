"""The blocks that a user would publish, and the published procedure's own settings."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import adjusted_rand_score

import hdlss
from hdlss import BayesianBlockClassifier, BlockLDA, plot
from hdlss.covariance import BlockStructure

y = np.arange(80) % 2


def tight_and_loose():
    """Five features that belong together, 60 that are interchangeable, and noise."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(80, 120))
    X[:, :5] += 2 * rng.normal(size=(80, 1)) + 4 * y[:, None]
    X[:, 5:65] += 2 * rng.normal(size=(80, 1)) + 3 * y[:, None]
    return pd.DataFrame(X).add_prefix("g")


@pytest.mark.parametrize("kind", [BlockLDA, BayesianBlockClassifier])
def test_table_names_the_features_and_tells_a_real_block_from_an_arbitrary_cut(
    kind, tmp_path
):
    model = kind().fit(tight_and_loose(), y)
    table = model.block_table()
    assert set(table["feature"]) == set(model.feature_names_in_[model.support_])
    assert table["pvalue"].is_monotonic_increasing
    assert_allclose(table["weight"], model.block_weights_[table["block"]])
    by_name = table.set_index("feature")
    assert by_name.loc["g0", ["size", "stability"]].tolist() == [5, 1]
    assert by_name["stability"].filter(regex="^g[1-5].$").mean() < 0.5
    assert not model.block_table(100)["selected"].all()
    hdlss.save(model, tmp_path / "model.hdlss")
    assert hdlss.load(tmp_path / "model.hdlss").block_table().equals(table)


def test_given_blocks_keep_their_names_and_claim_no_stability():
    model = BlockLDA(blocks={"p53": ["g0", "g1"]}).fit(tight_and_loose(), y)
    own = model.block_table().query("name == 'p53'")
    assert own["feature"].tolist() == ["g0", "g1"]
    assert own["stability"].isna().all()


def test_plots_name_the_features():
    model = BlockLDA().fit(tight_and_loose(), y)
    labels = " ".join(
        t.get_text() for t in plot.block_strengths(model).get_yticklabels()
    )
    assert all(f"g{number}" in labels for number in range(65))
    ordered = plot.skeleton(model.structure_, max_features=30)[1]
    assert all(t.get_text().startswith("g") for t in ordered.get_yticklabels())


def test_merged_blocks_repeat_between_seeds_where_cut_ones_do_not():
    X = tight_and_loose().iloc[:, 5:65]

    def agreement(method):
        fits = (BlockStructure(method=method, random_state=s).fit(X, y) for s in (0, 1))
        return adjusted_rand_score(*(own.labels_ for own in fits))

    assert agreement("merge") > 0.8
    assert agreement("cuthill_mckee") < 0.5


@pytest.mark.parametrize("n_noise", [0, 400])
def test_published_structure_seeks_edges_beyond_groups_of_a_hundred(n_noise):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(80, 150 + n_noise))
    X[:, :150] += 1.5 * rng.normal(size=(80, 1))
    whole = BlockStructure.published(n_bootstraps=0, ungrouped_size=200).fit(X)
    exact = hdlss.covariance.graphical_lasso(np.corrcoef(X.T), whole.alpha_).n_edges
    assert whole.skeleton_.nnz / 2 == pytest.approx(exact, rel=0.02)
    assert BlockStructure(n_bootstraps=0).fit(X).skeleton_.nnz / 2 < 0.9 * exact


def test_published_rule_has_no_ridge_unless_a_block_is_singular():
    X = tight_and_loose().to_numpy()[:, :5]
    model = BlockLDA.published(blocks=[range(5)]).fit(X, y)
    fisher = LinearDiscriminantAnalysis().fit(X, y).coef_
    assert_allclose(model.coef_ / fisher, (model.coef_ / fisher).mean(), rtol=1e-9)
    twice = X[:, [0, 0, 1]]
    assert BlockLDA.published(blocks=[range(3)]).fit(twice, y).score(twice, y) > 0.7


def test_the_search_limit_can_be_set_and_is_shown_but_does_not_bind_the_default():
    X = np.random.default_rng(0).normal(size=(80, 400))
    X[:, :140] += 1.2 * y[:, None]
    limited = BlockLDA.published(blocks=[]).fit(X, y)
    wider = BlockLDA.published(blocks=[], share=0.8).fit(X, y)
    assert limited.support_.sum() == 40
    assert "limit" in plot.higher_criticism_curve(limited).get_title()
    assert not plot.higher_criticism_curve(wider).get_title()
    for model in wider, BlockLDA(blocks=[]).fit(X, y):
        assert 130 < model.support_.sum() < 180


def test_a_chance_direction_of_many_weak_blocks_does_not_outvote_a_few_strong_ones():
    rng, labels = np.random.default_rng(0), np.arange(1040) % 2
    X, shared = rng.normal(size=(1040, 1500)), rng.normal(size=1040)
    shared[:40] += 0.9 * labels[:40]
    X[:, :3] += 2.5 * labels[:, None]
    X[:, 3:600] += shared[:, None]
    model = BlockLDA(max_block_size=1).fit(X[:40], labels[:40])
    assert model.score(X[40:], labels[40:]) > 0.93
