"""Every feature's own evidence, and that of gene sets."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import hdlss
from hdlss.cli import main
from hdlss.datasets import make_latent_survival
from hdlss.stats._survival import fit_cox
from hdlss.stats.evidence._hazards import hazard_evidence
from hdlss.stats.evidence._linear import linear_evidence
from hdlss.stats.evidence._units import Units
from tests.outcomes import MODELS, QUICK, study

ONE = np.ones((1, 1))
# The first five features' statistics from benchmarks/features.R, by covariates.
LIMMA = {
    0: [4.49773, 10.30157, 5.59574, -0.7596, 0.31074],
    2: [2.68425, 8.32655, 4.72985, -0.81645, 0.06101],
}
COXPH = {
    0: [4.0647, 4.25358, 2.35847, -1.79015, 0.35591],
    2: [2.56925, 2.84278, 0.61618, -1.8005, -0.59716],
}


def array():
    rng = np.random.default_rng(0)
    y = np.arange(40) % 2
    covariates = rng.normal(size=(40, 2)) + y[:, None] / 2
    X = 8 + rng.normal(size=(40, 300)) * np.sqrt(1 / rng.chisquare(5, 300))
    X[:, :3] += y[:, None] + covariates[:, :1] / 4
    time = np.ceil(rng.exponential(12, 40) * np.exp(8 - X[:, 0]))
    return X, y[:, None] * 1.0, covariates, time, rng.random(40) < 0.75


@pytest.mark.parametrize("n_covariates", LIMMA)
def test_the_moderated_statistics_are_limmas(n_covariates):
    X, y, covariates, *_ = array()
    found = linear_evidence(X, y, ONE, covariates[:, :n_covariates], Units())
    np.testing.assert_allclose(found.statistics[:5], LIMMA[n_covariates], atol=1e-4)


@pytest.mark.parametrize("n_covariates", COXPH)
def test_the_hazards_statistics_are_coxphs(n_covariates):
    X, _, covariates, time, event = array()
    given = covariates[:, :n_covariates]
    found = hazard_evidence(X[:, :5], time, event, np.zeros(40, int), given, Units())
    np.testing.assert_allclose(found.statistics, COXPH[n_covariates], atol=1e-3)


@pytest.mark.usefixtures("simd_path")
@pytest.mark.parametrize("width", [1, 7, 33])
def test_the_kernel_fits_what_one_cox_model_does_within_strata(width):
    X, _, _, time, event = array()
    strata = np.arange(40) % 3
    found = hazard_evidence(X[:, :width], time, event, strata, X[:, :0], Units())
    for column, values in enumerate(stats.zscore(X[:, :width], ddof=1).T):
        slope, information = fit_cox(
            values[:, None], time, event, strata, np.zeros(1), efron=True
        )
        assert found.effects[0, column] == pytest.approx(slope[0], abs=1e-3)
        assert found.errors[0, column] ** -2 == pytest.approx(information[0, 0], 1e-2)


def test_missing_values_are_left_out_and_a_constant_is_not_tested():
    X, y, *_ = array()
    X[np.random.default_rng(1).random(X.shape) < 0.2] = np.nan
    X[:, -1] = 3
    found = linear_evidence(X, y, ONE, X[:, :0], Units(), is_moderated=False)
    expected = stats.ttest_ind(X[1::2, :-1], X[::2, :-1], nan_policy="omit")
    np.testing.assert_allclose(found.statistics[:-1], expected.statistic, atol=1e-8)
    assert np.isnan(found.pvalues[-1])


def test_pairs_are_compared_within_and_replicates_count_once():
    X, y, *_ = array()
    pairs = Units.of(y, np.arange(40) // 2)
    found = linear_evidence(X, y, ONE, X[:, :0], pairs, is_moderated=False)
    expected = stats.ttest_rel(X[1::2], X[::2]).statistic
    np.testing.assert_allclose(found.statistics, expected, atol=1e-8)
    rows = np.arange(40).repeat(3)
    thrice = linear_evidence(
        X[rows], y[rows], ONE, X[rows, :0], Units.of(y[rows], rows)
    )
    np.testing.assert_allclose(thrice.statistics[:5], LIMMA[0], atol=1e-4)


def test_a_subject_in_both_classes_is_a_unit_of_each():
    X, y, *_ = array()
    subjects = np.maximum(np.arange(40), 1)
    found = linear_evidence(X, y, ONE, X[:, :0], Units.of(y, subjects))
    np.testing.assert_allclose(found.statistics[:5], LIMMA[0], atol=1e-4)


@pytest.mark.parametrize("outcome", MODELS)
def test_the_markers_and_their_set_are_found_beyond_the_signature(outcome):
    X, y = study(outcome, n_features=600, effect=1.5)
    X.iloc[:, 30:60] += np.random.default_rng(5).normal(size=(len(X), 1))
    sets = {"markers": X.columns[:30].str.upper(), "others": X.columns[100:130]}
    result = hdlss.evaluate(
        X, y, outcome=outcome, gene_sets=sets, signature_size=5, **QUICK
    )
    table = result.feature_table
    assert (table["fdr"][:30] < 0.01).all()
    assert (table["fdr"][60:] <= 0.1).sum() <= 8
    assert ((table["low"] < table["effect"]) & (table["effect"] < table["high"])).all()
    shown = result.signature.set_index("feature")[["effect", "fdr"]]
    np.testing.assert_array_equal(shown, table.loc[shown.index, shown.columns])
    assert result.enrichment.query("fdr <= 0.1")["set"].tolist() == ["markers"]


def test_a_set_that_only_moves_together_is_not_enriched():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 2000))
    X[:, :1000] += rng.normal(size=(60, 25)).repeat(40, axis=1)
    X = pd.DataFrame(X).add_prefix("g")
    sets = {f"set {at}": X.columns[40 * at : 40 * at + 40] for at in range(25)}
    result = hdlss.evaluate(X, np.arange(60) % 2, gene_sets=sets, **QUICK)
    assert result.enrichment["fdr"].min() > 0.1
    assert result.enrichment["correlation"].mean() == pytest.approx(0.5, abs=0.05)


def test_the_effect_on_counts_is_the_positive_classs_log_fold_change():
    rng = np.random.default_rng(0)
    y = np.array(["ill", "well"])[np.arange(60) % 2]
    means = rng.lognormal(5, 1, 500) * rng.uniform(0.5, 2, (60, 1))
    means[y == "ill", :10] *= 4
    result = hdlss.evaluate(rng.poisson(means), y, positive="ill", **QUICK)
    markers = result.feature_table.iloc[:10]
    np.testing.assert_allclose(markers["effect"], 2, atol=0.15)
    assert set(markers["unit"]) == {"log2 units"}
    assert set(markers["class"]) == {"ill"}


def test_the_command_line_writes_the_same_table(tmp_path, capsys):
    X, y = study("class")
    X.join(y).to_csv(data := tmp_path / "data.csv")
    (sets := tmp_path / "sets.gmt").write_text(
        "\t".join(["markers", "", *X.columns[:30]])
    )
    written = tmp_path / "features.csv"
    arguments = ["evaluate", data, "--label", "diagnosis", "--repeats", 1]
    arguments += ["--feature-table", written, "--gene-sets", sets]
    assert main(list(map(str, arguments))) == 0
    assert "Of 1 gene set, 1 is enriched" in " ".join(capsys.readouterr().out.split())
    expected = hdlss.evaluate(X, y, **QUICK).feature_table
    found = pd.read_csv(written, index_col="feature").loc[expected.index]
    np.testing.assert_allclose(found["fdr"], expected["fdr"], rtol=1e-4)


def test_undetected_values_do_not_inflate_a_fold_change():
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    logs = rng.normal(np.linspace(19.7, 28, 400), 0.7, (60, 400))
    logs[:, :20] += 1.2 * y[:, None]
    X = np.where(logs < 20, np.nan, 2**logs)
    table = hdlss.evaluate(X, y, normalize="intensities", **QUICK).feature_table
    assert np.isnan(X[y == 0, :20]).mean() > 0.4
    assert table["effect"][:20].mean() == pytest.approx(1.2, abs=0.3)


@pytest.mark.parametrize("n_twice", [1, 100])
def test_a_subjects_later_sample_does_not_empty_the_survival_table(n_twice):
    X, y = make_latent_survival(100, 300, random_state=0)
    subjects = np.append(np.arange(100), np.arange(n_twice))
    later = y[subjects]
    later["time"][100:] *= 0.9
    once = hdlss.evaluate(X, y, **QUICK).feature_table
    twice = hdlss.evaluate(X[subjects], later, groups=subjects, **QUICK).feature_table
    assert (once["fdr"] < 0.1).sum() >= 10
    assert_allclose(twice["statistic"], once["statistic"], atol=1e-6)
