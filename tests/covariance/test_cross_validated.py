import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GroupKFold, cross_val_score

from hdlss.covariance import GraphicalLasso, GraphicalLassoCV, _solver
from hdlss.datasets import make_block_gaussian

X, _, TRUTH = make_block_gaussian(
    150, 30, block_size=3, separation=0, return_truth=True, random_state=0
)
ALPHAS = [0.6, 0.3, 0.1, 0.03]


def test_scores_are_those_of_separate_fits():
    folds, groups = GroupKFold(3), np.arange(150) % 7
    search = GraphicalLassoCV(alphas=ALPHAS[::-1], cv=folds).fit(X, groups=groups)
    expected = np.array(
        [cross_val_score(GraphicalLasso(a), X, cv=folds, groups=groups) for a in ALPHAS]
    )
    assert search.cv_results_["alphas"].tolist() == ALPHAS
    assert_allclose(search.cv_results_["split1_test_score"], expected[:, 1], rtol=1e-4)
    assert search.alpha_ == ALPHAS[expected.mean(axis=1).argmax()]
    refit = GraphicalLasso(search.alpha_).fit(X)
    assert_allclose(search.get_precision(), refit.get_precision(), atol=1e-3)


def test_extended_bic_follows_its_formula():
    search = GraphicalLassoCV(alphas=ALPHAS, criterion="ebic", gamma=0.3).fit(X)
    for alpha, found in zip(ALPHAS, search.cv_results_["ebic"], strict=True):
        model = GraphicalLasso(alpha).fit(X)
        edges = np.count_nonzero(np.triu(model.get_precision(), 1))
        expected = -300 * model.score(X) + edges * (np.log(150) + 1.2 * np.log(30))
        assert found == pytest.approx(expected, rel=1e-4)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("criterion", ["cv", "ebic"])
def test_grid_follows_the_data_and_finds_the_peak(criterion):
    search = GraphicalLassoCV(criterion=criterion).fit(X)
    fine = GraphicalLassoCV(criterion=criterion, alphas=np.geomspace(1, 0.02, 60)).fit(
        X
    )
    assert search.alpha_ == pytest.approx(fine.alpha_, rel=0.2)
    scaled = GraphicalLassoCV(criterion=criterion, n_jobs=2).fit(1e6 * X)
    assert scaled.alpha_ == pytest.approx(1e12 * search.alpha_)


def test_extended_bic_finds_the_planted_edges_and_few_others():
    found = GraphicalLassoCV(criterion="ebic").fit(X).get_precision() != 0
    planted = TRUTH.clusters[:, None] == TRUTH.clusters
    assert found[planted].all()
    assert found[~planted].mean() < 0.03


@pytest.mark.parametrize(
    ("alphas", "edge"), [([0.6, 0.4], "smallest"), ([0.02, 0.01], "largest")]
)
def test_edge_of_the_grid_warns(alphas, edge):
    with pytest.warns(UserWarning, match=f"edge of the grid, the {edge}"):
        GraphicalLassoCV(alphas=alphas).fit(X)


@pytest.mark.filterwarnings("ignore:The best penalty")
def test_unconverged_fit_is_never_chosen():
    with pytest.warns(ConvergenceWarning, match="passed over"):
        search = GraphicalLassoCV(alphas=[5.0, 0.1], max_iter=1).fit(X)
    table = search.cv_results_
    assert table["mean_test_score"][1] > table["mean_test_score"][0]
    assert_array_equal(table["converged"], [True, False])
    assert search.alpha_ == 5
    with pytest.raises(ValueError, match="none of the penalties"):
        GraphicalLassoCV(alphas=[0.1], max_iter=1).fit(X)


def test_search_ends_where_a_component_is_too_large(monkeypatch):
    monkeypatch.setattr(_solver, "MAX_COMPONENT_SIZE", 12)
    with pytest.warns(
        UserWarning, match="search ends above|edge of the grid"
    ) as caught:
        assert GraphicalLassoCV().fit(X).converged_
    assert "features connected" in str(caught[0].message)
