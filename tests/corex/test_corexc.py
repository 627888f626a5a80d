import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import mutual_info_score
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from hdlss.corex import CorExC
from hdlss.datasets import make_latent_classification

X, y, TRUTH = make_latent_classification(100, 200, return_truth=True, random_state=0)
PUBLISHED = {"label_weight": 1, "anchor": False, "significance": 1, "init": "random"}


@pytest.fixture
def ranked():
    """Ranks five factors whose ties to the label and to four features are known."""
    model = CorExC(5, anchor=False).fit(X[:, :4], y)
    model.label_alpha_ = np.array([0, 0.2, 0, 0.9, 0.5])
    model._information = np.array([0.3, 0.4, 0.5, 0.05, 0.2])
    model.label_factors_ = np.array([3])
    model.alpha_ = np.array(
        [[0, 0, 0, 1], [0, 0, 0, 0], [1, 1, 0, 0], [0.1, 0.2, 1, 0], [0, 0.5, 0, 0]]
    )
    return lambda ranking: model.set_params(ranking=ranking)._ranked_factors().tolist()


def test_rankings_follow_the_procedures(ranked):
    assert ranked("alpha_nonzero") == [3, 4, 1]
    assert ranked("alpha") == [3, 4, 1, 0, 2]
    assert ranked("mi") == [4, 1, 3, 0, 2]
    assert ranked("bidirectional") == [2, 3]


@pytest.mark.parametrize("ranking", ["alpha", "alpha_nonzero", "mi", "bidirectional"])
def test_first_factor_is_the_labels(ranking):
    first = CorExC(10, ranking=ranking, keep=1).fit_transform(X, y)
    assert np.corrcoef(first[:, 0], TRUTH.states[:, 0])[0, 1] > 0.9


@pytest.mark.parametrize(("keep", "count"), [(0.3, 3), (0.31, 4), (1.0, 10), (99, 10)])
def test_keep_takes_the_top(keep, count):
    kept = CorExC(10, keep=keep).fit_transform(X, y)
    assert_array_equal(kept, CorExC(10).fit_transform(X, y)[:, :count])


def test_transform_never_sees_the_label():
    assert_array_equal(CorExC(5).fit_transform(X, y), CorExC(5).fit(X, y).transform(X))
    shuffled = np.random.default_rng(0).permutation(y)
    pipeline = make_pipeline(CorExC(5), LogisticRegression(max_iter=1000))
    assert cross_val_score(pipeline, X, shuffled).mean() < 0.62


def test_weight_and_anchor_make_the_label_count_among_thousands():
    wide, labels = make_latent_classification(
        80, 3000, features_per_factor=200, random_state=0
    )
    wide = wide[:, 195:]  # five features are left that bear on the label

    def tie(**options):
        states = CorExC(4, **options).fit(wide, labels)._factors.solution.posterior
        return max(mutual_info_score(labels, own) for own in states.argmax(axis=0))

    assert tie(**PUBLISHED) < 0.1
    assert tie(**{**PUBLISHED, "label_weight": 3000}) > 0.6
    assert tie() > 0.6


def test_each_class_gets_an_anchor():
    labels = np.array(["a", "b", "c", "d"])[TRUTH.states[:, :2] @ [1, 2]]
    model = CorExC(1).fit(X, labels)
    assert_allclose(model.label_alpha_, np.ones(4))
    assert sorted(model._ties()["class"]) == ["a", "b", "c", "d"]


@pytest.mark.parametrize("n_states", [2, 3])
def test_table_says_in_which_class_a_feature_is_higher(n_states):
    table = (
        CorExC(n_states=n_states).fit(X, np.array(["well", "ill"])[y]).factor_table()
    )
    table = table[table["label_alpha"] == 1]
    assert len(set(table["feature"]) & set(range(10))) > 7
    inside = np.array(["well", "ill"])[y] == table["class"].iloc[0]
    gap = X[inside].mean(axis=0) - X[~inside].mean(axis=0)
    assert_array_equal(table["direction"], np.sign(gap[table["feature"]]))
