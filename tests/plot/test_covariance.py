import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from hdlss import plot
from hdlss.covariance import BlockStructure, GraphicalLassoCV, graphical_lasso_path
from hdlss.datasets import make_block_gaussian

X, y = make_block_gaussian(
    150, 20, block_size=4, separation=0, shuffle=True, random_state=0
)


def test_skeleton_before_and_after_with_blocks(ax):
    structure = BlockStructure().fit(X, y)
    before, after = plot.skeleton(structure, axes=[ax, ax.figure.add_subplot()])
    edges, order = structure.skeleton_.toarray(), structure.order_
    for axes, expected in [(before, edges), (after, edges[np.ix_(order, order)])]:
        drawn = np.zeros_like(edges)
        drawn[tuple(axes.collections[0].get_offsets().T.astype(int))] = True
        assert_array_equal(drawn, expected)
    outlines = [patch.get_bbox().bounds for patch in after.patches]
    assert outlines == [(4 * i - 0.5, 4 * i - 0.5, 4, 4) for i in range(5)]


def test_path_draws_partial_correlations(ax):
    path = graphical_lasso_path([[1, 0.6], [0.6, 1]], [0.7, 0.1, 0.4])
    (line,) = plot.penalty_path(path, ax=ax).lines
    assert_allclose(line.get_xydata(), [[0.1, 0.5], [0.4, 0.2], [0.7, 0]], atol=1e-4)


def test_path_without_edges(ax):
    assert not plot.penalty_path(graphical_lasso_path(np.eye(3)), ax=ax).lines


@pytest.mark.parametrize(
    ("criterion", "key"), [("cv", "mean_test_score"), ("ebic", "ebic")]
)
def test_search_draws_its_criterion_and_choice(ax, criterion, key):
    search = GraphicalLassoCV(criterion=criterion).fit(X)
    curve, choice = plot.penalty_path(search, ax=ax).lines
    assert_array_equal(curve.get_ydata(), search.cv_results_[key])
    assert choice.get_xdata()[0] == search.alpha_


@pytest.mark.parametrize("draw", [plot.skeleton, plot.penalty_path])
def test_wrong_object_is_refused(draw):
    with pytest.raises(TypeError, match=r"BlockStructure|GraphicalLassoCV"):
        draw(np.eye(3))
