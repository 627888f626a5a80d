import io
import json
import pickle
import re
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import hdlss
from hdlss import BayesianBlockClassifier, BlockLDA, CorExClassifier, HDLSSClassifier
from hdlss.classification import DWD
from hdlss.covariance import BlockStructure
from hdlss.datasets import make_block_gaussian
from hdlss.persistence import ModelFileError, model_card

VERSION_1 = Path(__file__).with_name("version1")
EXPECTED = json.loads((VERSION_1 / "expected.json").read_text("utf-8"))
MODELS = [
    HDLSSClassifier(),
    HDLSSClassifier(max_features=np.int64(5), random_state=np.random.RandomState(1)),
    CorExClassifier(4),
    CorExClassifier(4, rule="thesis", marginals={"é39": "discrete"}, calibrate=False),
    BlockLDA(priors=np.array([0.2, 0.3, 0.5])),
    BlockLDA(covariance="graphical_lasso"),
    BlockLDA(blocks={"a": {"é0", "é1"}, 7: pd.Index(["é5", "é6"])}),
    BayesianBlockClassifier(),
    BayesianBlockClassifier(blocks=BlockStructure(0.4), covariance="shared"),
    BayesianBlockClassifier(blocks=[range(3), (4, 5)]),
]


@pytest.fixture(scope="module")
def data():
    X, y = make_block_gaussian(60, 40, n_classes=3, random_state=0)
    X[:, 39], X[::7, ::5] = X[:, 39] > 0, np.nan
    return pd.DataFrame(X).add_prefix("é"), np.array(["007", "=b", "c"])[y]


@pytest.fixture
def saved(data, tmp_path):
    hdlss.save(HDLSSClassifier().fit(*data), tmp_path / "m.hdlss")
    return tmp_path / "m.hdlss"


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, change(name, content))


@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
def test_a_loaded_model_is_the_same_model(model, data, tmp_path):
    X, y = data
    model = clone(model).fit(X, y)
    hdlss.save(model, tmp_path / "m")
    loaded = hdlss.load(tmp_path / "m")
    assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))
    assert_array_equal(loaded.predict(X), model.predict(X), strict=True)
    assert vars(loaded).keys() == vars(model).keys()
    hdlss.save(loaded, tmp_path / "again")
    assert (tmp_path / "again").stat().st_size > 1000
    assert_array_equal(hdlss.load(tmp_path / "again").support_, model.support_)
    if model.random_state == 0:
        refitted = clone(loaded).fit(X, y)
        assert_array_equal(refitted.predict_proba(X), model.predict_proba(X))


def test_categories_of_intervals_and_dates(data, tmp_path):
    X, y = data
    X = X.assign(
        band=pd.cut(X["é1"], 3),
        day=pd.Categorical(pd.to_datetime(1 * (y == "c"), unit="D")),
    )
    hdlss.save(
        model := CorExClassifier(4, calibrate=False, overrule="leak").fit(X, y),
        tmp_path / "m",
    )
    assert_array_equal(
        hdlss.load(tmp_path / "m").predict_proba(X), model.predict_proba(X)
    )


@pytest.mark.parametrize("dtype", [bool, np.int8, float, "category"])
def test_labels_keep_their_type(data, tmp_path, dtype):
    X, y = data[0].to_numpy(), pd.Series(data[1] == "c").astype(dtype)
    hdlss.save(model := HDLSSClassifier().fit(X, y), tmp_path / "m")
    loaded = hdlss.load(tmp_path / "m")
    assert_array_equal(loaded.predict(X), model.predict(X), strict=True)


@pytest.mark.parametrize("name", EXPECTED["probabilities"])
def test_version_1_files_still_open(name):
    model = hdlss.load(VERSION_1 / f"{name}.hdlss")
    X = pd.DataFrame(EXPECTED["X"], dtype=float)
    assert model.classes_.tolist() == EXPECTED["classes"]
    for predictor in (model, hdlss.CohortPredictor(model, min_coverage=0)):
        assert_allclose(predictor.predict_proba(X), EXPECTED["probabilities"][name])
    fresh = clone(model).fit(X, EXPECTED["y"])
    assert vars(model).keys() == vars(fresh).keys()


def test_an_interrupted_write_leaves_the_old_file(saved, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    before, model = saved.read_bytes(), hdlss.load(saved)
    monkeypatch.setattr(np, "save", interrupt)
    with pytest.raises(KeyboardInterrupt):
        hdlss.save(model, saved)
    assert saved.read_bytes() == before
    assert sorted(saved.parent.iterdir()) == [saved, Path(f"{saved}.private")]


def test_what_cannot_be_saved(saved):
    with pytest.raises(NotFittedError):
        hdlss.save(BlockLDA(), saved)
    with pytest.raises(TypeError, match="not DWD"):
        hdlss.save(DWD(), saved)
    with pytest.raises(TypeError, match="holds a object"):
        hdlss.save(hdlss.load(saved).set_params(verbose=object()), saved)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b'"format_version": 4', b'"format_version": 5', "version is 5.*Upgrade"),
        (b"hdlss-model", b"other", "not an hdlss model"),
        (b"ridge_rule", b"os.system", "'os.system', which is no part"),
        (b'"estimated_error_"', b'"__class__"', "no fitted attribute"),
        (b'"n_features_in_": 40', b'"n_features_in_": 4', "do not add up"),
    ],
)
def test_a_changed_document_is_refused(saved, old, new, message):
    rewrite(saved, lambda _, content: content.replace(old, new))
    with pytest.raises(ModelFileError, match=message):
        hdlss.load(saved)


def test_pickles_are_never_loaded(saved, tmp_path):
    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "sprung",)

    np.save(array := io.BytesIO(), np.array([Trap()]))
    rewrite(saved, lambda name, old: array.getvalue() if "npy" in name else old)
    with pytest.raises(ModelFileError, match="damaged"):
        hdlss.load(saved)
    saved.write_bytes(pickle.dumps(Trap()))
    with pytest.raises(ModelFileError, match="not an hdlss model"):
        hdlss.load(saved)
    assert not (tmp_path / "sprung").exists()


@settings(max_examples=60)
@given(st.floats(0, 1, exclude_max=True), st.booleans())
def test_damage_is_an_error_or_harmless(tmp_path_factory, share, cut):
    original = VERSION_1 / "BayesianBlockClassifier.hdlss"
    content = bytearray(original.read_bytes())
    place = int(share * len(content))
    content[place] ^= 0x10
    path = tmp_path_factory.mktemp("damaged") / "m"
    path.write_bytes(content[:place] if cut else content)
    try:
        model = hdlss.load(path)
    except ModelFileError:
        return
    assert not cut
    X = pd.DataFrame(EXPECTED["X"], dtype=float)
    assert_array_equal(model.predict_proba(X), hdlss.load(original).predict_proba(X))


def change_value(path, name, change):
    """Of the first number or array stored under this name."""
    with zipfile.ZipFile(path) as archive:
        found = re.search(
            rf'"{name}": ({{"array": (\d+)}}|[^,{{}}"]+)',
            archive.read("model.json").decode(),
        )
        if found[2]:
            member = f"arrays/{found[2]}.npy"
            np.save(
                new := io.BytesIO(), change(np.load(io.BytesIO(archive.read(member))))
            )
    if found[2]:
        rewrite(path, lambda name, old: new.getvalue() if name == member else old)
    else:
        text = f'"{name}": {change(float(found[1]))}'.encode()
        rewrite(path, lambda _, old: old.replace(found[0].encode(), text))


@pytest.mark.parametrize("version", [1, 3])
@pytest.mark.parametrize(
    ("model", "name", "change"),
    [
        ("HDLSSClassifier", "temperature_", lambda _: -1),
        ("HDLSSClassifier", "priors_", lambda x: 2 * x),
        ("HDLSSClassifier", "spread", np.negative),
        ("HDLSSClassifier", "median", lambda x: x * np.nan),
        ("HDLSSClassifier", "columns", lambda x: x - 12),
        ("HDLSSClassifier", "support_", np.logical_not),
        ("HDLSSClassifier", "classes_", lambda x: x[[0] * len(x)]),
        ("BlockLDA", "starts", lambda x: x + 1),
        ("BlockLDA", "weights", lambda x: np.append(x, 1)),
        ("BayesianBlockClassifier", "kappa", np.negative),
        ("BayesianBlockClassifier", "nu", lambda x: x * 1e-6),
        ("BayesianBlockClassifier", "columns", lambda x: x + 10**6),
        ("CorExClassifier", "share", lambda _: 7),
        ("CorExClassifier", "first_rows", lambda x: -x - 1),
    ],
)
def test_impossible_values_are_named(tmp_path, version, model, name, change):
    path = shutil.copy(VERSION_1 / f"{model}.hdlss", tmp_path / "m")
    today = {"temperature_": "temperature", "priors_": "priors"}.get(name, name)
    if version == 3:
        hdlss.save(hdlss.load(path), path)
    change_value(path, today if version == 3 else name, change)
    with pytest.raises(ModelFileError, match=rf"\(.*{today}"):
        hdlss.load(path)


@pytest.mark.parametrize("name", EXPECTED["probabilities"])
def test_version_1_is_saved_again_whole_and_without_private_names(name, tmp_path):
    old = hdlss.load(VERSION_1 / f"{name}.hdlss")
    hdlss.save(old, tmp_path / "m")
    new, X = hdlss.load(tmp_path / "m"), pd.DataFrame(EXPECTED["X"], dtype=float)
    assert_array_equal(new.predict_proba(X), old.predict_proba(X))
    assert new.get_params() == old.get_params()
    with zipfile.ZipFile(VERSION_1 / f"{name}.hdlss") as archive:
        (stored,) = json.loads(archive.read("model.json"))["model"].values()
    for attribute in stored["fitted"].keys() - {"structure_"}:
        if attribute.endswith("_"):
            np.testing.assert_equal(getattr(new, attribute), getattr(old, attribute))
    with zipfile.ZipFile(tmp_path / "m") as archive:
        assert b'"_' not in archive.read("model.json")


def test_a_subclass_works_where_its_parent_does(data, tmp_path, recwarn):
    class Panel(HDLSSClassifier):
        def __init__(self):
            super().__init__(max_features=5)

    model = Panel().fit(*data)
    model.note_ = "from March"
    hdlss.save(model, tmp_path / "m")
    loaded = hdlss.load(tmp_path / "m")
    assert (loaded.max_features, loaded.note_, len(recwarn)) == (5, "from March", 0)
    predictor = hdlss.CohortPredictor(model, min_coverage=0)
    assert_array_equal(loaded.predict_proba(data[0]), predictor.predict_proba(data[0]))


def test_a_subclass_whose_answers_would_change_is_refused(data, tmp_path):
    class Cautious(HDLSSClassifier):
        def predict(self, X):
            return np.where(self.predict_proba(X).max(1) > 0.9, super().predict(X), "?")

    with pytest.raises(ValueError, match="without its own predict"):
        hdlss.save(Cautious().fit(*data), tmp_path / "m")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
def test_the_card_is_plain_and_true(model, data, tmp_path):
    hdlss.save(model := clone(model).fit(*data), tmp_path / "m")
    card = json.loads(json.dumps(model_card(tmp_path / "m"), allow_nan=False))
    counts = {row["label"]: row["count"] for row in card["classes"]}
    assert counts == pd.Series(data[1]).value_counts().to_dict()
    weights = {row["name"]: row["weight"] for row in card["features"]}
    assert weights == hdlss.CohortPredictor(model).weights_[model.support_].to_dict()
    assert card["versions"]["hdlss"] == hdlss.__version__
