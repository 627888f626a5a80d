import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import GridSearchCV

from hdlss import BayesianBlockClassifier, BlockLDA
from hdlss.covariance import BlockStructure
from hdlss.datasets import make_block_gaussian

X, y = make_block_gaussian(60, 7, block_size=3, random_state=0)
FRAME = pd.DataFrame(X, columns=list("abcdefg"))


@pytest.fixture(params=[BlockLDA, BayesianBlockClassifier])
def make(request):
    return request.param


@pytest.mark.parametrize(
    ("blocks", "names"),
    [
        ([[0, 1, 2], range(3, 6)], [0, 1]),
        (np.arange(6).reshape(2, 3), [0, 1]),
        ({"p53": ["a", "b", "c"], "wnt": {"d", "e", "f"}}, ["p53", "wnt"]),
        (pd.Series({"p53": ["a", "b", "c"], "wnt": ["d", "e", "f"]}), ["p53", "wnt"]),
        ([4, 4, 4, 9, 9, 9, -1], [4, 9]),
        (pd.Series([-1, 9, 4, 9, 4, 9, 4], index=list("gfaebdc")), [4, 9]),
    ],
)
def test_every_form_gives_the_same_blocks(make, blocks, names):
    model = make(blocks=blocks, calibrate=False).fit(FRAME, y)
    assert [block.tolist() for block in model.blocks_] == [[0, 1, 2], [3, 4, 5], [6]]
    assert model.block_names_ == [*names, None]
    assert model.structure_ is None
    plain = make(blocks=[[6], [5, 4, 3], [2, 1, 0]], calibrate=False).fit(FRAME, y)
    assert_allclose(model.decision_function(FRAME), plain.decision_function(FRAME))


def test_overlaps_and_absent_names_are_reported(make):
    with pytest.warns(UserWarning, match="overlap in 1 place"):
        model = make(blocks=[["a", "b"], ["b", "c"]]).fit(FRAME, y)
    assert [block.tolist() for block in model.blocks_[:2]] == [[0, 1], [2]]
    with pytest.warns(UserWarning, match="such as 'TP53'"):
        make(blocks=[["a", "TP53"]]).fit(FRAME, y)


def test_pathway_wider_than_the_sample_is_found(make):
    wide, labels = make_block_gaussian(
        240,
        1600,
        block_size=80,
        correlation=0.1,
        n_informative_blocks=1,
        separation=6,
        random_state=0,
    )
    wide[:, 5] = 0
    model = make(blocks=np.arange(1600) // 80).fit(wide[:40], labels[:40])
    assert len(model.blocks_[0]) == 79
    assert model.block_pvalues_.argmin() == 0
    assert model.score(wide[40:], labels[40:]) > 0.9


def test_structure_is_cloned_and_can_be_searched(make):
    structure = BlockStructure(block_size=2)
    model = make(blocks=structure).fit(X, y)
    assert [len(block) for block in model.blocks_] == [2, 2, 2, 1]
    assert not hasattr(structure, "blocks_")
    search = GridSearchCV(model, {"blocks__block_size": [3]}, cv=2).fit(X, y)
    assert len(search.best_estimator_.structure_.blocks_) == 3


@pytest.mark.parametrize(
    ("data", "blocks", "message"),
    [
        (X, [[0, 7]], "position 7"),
        (X, [[-1]], "position -1"),
        (X, [[0.5]], "not a name or a position"),
        (X, [["a"]], "no column names"),
        (FRAME, [["A"]], "No name in blocks"),
        (X, [0, 1], "7 block numbers"),
        (np.tile(X, 80), [range(560)], "limit is 500"),
    ],
)
def test_bad_blocks_are_named(make, data, blocks, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make(blocks=blocks).fit(data, y)
