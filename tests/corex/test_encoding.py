import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from hdlss.corex import CorEx, CorExClassifier, CorExSelector

_rng = np.random.default_rng(0)
y = _rng.integers(2, size=80)
FRAME = pd.DataFrame(
    {
        "grade": np.where(y, 7, _rng.choice([-1, 3], 80)),
        "size": y + 0.3 * _rng.standard_normal(80),
        "site": np.array(["left", "right"])[y],
        "smoker": y == 1,
        "stage": pd.Categorical(np.array(["I", "II"])[y]),
        "same": "x",
    }
)
KINDS = ["discrete", "gaussian", "discrete", "discrete", "discrete", "discrete"]


def test_every_way_to_name_the_marginals_agrees():
    expected = CorEx(1, marginals=KINDS).fit_transform(FRAME)
    assert abs(np.corrcoef(expected[:, 0], y)[0, 1]) > 0.95
    for marginals, X in [
        ({"grade": "discrete"}, FRAME),
        ("auto", FRAME.astype({"grade": "category"})),
        (KINDS, FRAME.to_numpy()),
        (KINDS, FRAME.to_numpy().tolist()),
        ({0: "discrete"}, FRAME.to_numpy()),
    ]:
        assert_allclose(CorEx(1, marginals=marginals).fit_transform(X), expected)


def test_unseen_level_counts_as_missing_but_minus_one_does_not():
    model = CorEx(1, marginals=KINDS).fit(FRAME)
    unseen = model.transform(FRAME.assign(site="middle", grade=99))
    assert_array_equal(unseen, model.transform(FRAME.assign(site=None, grade=np.nan)))
    assert (unseen != model.transform(FRAME.assign(site=None, grade=-1))).all()
    assert model.n_constant_features_ == 1


@pytest.mark.parametrize("names", [[0, 1, 2], [0, 2, 1]])
def test_groups_are_found_however_the_levels_are_named(names):
    rng = np.random.default_rng(0)
    levels = rng.integers(3, size=(100, 350))
    on = np.repeat(rng.random((100, 5)) < 0.5, 10, axis=1)
    planted = np.where(on, 1, rng.choice([0, 2], on.shape))
    levels[:, :50] = np.where(rng.random(on.shape) < 0.9, planted, levels[:, :50])
    model = CorEx(marginals="discrete").fit(np.array(names)[levels])
    assert model.n_components_ == 5
    assert (model.clusters_[:50] >= 0).all()


def test_nullable_columns():
    frame = FRAME.convert_dtypes().mask(np.eye(80, 6, dtype=bool))
    assert CorExClassifier(2, overrule="leak").fit(frame, y).score(frame, y) == 1


def test_classifier_screens_levels_that_have_no_order():
    rng = np.random.default_rng(0)
    X = rng.integers(3, size=(80, 200))
    X[:, 150] = np.where(y, 1, rng.choice([0, 2], 80))
    model = CorExClassifier(marginals="discrete", max_features=1).fit(X, y)
    assert model.support_[150]
    assert model.score(X, y) == 1


@pytest.mark.parametrize("output", ["default", "pandas"])
def test_selector_returns_text_as_given(output):
    selector = CorExSelector(2).set_output(transform=output).fit(FRAME, y)
    assert_array_equal(selector.transform(FRAME), FRAME.drop(columns="same"))


@pytest.mark.parametrize(
    ("marginals", "X", "message"),
    [
        (KINDS[:2], FRAME, "2 entries, but X has 6"),
        ({"sex": "discrete"}, FRAME, "'sex', which is no column"),
        (["poisson"] * 6, FRAME, "not 'poisson'"),
        (KINDS, FRAME.assign(grade=[np.inf, *y[1:]]), "infinity in row 0, .*'grade'"),
        (KINDS, FRAME.assign(size="big"), "Column 'size' .*'big'"),
        ("gaussian", FRAME, "Column 'site' "),
        ("auto", FRAME.assign(size=["<LOD", *FRAME["size"][1:].astype(str)]), "'<LOD'"),
        ("discrete", np.arange(300.0)[:, None], "300 levels"),
        ("discrete", np.arange(5), "2 dimensions"),
    ],
)
def test_bad_input_is_named(marginals, X, message):
    with pytest.raises(ValueError, match=message):
        CorEx(1, marginals=marginals).fit(X)


def test_reordered_columns_are_refused():
    with pytest.raises(ValueError, match="same order"):
        CorEx(1).fit(FRAME).transform(FRAME.iloc[:, ::-1])
