"""What else follows the class."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import hdlss
from hdlss import HDLSSClassifier, validate
from hdlss._soundness.headings import names_processing
from hdlss._soundness.targets import comparable
from hdlss.cli import main
from hdlss.datasets import make_studies
from hdlss.evaluation import baseline
from studies import (
    aligned_batch,
    codes,
    headline,
    log_cpm,
    n_significant,
    named,
    plain,
    run,
)

pytestmark = pytest.mark.filterwarnings("ignore::hdlss.DataWarning")


def test_headings_that_name_the_processing():
    yes = "Batch, plate_id, seqRun, Lab, Study, instrument, date of the run, Plate No."
    no = "tumor_site, relapse_date, site, platelets, label, study_id, birth date"
    yes += ", study_centre, Clinical Center, recruitment_centre_id, trial site"
    no += ", germinal_center, enrolment_date, clinical_site, site_id"
    assert all(map(names_processing, yes.split(", ")))
    assert not any(map(names_processing, no.split(", ")))


@pytest.mark.parametrize(
    "column",
    [
        lambda y: pd.DataFrame({"batch": y}),
        lambda y: pd.DataFrame({"run_order": np.argsort(np.argsort(y))}),
        lambda y: pd.DataFrame({"plate": 2 * y + np.arange(60) // 30}),
        lambda y: pd.DataFrame(
            {"run_date": pd.to_datetime(90 * y + np.arange(60), unit="D")}
        ),
    ],
)
def test_a_batch_that_equals_the_class_is_refused_everywhere(column):
    X, y, _ = plain(0, 1)
    model, info = HDLSSClassifier().fit(*plain(1, 1)[:2]), column(y)
    for job in (
        lambda **more: HDLSSClassifier(**more).fit(X, y, sample_info=info),
        lambda **more: run(X, y, {"sample_info": info}, **more),
        lambda **more: validate(model, X, y, sample_info=info, **more),
    ):
        with pytest.raises(ValueError, match=f"'{info.columns[0]}'.*confounded"):
            job()
        job(overrule="batch")


@pytest.mark.parametrize("heading", ["treatment", "tumor_site", "relapse_date"])
def test_a_column_that_the_disease_may_cause_is_only_reported(heading):
    result = run(*aligned_batch(0, 0, heading))
    assert codes(result) == {"confounder", "explained-by-column"}
    assert headline(result) > 0.8
    assert result.verdict.startswith("The classes differ, but a confounder")


def test_the_model_does_not_learn_the_batch():
    X, y, options = aligned_batch(0, 0)
    batch = options["sample_info"]["batch"][60:] == "b1"
    given = X[:60], y[:60]
    allowing = HDLSSClassifier().fit(*given, sample_info=options["sample_info"][:60])
    assert HDLSSClassifier().fit(*given).score(X[60:], batch) == 1
    assert allowing.predict_proba(X[60:]).max() < 0.8
    assert allowing.cohorts_ == []


def test_validate_compares_within_batches():
    X, y, options = aligned_batch(0, 0)
    of_batches = HDLSSClassifier().fit(X[:40], y[:40])
    within = validate(
        of_batches, X[40:], y[40:], sample_info=options["sample_info"][40:]
    )
    assert validate(of_batches, X[40:], y[40:]).summary["estimate"].iloc[1] > 0.85
    assert within.summary["estimate"]["balanced_accuracy"] == pytest.approx(0.5)
    assert within.summary["low"]["roc_auc"] < 0.5


def test_knowing_the_cell_is_of_no_use_under_the_weights():
    rng = np.random.default_rng(0)
    cells = rng.integers(5, size=200)
    strata = 1 * (rng.random(200) < cells / 4)
    totals = (
        pd.Series(comparable(strata, cells)).groupby([cells, strata]).sum().unstack()
    )
    np.testing.assert_allclose(totals[0].fillna(0), totals[1].fillna(0))


def test_chance_allows_for_batches_that_lack_a_class():
    rng, y = np.random.default_rng(0), np.repeat([0, 1, 1, 2], 15)
    info = pd.DataFrame({"batch": np.arange(60) // 30})
    result = run(
        rng.normal(size=(60, 100)) + rng.normal(size=(2, 100))[info["batch"]],
        y,
        {"sample_info": info},
    )
    assert result.summary["chance"].iloc[0] == pytest.approx(2 / 3)


def test_numbered_ids_in_order_of_class_are_no_confounder():
    X, y, _ = plain(0, 1)
    X, y = (
        named(X[np.argsort(y)]).set_axis([f"{n + 100}" for n in range(60)]),
        np.sort(y),
    )
    info = pd.DataFrame(
        {"specimen": X.index, "record_id": range(60), "age": np.arange(60) / 2 + 30},
        X.index,
    )
    assert run(X, y, {"sample_info": info}).confounders.index.tolist() == ["age"]


def test_a_marker_that_is_off_in_one_class_is_no_floor():
    X, y, _ = log_cpm(0, 0)
    X, y = X[y == 0].reset_index(drop=True), np.arange(30) % 2
    markers = X.mean().nlargest(60).index[40:]
    X.loc[y == 1, markers] = 0
    model = HDLSSClassifier().fit(X[:20], y[:20])
    assert not model.findings_
    assert model.score(X[20:], y[20:]) == 1


def test_logs_of_one_level_keep_a_marker_that_is_just_above_the_floor():
    X, y, _ = log_cpm(0, 0)
    X = X.assign(marker=0.1 + 0.3 * y + np.random.default_rng(0).uniform(0, 0.1, 60))
    model = HDLSSClassifier().fit(X[::2], y[::2])
    assert model.findings_["code"].tolist() == ["floor"]
    assert model.score(X[1::2], y[1::2]) == 1


def test_baselines_are_evened_out_and_other_methods_doubted():
    X, y, _ = log_cpm(0, 0)
    assert headline(run(X, y, {}, baseline("svm"))) < 0.7
    other = run(X, y, {}, LogisticRegression())
    assert headline(other) > 0.8
    assert other.verdict.startswith("The classes differ, but an artefact")


def test_a_forest_gets_the_same_priors_and_calibration():
    rng, y = np.random.default_rng(0), 1 * (np.arange(700) % 7 == 0)
    X = rng.normal(size=(700, 60)) + 0.8 * np.outer(y, np.arange(60) < 8)
    forest = (
        baseline("random-forest").set_params(priors="uniform").fit(X[:140], y[:140])
    )
    recalls = [np.mean(forest.predict(X[140:])[y[140:] == c] == c) for c in (0, 1)]
    assert min(recalls) > 0.65


@pytest.mark.parametrize("link", [np.log, np.asarray])
def test_features_that_follow_a_skewed_covariate_are_not_trusted(link):
    n_wrong = 0
    for seed in range(10):
        X, y, rng = plain(seed, 0, 80, 200)
        crp = rng.lognormal(1.5 * y, 1)
        X[:, :30] += 1.5 * (link(crp) / link(crp).std())[:, None]
        options = {"covariates": ["crp"], "n_folds": 2, "signature_size": 10}
        n_wrong += n_significant(run(named(X).assign(crp=crp), y, options)) > 0
    assert n_wrong <= 3


def test_the_interval_covers_beside_a_study_of_one_class():
    n_covered = 0
    for seed in range(20):
        X, y, cohorts = make_studies(
            [(15, 15), (15, 15), (0, 60)], 100, n_informative=0, random_state=seed
        )
        result = run(X, y, {"cohorts": cohorts})
        n_covered += (
            result.summary["low"].iloc[0] < 0.5 < result.summary["high"].iloc[0]
        )
    assert n_covered >= 18
    assert "study-mix" in codes(result)


def test_the_commands_find_what_python_does(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    X, y, options = aligned_batch(0, 1)
    X = X.rename("S{}".format)
    X.to_csv("x.csv", index_label="sample")
    sheet = options["sample_info"].set_axis(X.index).assign(patient=X.index + "p", dx=y)
    sheet.to_csv("s.csv", index_label="sample")
    study = ["x.csv", "--samples", "s.csv", "--label", "dx"]
    assert main(["fit", *study, "-o", "m"]) == 0
    assert "pass --overrule batch" in capsys.readouterr().out
    model = HDLSSClassifier().fit(X, y, **options | {"sample_info": sheet[["batch"]]})
    assert hdlss.load("m").findings_ == model.findings_
    np.testing.assert_allclose(hdlss.load("m").predict_proba(X), model.predict_proba(X))
    assert main(["fit", *study, "--overrule", "batch", "-o", "m"]) == 0
    assert [own.code for own in hdlss.load("m").findings_] == ["confounder"]
    assert main(["validate", "m", *study, "--group", "patient"]) == 1
    assert "--overrule training-overlap" in capsys.readouterr().err
    assert main(["fit", *study, "--overrule", "nonsense", "-o", "m"]) == 1
