"""Each unsound design, and its sound twin, for every outcome and for modules."""

import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import hdlss
from hdlss._soundness.targets import ScoreTarget
from hdlss.modules import Modules, trait_associations
from hdlss.report import write_modules
from hdlss.stats._association import indicators, partial_association
from hdlss.stats._carrying import carrying_pvalue

pytestmark = pytest.mark.filterwarnings("ignore::hdlss.DataWarning")
KINDS = ["class", "grades", "number", "survival"]
SCALARS = ["number", "survival"]
N = 96


def outcome_of(kind, value):
    """y and the options of ``evaluate``, for an outcome that rises with the value."""
    if kind == "number":
        return value, {"outcome": kind}
    if kind == "survival":
        time, end = 30 * np.exp(-value), 30 * np.exp(-np.quantile(value, 0.2))
        y = pd.DataFrame({"event": time < end, "time": np.minimum(time, end)})
        return y, {"outcome": kind}
    if kind == "grades":
        return np.searchsorted(np.quantile(value, [1 / 3, 2 / 3]), value), {
            "order": [0, 1, 2]
        }
    return 1 * (value > np.median(value)), {}


def run(kind, X, value, **options):
    y, asked = outcome_of(kind, value)
    quick = {"n_repeats": 1, "signature_size": None, "verbose": False}
    return hdlss.evaluate(
        pd.DataFrame(X).rename(columns=named), y, **quick | asked | options
    )


def named(column):
    return column if isinstance(column, str) else f"g{column}"


def codes(result):
    return set(result.findings["code"])


def signal(rng, value, n_features=200):
    X = rng.normal(size=(len(value), n_features))
    X[:, :30] += value[:, None]
    return X


def batched(rng, is_sound):
    """Two batches that the features carry. Unless it is sound, so does the outcome."""
    batch, value = np.arange(N) % 2, rng.normal(size=N)
    X = rng.normal(size=(2, 200))[batch] + signal(rng, value * is_sound)
    if is_sound:
        batch[np.argsort(value)] = np.arange(N) % 2
        X = rng.normal(size=(2, 200))[batch] + signal(rng, value)
    return X, value + 1.8 * batch * (not is_sound), {"batch": batch}


def drifting(rng, is_sound):
    time, value = np.linspace(-1.7, 1.7, N), rng.normal(size=N)
    X = np.outer(time, rng.normal(size=200)) + signal(rng, value * is_sound)
    value = value if is_sound else 0.8 * time + 0.6 * value
    return X, value, {"run_order": np.arange(N) + 1}


def in_triplicate(rng, is_sound):
    subjects = np.arange(N) if is_sound else np.arange(N) // 3
    value = rng.normal(size=N)[subjects]
    X = signal(rng, value * is_sound)[subjects] + 0.7 * rng.normal(size=(N, 200))
    return X, value, {"patient": [f"P{subject}" for subject in subjects]}


DESIGNS = {"batch": batched, "run order": drifting, "patient": in_triplicate}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("design", DESIGNS)
def test_noise_in_an_unsound_design_scores_at_chance(design, kind):
    X, value, sheet = DESIGNS[design](np.random.default_rng(0), False)
    result = run(kind, X, value, sample_info=pd.DataFrame(sheet), signature_size=20)
    assert codes(result) & {"batch", "subject-column"}
    scores = result.summary.droplevel(0)
    ranks = scores.loc[
        scores.index.isin([result.headline, "weighted_kappa", "roc_auc"])
    ]
    assert (ranks["low"] <= ranks["chance"]).all()
    # At this rate, one table of noise in ten has a discovery.
    assert (result.feature_table["fdr"] <= 0.1).sum() <= 1


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("design", DESIGNS)
def test_its_sound_twin_is_left_alone(design, kind):
    X, value, sheet = DESIGNS[design](np.random.default_rng(0), True)
    result = run(kind, X, value, sample_info=pd.DataFrame(sheet))
    assert not codes(result)
    assert_allclose(result.summary, run(kind, X, value).summary)
    assert result.summary["low"].iloc[0] > result.summary["chance"].iloc[0]


@pytest.mark.parametrize("is_sound", [False, True])
@pytest.mark.parametrize("design", DESIGNS)
def test_modules_show_only_the_traits_that_are_real(tmp_path, design, is_sound):
    rng = np.random.default_rng(1)
    X, value, sheet = DESIGNS[design](rng, is_sound)
    X[:, 100:] += rng.normal(size=(N, 4))[
        np.arange(N) // (1 if is_sound else 3)
    ].repeat(25, 1)
    X, sheet = pd.DataFrame(X).add_prefix("g"), pd.DataFrame(sheet).assign(value=value)
    modules = Modules().fit(X, sample_info=sheet)
    write_modules(modules, X, tmp_path, traits=sheet)
    traits = pd.read_csv(tmp_path / "traits.csv").query("trait == 'value'")
    assert (traits["fdr"].min() <= 0.05) == is_sound


def test_traits_are_tested_given_the_batch_even_if_the_modules_ignored_it():
    rng, batch = np.random.default_rng(0), np.arange(80) % 2
    scores = batch[:, None] + 0.3 * rng.normal(size=(80, 1))
    sheet = pd.DataFrame({"ill": batch ^ (rng.random(80) < 0.15), "batch": batch})
    found, ignored = (
        trait_associations(scores, sheet, overrule=code).set_index("trait")["pvalue"]
        for code in (None, "batch")
    )
    assert found["ill"] > 0.05 > 1e-6 > max(found["batch"], ignored["ill"])


@pytest.mark.parametrize("kind", KINDS)
def test_a_batch_that_the_features_do_not_carry_changes_no_model(kind):
    rng = np.random.default_rng(0)
    value = rng.normal(size=N)
    sheet = pd.DataFrame({"batch": 1 * (value + 1.5 * rng.normal(size=N) > 0)})
    y, options = outcome_of(kind, value)
    X = signal(rng, value if kind == "number" else 0 * value)
    assert "batch" not in codes(
        hdlss.evaluate(X, y, sample_info=sheet, n_repeats=1, verbose=False, **options)
    )


@pytest.mark.parametrize("kind", KINDS)
def test_inference_allows_for_a_batch_that_is_too_mild_to_change_the_model(kind):
    rng, batch = np.random.default_rng(3), np.arange(200) % 2
    X = rng.normal(size=(200, 100)) + 3 * rng.normal(size=(2, 100))[batch]
    value = rng.normal(size=200)
    value += (0.25 - np.diff([value[batch == b].mean() for b in (0, 1)])) * batch
    result = run(
        kind, X, value, sample_info=pd.DataFrame({"batch": batch}), signature_size=20
    )
    assert (result.signature["fdr"] <= 0.1).sum() <= 1
    shuffled = result._design.permuted(rng).strata()
    assert_allclose(
        np.bincount(batch, shuffled), np.bincount(batch, result._design.samples.strata)
    )


def test_only_the_middle_grade_in_both_batches_earns_no_kappa():
    rng, grade, batch = np.random.default_rng(0), np.arange(N) // 32, np.arange(N) // 48
    X = rng.normal(size=(N, 200)) + rng.normal(size=(2, 200))[batch]
    scores = run(
        "grades",
        X,
        grade - 0.5 * (np.arange(N) == 0) + np.arange(N) / 1e3,
        sample_info=pd.DataFrame({"batch": batch}),
    ).summary
    better = scores.droplevel(0).drop("log_loss")
    assert (better["low"] <= better["chance"]).all()


@pytest.mark.parametrize("kind", SCALARS)
def test_a_thin_range_of_the_outcome_refuses_nothing(kind):
    model = {"number": hdlss.HDLSSRegressor, "survival": hdlss.HDLSSSurvival}[kind]
    for seed in range(8):
        rng, groups = np.random.default_rng(seed), np.arange(15).repeat(6)
        value = rng.normal(size=15)[groups]
        y = outcome_of(kind, value)[0]
        assert model().fit(signal(rng, value), y, groups=groups).support_.all()
        centre, value = np.arange(N) % 2, rng.normal(size=N)
        X, y = signal(rng, value), outcome_of(kind, value + 2 * centre)[0]
        assert (
            model()
            .fit(X, y, sample_info=pd.DataFrame({"centre": centre}))
            .support_.all()
        )
        X[rng.permutation(N)[:80], 100:] = np.nan
        assays = {"a": range(100), "b": range(100, 200)}
        assert len(model(assays=assays).fit(X, y).assay_weights_) == 2


@pytest.mark.parametrize("kind", SCALARS)
def test_a_code_cut_from_the_outcome_is_a_leak_and_another_code_is_not(kind):
    rng = np.random.default_rng(0)
    value, X = rng.normal(size=N), pd.DataFrame(rng.normal(8, 1, (N, 200)))
    with pytest.raises(ValueError, match=r"'flag'.* restates the outcome"):
        run(kind, X.assign(flag=1 * (value > 0.3)), value)
    assert not codes(
        run(kind, X.assign(flag=1 * (value + rng.normal(size=N) > 0)), value)
    )


def test_a_covariate_is_refused_only_as_a_copy():
    rng = np.random.default_rng(0)
    before, X = rng.normal(80, 15, N), pd.DataFrame(rng.normal(size=(N, 200)))
    after = before + 2 * rng.normal(size=N)
    assert not codes(
        run("number", X.assign(baseline=before), after, covariates=["baseline"])
    )
    with pytest.raises(ValueError, match="restates the outcome"):
        run("number", X.assign(baseline=after * 2.2), after, covariates=["baseline"])


@pytest.mark.parametrize("kind", SCALARS)
def test_loose_replicates_that_share_an_exact_outcome_are_one_subject(kind):
    rng, subjects = np.random.default_rng(0), np.arange(N) // 3
    value = rng.normal(size=N)[subjects]
    result = run(
        kind,
        rng.normal(size=(N, 400))[subjects] + 2.5 * rng.normal(size=(N, 400)),
        value,
    )
    assert "shared-outcome" in codes(result)
    assert result.summary["low"].iloc[0] <= result.summary["chance"].iloc[0]
    assert not codes(run(kind, signal(rng, value), value))


@pytest.mark.parametrize("values", ["genotypes", "log ratios"])
def test_discrete_values_and_log_ratios_have_no_floor(values):
    rng = np.random.default_rng(0)
    value = rng.normal(size=N)
    X = rng.normal(size=(N, 300)) - 0.3 * value[:, None]
    X = np.clip(X.round(), -1, 1) if values == "genotypes" else np.maximum(X, -2)
    assert not hdlss.HDLSSRegressor().fit(X, value).n_constant_features_


def test_a_blank_is_no_level_and_a_covariate_is_no_confounder():
    rng, grade = np.random.default_rng(0), np.arange(N) % 3
    value = grade + 0.5 * rng.normal(size=N)
    sheet = pd.DataFrame(
        {
            "subtype": np.where(grade == 0, None, rng.choice(["a", "b"], N)),
            "stage": np.where(rng.random(N) < 0.8, grade, 1),
        }
    )
    X = pd.DataFrame(signal(rng, value))
    given = run(
        "number", X.assign(grade=grade), value, covariates=["grade"], sample_info=sheet
    )
    assert not codes(given)
    assert "grade" not in given.confounders.index
    follows = run("number", X, value, sample_info=sheet).confounders["follows"]
    assert follows.to_dict() == {"stage": True, "subtype": False}


def test_relatives_get_a_figure_of_their_own():
    rng, family = np.random.default_rng(0), np.arange(N) // 4
    X = rng.normal(size=(N, 300))[family] + 0.5 * rng.normal(size=(N, 300))
    value = rng.normal(size=N)[family]
    result = run("number", X, value + 0.3 * rng.normal(size=N))
    strangers, relatives = result.relatives["estimate"]
    assert strangers == result.summary["estimate"].iloc[0] < 0.1 < 0.5 < relatives
    assert (
        f"new relatives of the training samples, expect {relatives:.2f}"
        in result.verdict
    )
    assert run("number", X, value).relatives.empty


def test_only_what_needs_action_is_a_warning():
    rng = np.random.default_rng(0)
    for n_repeated, level in (5, "note"), (30, "warning"):
        subjects = np.append(np.arange(40), np.arange(n_repeated))
        X = rng.normal(size=(40, 300))[subjects]
        with warnings.catch_warnings(record=True, action="always") as met:
            result = run("class", X + 0.7 * rng.normal(size=X.shape), subjects)
        assert result.findings["level"].tolist() == [level]
        assert len(met) == len(result.warnings) == 1 - len(result.notes)
        assert f"{level.capitalize()}: {2 * n_repeated} samples are" in str(result)


def test_a_numbered_feature_or_sample_does_not_read_as_a_value():
    X = np.random.default_rng(0).normal(size=(40, 30))
    model = hdlss.HDLSSClassifier().fit(X, np.arange(40) % 2)
    X[3, 17] = 9999
    with pytest.warns(hdlss.DataWarning, match=r"\(numbered 3\).*feature numbered 17"):
        model.predict(X)


def test_the_rank_tests_are_those_of_scipy():
    rng = np.random.default_rng(0)
    levels, scores, other = (
        np.arange(40) % 4,
        rng.normal(size=40).round(1),
        rng.normal(size=40),
    )
    target = ScoreTarget(np.zeros(40, np.intp), scores)
    expected = stats.kruskal(*(scores[levels == level] for level in range(4))).pvalue
    assert_allclose(target.test(levels).pvalue, expected)
    squared = stats.spearmanr(scores, other).statistic ** 2
    assert_allclose(target.test(other).pvalue, stats.chi2.sf(39 * squared, 1))
    given = indicators(levels)
    assert partial_association(given[:, :2], scores[:, None], given).pvalue == 1


@pytest.mark.parametrize(("n_shifted", "shift"), [(500, 0.4), (2, 3), (0, 0)])
def test_features_carry_a_batch_if_many_or_few_are_shifted(n_shifted, shift):
    rng, batch = np.random.default_rng(0), np.arange(50) % 2
    X = rng.normal(size=(50, 3000))
    X[:, :n_shifted] += shift * batch[:, None]
    pvalue = carrying_pvalue(X - X.mean(axis=0), indicators(batch), np.ones((50, 1)))
    assert (pvalue <= 0.01) == (n_shifted > 0)
