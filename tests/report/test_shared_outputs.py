"""What is meant for sharing gives no patient away, and a folder holds one run."""

import json
import os
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import hdlss
from hdlss._core.outcomes.numbers import Numbers
from hdlss._core.samples import Samples
from hdlss.datasets import make_counts, make_intensities
from hdlss.evaluation import Validations
from hdlss.evaluation.measuring._binning import binned_means
from hdlss.preprocessing.normalizing._intensities import IntensityNormalizer
from hdlss.report import _contents, _figures, write_figures, write_modules
from outcomes import MODELS, QUICK, study

pytestmark = pytest.mark.filterwarnings("ignore::hdlss.DataWarning")
every_outcome = pytest.mark.parametrize("outcome", MODELS)


@every_outcome
def test_the_heat_map_has_no_ones_profile(outcome):
    result = hdlss.evaluate(*study(outcome, 50, effect=0), outcome=outcome, **QUICK)
    table = _contents._heat_map(result)
    means = table.pivot(index="column", columns="feature", values="value")
    means = means[result.signature_values.columns]
    sizes = table.groupby("column")["n_samples"].first()
    assert sizes.between(3, 5).all()
    assert_allclose(sizes @ means, result.signature_values.sum(), atol=1e-5)
    correlations = np.corrcoef(means, result.signature_values)[
        : len(means), len(means) :
    ]
    assert correlations.max() < 0.95
    (image,) = hdlss.plot.signature_heatmap(result, ax=Figure().add_subplot()).images
    assert_allclose(np.sort(image.get_array(), None), np.sort(means, None))


@given(st.integers(0, 1000), st.integers(1, 5))
def test_each_mean_is_of_three_subjects_with_a_value(seed, n_replicates):
    rng, subjects = np.random.default_rng(seed), np.arange(14).repeat(n_replicates)
    # A mean of these shows which subjects went into it, and what each counted for.
    values = np.eye(14)[subjects]
    values = np.hstack([values, np.where(subjects < 2, 1.0, np.nan)[:, None]])
    outcome = Numbers.of(rng.normal(size=14)[subjects])
    samples = Samples.read(None, values.shape, outcome, subjects, None)
    means = binned_means(pd.DataFrame(values), rng.normal(size=15), samples)
    assert means.iloc[:, :14].max(axis=None) <= 1 / 3 + 1e-12
    assert means[14].isna().all()


def shared_text(model, folder):
    hdlss.save(model, folder / "m")
    with zipfile.ZipFile(folder / "m") as archive:
        texts = [archive.read(name).decode("latin-1") for name in archive.namelist()]
    for ending in "R", "html", "csv":
        hdlss.export(model, folder / f"m.{ending}")
        texts.append((folder / f"m.{ending}").read_text("utf-8"))
    return "".join(texts).replace("\0", "")


@every_outcome
@pytest.mark.parametrize("n_rows", [1, 4, 5])
def test_a_level_is_named_only_from_five_patients(outcome, n_rows, tmp_path):
    X, y = study(outcome, 60)
    X["origin"] = np.resize(["Common", "Usual"], 60)
    X.iloc[:n_rows, -1] = "Rarest"
    model = MODELS[outcome](max_features=5, covariates=["origin"]).fit(X, y)
    assert ("Rarest" in shared_text(model, tmp_path)) == (n_rows == 5)
    assert [own.code for own in model.findings_] == ["rare-levels"] * (n_rows < 5)
    if n_rows < 5:  # It has no coefficient of its own.
        assert not model.explain(X[:1]).values[0, -1].any()


def test_a_patients_replicates_do_not_make_a_level_common(tmp_path):
    X, y = study("number", 120)
    X["origin"] = np.resize(np.repeat(["Common", "Usual"], 6), 120)
    X.iloc[:6, -1] = "Rarest"
    model = hdlss.HDLSSRegressor(max_features=5, covariates=["origin"])
    model.fit(X, y, groups=np.arange(120) // 6)
    assert "Rarest" not in shared_text(model, tmp_path)


def test_the_pool_learns_what_its_levels_share(tmp_path):
    X, y = study("number", 90)
    X["site"] = [f"clinic{row // 2}" if row < 20 else "main" for row in range(90)]
    y[:20] += 30
    model = hdlss.HDLSSRegressor(max_features=5, covariates=["site"]).fit(X, y)
    assert "clinic3" not in shared_text(model, tmp_path)
    frames = [
        hdlss.CohortPredictor(model).predict_frame(X[-1:].assign(site=site)).iloc[0]
        for site in ("main", "clinic0", "clinic7", "elsewhere")
    ]
    main, *pooled = (own["prediction"] for own in frames)
    assert_allclose(pooled, pooled[0])
    assert 20 < pooled[0] - main < 40
    assert [own["note"] for own in frames] == [""] + ["pooled: site"] * 3


@pytest.mark.parametrize("n_carriers", [1, 5])
def test_a_flag_that_few_have_gets_no_coefficient(n_carriers):
    X, y = study("number", 60)
    X["carrier"] = 1 * (np.arange(60) < n_carriers)
    model = hdlss.HDLSSRegressor(covariates=["carrier"]).fit(X, y)
    assert model.support_[-1] == (n_carriers == 5)


def test_a_discrete_features_rare_level_is_not_named(tmp_path):
    X, y = study("class", 60, 20)
    X["allele"] = ["Rarest", *np.resize(["Common", "Usual"], 59)]
    hdlss.save(hdlss.CorExClassifier(2).fit(X, y), tmp_path / "m")
    with zipfile.ZipFile(tmp_path / "m") as archive:
        document = archive.read("model.json").decode()
    assert ("Usual" in document, "Rarest" in document) == (True, False)


def test_a_result_does_not_describe_a_rare_level():
    X, y = study("class", 80)
    X["ward"] = np.where((y == "ill") ^ (np.arange(80) % 5 == 0), "Upper", "Lower")
    X.iloc[0, -1] = "Rarest"
    result = hdlss.evaluate(X, y, covariates=["ward"], **QUICK)
    assert "Rarest" not in json.dumps(result.to_dict())
    result = hdlss.evaluate(X.iloc[:, :-1], y, sample_info=X[["ward"]], **QUICK)
    text = json.dumps(result.to_dict())
    assert ("Upper" in text, "Rarest" in text) == (True, False)


def test_a_floor_is_no_patients_own_intensity():
    X, _ = make_intensities(60, 200, random_state=0)
    normalizer = IntensityNormalizer.fit(X, np.ones(200, bool), None)
    # If it were, a patient would lie one constant from it in several features.
    distances = np.sort(np.log(np.where(X > 0, X, np.nan)) - normalizer.floor)
    assert (np.diff(distances) < 1e-9).sum() == 0
    least = np.where(X > 0, normalizer.apply(X), np.inf).min(axis=0)
    is_seen = np.isfinite(least)
    assert_allclose(normalizer.floor[is_seen], least[is_seen] - 2, atol=0.25)


@pytest.mark.parametrize("n_visits", [1, 2])
@pytest.mark.parametrize("kind", ["counts", "intensities", "logs", "floored logs"])
@pytest.mark.parametrize("n_subjects", [1, 2])
def test_a_feature_of_one_subject_leaves_no_trace(tmp_path, kind, n_visits, n_subjects):
    make = make_intensities if kind == "intensities" else make_counts
    X, y = make(60, 200, random_state=0)
    order = np.argsort(y, kind="stable")
    X, y = X[order].astype(float), y[order]
    X[:, 7] = np.nan if kind == "intensities" else 0
    X[: n_visits * n_subjects, 7] = 4321
    if "logs" in kind:
        X = np.log2(X + (4 if "floored" in kind else 1))
    model = hdlss.HDLSSClassifier().fit(X, y, groups=np.arange(60) // n_visits)
    hdlss.save(model, tmp_path / "m")
    with np.load(tmp_path / "m") as arrays:
        stored = [arrays[name] for name in arrays if name.startswith("arrays/")]
    of_feature = [part[..., 7].ravel() for part in stored if part.shape[-1:] == (200,)]
    numbers = np.concatenate([part for part in of_feature if part.dtype.kind == "f"])
    is_blank = set(np.nan_to_num(numbers)) <= {0, 1}
    assert is_blank == (n_subjects == 1)


def test_a_feature_of_one_subject_has_no_effect_in_the_feature_table():
    X, y = study("class", 60)
    X[["g0", "g1"]] = 2.0
    X.iloc[4, :2] = 12.3
    X.iloc[5, 1] = 9.0
    effects = hdlss.evaluate(X, y, **QUICK).feature_table["effect"].fillna(0)
    assert effects["g0"] == 0
    assert effects["g1"] != 0


def test_a_class_mean_is_never_one_samples_value(tmp_path):
    X, y = study("class", 60)
    first, *others = X.index[y == "ill"]
    X.loc[others, "g0"] = np.nan
    hdlss.save(hdlss.HDLSSClassifier().fit(X, y), tmp_path / "m")
    with np.load(tmp_path / "m") as arrays:
        means = [arrays[name] for name in arrays if name.startswith("arrays/")]
    assert not any((own == X.loc[first, "g0"]).any() for own in means if own.ndim == 2)


@pytest.mark.parametrize("size", [1, 10])
def test_a_study_of_one_patient_leaves_no_trace_in_the_filter(size):
    X, y = study("number", 60)
    X[:size] += 5 * np.random.default_rng(0).normal(size=200)
    studies = np.where(np.arange(60) < size, 2, np.arange(60) % 2)
    model = hdlss.HDLSSRegressor().fit(X, y, cohorts=studies)
    directions = model._preparation.assays[0].study_filter.directions
    likeness = np.corrcoef(X[:1], directions[1:] + 1e-9 * X[1:2].to_numpy())[0, 1:]
    assert (np.abs(likeness).max() > 0.9) == (size > 1)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in files}


@pytest.fixture
def undrawn(monkeypatch):
    """Drawing takes seconds, and is not what these tests are about."""
    openings = {"svg": b"<?xml Matplotlib", "pdf": b"%PDF Matplotlib"}
    monkeypatch.setattr(_figures, "_image", lambda _, size, format: openings[format])


@pytest.mark.usefixtures("undrawn")
def test_a_folder_of_figures_holds_one_result(tmp_path):
    X, y = study("survival", 160)
    model = hdlss.HDLSSSurvival().fit(X[:80], y[:80])
    validation = hdlss.validate(model, X[80:], y[80:])
    results = [
        hdlss.evaluate(*study("class"), **QUICK),
        hdlss.evaluate(X, y, outcome="survival", signature_size=None, **QUICK),
        Validations(dict.fromkeys("abc", validation)),
        Validations(dict.fromkeys("ab", validation)),
        validation,
    ]
    (tmp_path / "notes.csv").write_text("my own")
    for result in results:
        written = {
            path.relative_to(tmp_path) for path in write_figures(result, tmp_path)
        }
        assert {str(path) for path in contents(tmp_path).keys() - written} == {
            "notes.csv"
        }
    assert not list(tmp_path.glob("cohort_*"))
    write_figures(validation, tmp_path, "pdf")
    assert len(list(tmp_path.glob("*.svg"))) == len(list(tmp_path.glob("*.pdf"))) == 4
    write_figures(results[0], tmp_path)
    assert not list(tmp_path.glob("*.pdf"))


@pytest.mark.usefixtures("undrawn")
@pytest.mark.parametrize("what", ["modules", "figures", "model"])
def test_a_write_that_fails_leaves_the_earlier_run_whole(what, tmp_path, monkeypatch):
    def write(seed):
        X, y = study("class", 60, seed=seed)
        if what == "modules":
            return write_modules(hdlss.Modules().fit(X), X, tmp_path)
        if what == "figures":
            return write_figures(hdlss.evaluate(X, y, **QUICK), tmp_path)
        return hdlss.save(hdlss.HDLSSClassifier().fit(X, y), tmp_path / "m")

    write(0)
    before = contents(tmp_path)
    room = iter(range(len(before) // 2, -1, -1))

    def fsync(_):
        if not next(room):
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(OSError, match="No space"):
        write(1)
    assert contents(tmp_path) == before


def test_a_formula_stays_text_in_the_gene_sets(tmp_path):
    X = study("class")[0].rename(columns={"g0": "=1+1"})
    write_modules(hdlss.Modules().fit(X), X, tmp_path)
    for name in "modules.gmt", "background.txt":
        names = (tmp_path / name).read_text().split()
        assert ("'=1+1" in names, "=1+1" in names, "g1" in names) == (True, False, True)
