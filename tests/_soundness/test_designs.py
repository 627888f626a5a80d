"""On noise an unsound design scores as chance; its twin finds a real signal."""

import warnings

import numpy as np
import pytest
from scipy.stats import kruskal

import hdlss
import studies
from studies import codes, headline, n_significant, run

pytestmark = pytest.mark.filterwarnings("ignore::hdlss.DataWarning")

DESIGNS = {
    studies.twice: "copies",
    studies.triplicates: "replicates",
    studies.patient_column: "subject-column",
    studies.two_visits: "recurring-groups",
    studies.aligned_batch: "batch",
    studies.shallow_counts: "depth",
    studies.log_cpm: "floor",
    studies.voom: "floor",
    studies.log_counts: "floor",
    studies.large_pseudo_count: "floor",
    studies.centred_logs: "floor",
    studies.lost_values: "lost-values",
    studies.lost_as_zeros: "lost-values",
    studies.plain_logs: "depth",
    studies.log_intensities: "depth",
    studies.own_top: "own-top-features",
}


@pytest.mark.parametrize("design", DESIGNS)
def test_noise_scores_as_chance(design):
    results = [run(*design(seed, 0)) for seed in range(10)]
    assert np.mean(list(map(headline, results))) <= 0.58
    assert sum("can be told apart well" in own.verdict for own in results) == 0
    assert all(DESIGNS[design] in codes(own) for own in results)


@pytest.mark.parametrize("design", DESIGNS)
def test_a_real_signal_is_still_found(design):
    result = run(*design(0, 1.5), signature_size=20)
    assert headline(result) > 0.8
    assert n_significant(result) >= 5
    assert "can be told apart" in result.verdict


@pytest.mark.parametrize("design", DESIGNS)
def test_noise_has_hardly_a_trusted_feature(design):
    results = (run(*design(seed, 0), signature_size=20, n_folds=2) for seed in range(8))
    assert np.mean([n_significant(own) for own in results]) <= 3 / 4


@pytest.mark.parametrize(
    "design",
    [d for d in DESIGNS if d not in (studies.lost_values, studies.patient_column)],
)
def test_overruling_the_finding_brings_the_inflated_score_back(design):
    overrule = [DESIGNS[design], "replicates", "floor", "depth"]
    results = [run(*design(seed, 0), overrule=overrule) for seed in range(3)]
    assert np.mean(list(map(headline, results))) > 0.65
    assert DESIGNS[design] not in codes(results[0])
    assert DESIGNS[design] in results[0].methods_paragraph


@pytest.mark.parametrize("design", [d for d in DESIGNS if d is not studies.own_top])
def test_fit_finds_what_evaluate_does(design):
    X, y, options = design(0, 0)
    with warnings.catch_warnings(record=True, action="always") as met:
        model = hdlss.HDLSSClassifier().fit(X, y, **options)
    warned = any(f"`overrule='{DESIGNS[design]}'`" in str(one.message) for one in met)
    # Named subjects that recur need no action, so they are only noted.
    assert warned == (design is not studies.two_visits)
    assert DESIGNS[design] in [finding.code for finding in model.findings_]
    assert model.findings_ == run(X, y, options).findings[: len(model.findings_)]
    assert model.estimated_error_ > 0.25


def test_a_sound_study_is_left_alone():
    n_findings = 0
    for seed in range(10):
        X, y, rng = studies.plain(seed, 1)
        sheet = {"batch": np.arange(60) // 20, "age": rng.integers(30, 80, 60)}
        options = {"sample_info": studies.pd.DataFrame(sheet)}
        n_findings += len(run(studies.named(X), y, options).findings)
    assert n_findings <= 1


def test_logs_with_zeros_for_lost_values_score_as_chance():
    assert np.mean([headline(run(*studies.lost_logs(s, 0))) for s in range(6)]) <= 0.58


def test_a_model_that_levels_its_logs_is_saved(tmp_path):
    X, y, _ = studies.plain_logs(0, 1)
    hdlss.save(model := hdlss.HDLSSClassifier().fit(X, y), tmp_path / "m")
    odds = hdlss.load(tmp_path / "m").decision_function(X + 1)
    np.testing.assert_allclose(odds, model.decision_function(X), atol=1e-6)


@pytest.mark.parametrize(("reads", "is_found"), [(20_000, False), (6_000, True)])
def test_depth_is_the_reads_and_not_the_composition(reads, is_found):
    """One species takes most of the second class's reads, which moves size factors."""
    rng = np.random.default_rng(0)
    y = np.arange(60) % 2
    shares = rng.lognormal(0, 0.3, (60, 300)) * rng.lognormal(0, 1, 300)
    shares[y == 1, 0] = 2 * shares[y == 1].sum(axis=1)
    totals = np.where(y, reads, 20_000) * rng.lognormal(0, 0.2, 60)
    X = rng.poisson(totals[:, None] * shares / shares.sum(axis=1, keepdims=True))
    model = hdlss.HDLSSClassifier().fit(X, y)
    assert ("depth" in [finding.code for finding in model.findings_]) == is_found


@pytest.mark.parametrize(
    ("shift", "is_found"), [([4.25] * 3 + [3.75] * 7, True), ([3.75] * 10, False)]
)
def test_a_difference_in_depth_counts_from_a_p_value_of_two_per_cent(shift, is_found):
    y = np.arange(20) // 10
    depths = 1.3 ** np.append(np.arange(10), np.arange(10) + shift)
    pvalue = kruskal(depths[:10], depths[10:]).pvalue
    assert 0.01 < pvalue < (0.02 if is_found else 0.1)
    rng = np.random.default_rng(0)
    X = rng.poisson(np.outer(depths, rng.lognormal(4, 1.5, 500)))
    findings = hdlss.HDLSSClassifier().fit(X, y).findings_
    assert ("depth" in findings["code"].tolist()) == is_found
