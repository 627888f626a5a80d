import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import ttest_ind

from hdlss import BlockLDA
from hdlss.covariance import BlockStructure
from hdlss.datasets import make_sparse_weak
from hdlss.feature_selection import HigherCriticismSelector
from hdlss.stats import higher_criticism


def test_single_features_give_donoho_and_jins_rule():
    X, y = make_sparse_weak(random_state=0)
    selector = HigherCriticismSelector(squash=False).fit(
        np.column_stack([X, np.ones(100)]), y
    )
    expected = ttest_ind(X[y == 0], X[y == 1]).pvalue
    assert_allclose(selector.pvalues_, [*expected, 1], rtol=1e-5)
    assert_array_equal(
        selector.get_support(), [*higher_criticism(expected).selected, False]
    )


@pytest.mark.parametrize("learnt", [False, True])
def test_blocks_of_any_sizes_are_kept_whole(learnt):
    X, y, truth = make_sparse_weak(
        150, 1200, strength=8, block_size=6, return_truth=True, random_state=0
    )
    kept = np.random.default_rng(0).random(1200) < 0.8
    blocks = BlockStructure() if learnt else truth.clusters[kept]
    frame = pd.DataFrame(X[:, kept]).add_prefix("g")
    selector = (
        HigherCriticismSelector(blocks).set_output(transform="pandas").fit(frame, y)
    )
    assert np.mean(selector.get_support() == truth.informative[kept]) > 0.98
    assert_array_equal(selector.transform(frame), frame.loc[:, selector.get_support()])


@pytest.mark.parametrize("options", [{}, {"alpha": 0.3, "block_size": 5}])
@pytest.mark.parametrize("make", [HigherCriticismSelector, BlockLDA])
def test_pvalues_of_learnt_blocks_hold_their_level(make, options):
    structure, y = (
        BlockStructure(n_bootstraps=3, threshold=0.6, **options),
        np.arange(40) % 2,
    )
    noise = np.random.default_rng(0).standard_normal((4, 40, 2000))
    pvalues = np.concatenate(
        [make(blocks=structure).fit(X, y).block_pvalues_ for X in noise]
    )
    assert 0.005 < np.mean(pvalues < 0.01) < 0.02


def test_gap_is_refused_by_name():
    frame = pd.DataFrame({"a": [1, 2, 3, 4], "b": [1, 2, np.nan, 4]})
    with pytest.raises(ValueError, match="NaN in row 2, column 'b'"):
        HigherCriticismSelector().fit(frame, [0, 0, 1, 1])
