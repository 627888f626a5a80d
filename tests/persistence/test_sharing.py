"""A model file says nothing of any one sample; its private file stays at home."""

import io
import json
import os
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone

import hdlss
from discovery import ESTIMATORS, answer
from hdlss import BayesianBlockClassifier, BlockLDA, CorExClassifier, HDLSSClassifier
from hdlss._core.model import Model
from hdlss.cli import main
from hdlss.datasets import make_counts

N_SAMPLES = 83
COUNTS, Y = make_counts(N_SAMPLES + 40, 120, fold_change=3, random_state=0)
TABLE = pd.DataFrame(COUNTS, [f"MRN{n:04}" for n in range(len(Y))]).add_prefix("g")
X, NEW, y = TABLE[:N_SAMPLES], TABLE[N_SAMPLES:], Y[:N_SAMPLES]
MODELS = [model for model in ESTIMATORS if isinstance(model, Model)] + [
    HDLSSClassifier(max_features=20),
    HDLSSClassifier(covariates=["g0"]),
    CorExClassifier(4, rule="thesis"),
    CorExClassifier(4, rule="posterior"),
    BlockLDA(covariance="graphical_lasso"),
    BayesianBlockClassifier(selection="evidence"),
]


def contents(path):
    """The file's document as text, and its arrays."""
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if name.endswith(".npy")]
        arrays = [np.load(io.BytesIO(archive.read(name))) for name in names]
        return archive.read(archive.namelist()[0]).decode(), arrays


def lengths(tree):
    """Of every list in a JSON document."""
    children = tree.values() if isinstance(tree, dict) else tree
    if not isinstance(tree, dict | list):
        return set()
    return {len(tree)}.union(*map(lengths, children))


def sample_records(path):
    text, arrays = contents(path)
    text += "".join(str(a.tolist()) for a in arrays if a.dtype.kind in "SU")
    sizes = lengths(json.loads(contents(path)[0])).union(*(a.shape for a in arrays))
    return N_SAMPLES in sizes, "MRN" in text, "/home/" in text


def shared_copy(path):
    return hdlss.load(shutil.copy(path, path.with_name("shared")))


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_no_sample_is_in_the_file(model, tmp_path):
    studies = [f"/home/ann/lab{n % 4 // 2}.tsv" for n in range(N_SAMPLES)]
    model = clone(model).fit(X, y, groups=X.index, cohorts=studies)
    model.checked_ = X.index[:3].tolist()
    hdlss.save(model, path := tmp_path / "m")
    assert sample_records(path) == (False, False, False)
    assert sample_records(tmp_path / "m.private") == (True, True, True)
    assert_array_equal(answer(shared_copy(path), NEW), answer(model, NEW))


def test_the_command_stores_no_left_out_sample_and_no_path(tmp_path):
    for folder, rows in {"a": TABLE[:50], "b": TABLE[50:]}.items():
        (tmp_path / folder).mkdir()
        rows.T.to_csv(tmp_path / folder / "counts.csv")
    sheet = pd.DataFrame({"class": Y}, TABLE.index)[20:-20]
    sheet.to_csv(tmp_path / "sheet.csv", index_label="id")
    command = "fit {0}/a/counts.csv {0}/b/counts.csv --samples {0}/sheet.csv -o {0}/m"
    words = [word.format(tmp_path) for word in command.split()]
    assert main([*words, "--label", "class"]) == 0
    assert sample_records(tmp_path / "m") == (False, False, False)
    assert tmp_path.name not in contents(tmp_path / "m")[0]


@pytest.mark.parametrize(
    "model",
    [
        HDLSSClassifier(max_features=20),
        hdlss.HDLSSRegressor(max_features=20),
        CorExClassifier(3, max_features=20),
        BlockLDA(selection="top_k", k=3),
        BayesianBlockClassifier(selection="top_k", k=3),
    ],
    ids=repr,
)
def test_a_panel_holds_no_statistic_of_another_feature(model, tmp_path):
    model = clone(model).fit(X, y)
    hdlss.save(model, tmp_path / "m")

    def most_values(path):
        floats = (a for a in contents(path)[1] if a.dtype.kind == "f" and a.ndim)
        known = (a.reshape(-1, a.shape[-1])[0] for a in floats if a.size)
        return max(len(np.unique(row[np.isfinite(row)])) for row in known)

    assert most_values(tmp_path / "m") <= 3 * model.support_.sum() + 1 < 100
    assert most_values(tmp_path / "m.private") > 100


@pytest.mark.filterwarnings("ignore::hdlss.DataWarning")
def test_the_private_file_serves_validate_and_thresholds(tmp_path):
    model = HDLSSClassifier(max_features=20).fit(X, y)
    hdlss.save(model, path := tmp_path / "m")
    if os.name == "posix":
        assert Path(f"{path}.private").stat().st_mode & 0o777 == 0o600
    home, away = hdlss.load(path), shared_copy(path)
    assert hdlss.validate(home, TABLE[78:], Y[78:]).in_training == list(X.index[78:])
    cut = model.with_threshold(sensitivity=0.9).threshold_
    assert home.with_threshold(sensitivity=0.9).threshold_ == cut

    assert not hdlss.validate(away, TABLE[78:], Y[78:]).checked_overlap
    with pytest.raises(ValueError, match="private file"):
        away.with_threshold(sensitivity=0.9)
    assert_array_equal(away.explain(NEW).values, model.explain(NEW).values)
    shifted = NEW * np.random.default_rng(0).lognormal(0, 1, 120)
    adapted = [hdlss.CohortPredictor(m, adapt=True) for m in (away, model)]
    assert adapted[0].match(shifted).adaptation.shift > 0
    assert_array_equal(*(own.predict_proba(shifted) for own in adapted))


def test_another_models_private_file_is_refused(tmp_path):
    hdlss.save(HDLSSClassifier().fit(X, y), tmp_path / "m")
    hdlss.save(other := HDLSSClassifier().fit(X, 1 - y), tmp_path / "other")
    shutil.copy(tmp_path / "other", tmp_path / "m")
    with pytest.raises(hdlss.persistence.ModelFileError, match="of another model"):
        hdlss.load(tmp_path / "m")
    (tmp_path / "m.private").unlink()
    assert_array_equal(hdlss.load(tmp_path / "m").predict(NEW), other.predict(NEW))


@pytest.mark.parametrize(
    "path",
    sorted(Path(__file__).parent.glob("version*/[!M]*.hdlss")),
    ids=lambda p: p.stem,
)
def test_an_old_file_is_saved_as_format_4_without_its_samples(path, tmp_path):
    hdlss.save(hdlss.load(path), tmp_path / "m")
    document = json.loads(contents(tmp_path / "m")[0])
    (model,) = document["model"].values()
    assert document["format_version"] == 4
    assert not any(model["fitted"]["record"]["private_record"].values())


def test_a_column_of_ids_is_no_covariate():
    with pytest.raises(ValueError, match="'patient'"):
        HDLSSClassifier(covariates=["patient"]).fit(X.assign(patient=X.index), y)


def test_a_plot_of_the_unused_blocks_asks_for_the_private_file(tmp_path):
    hdlss.save(BlockLDA(selection="top_k", k=3).fit(X, y), tmp_path / "m")
    with pytest.raises(ValueError, match="private file"):
        hdlss.plot.higher_criticism_curve(shared_copy(tmp_path / "m"))
