"""Added value, confounders, thresholds, and a signature with error control."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import expit
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_curve, recall_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import hdlss
from hdlss import DataWarning, HDLSSClassifier
from hdlss.evaluation import baseline
from hdlss.evaluation.running._baselines import with_penalty
from hdlss.stats._permutation import class_contrasts, explained_shares, nuisance_basis

QUICK = {"n_repeats": 1, "verbose": False}
BARE = QUICK | {"signature_size": None}


@pytest.mark.parametrize(
    "method",
    [HDLSSClassifier(priors={1: 1e-4}), LogisticRegression(class_weight={1: 1e-4})],
)
def test_a_moved_cut_off_does_not_hide_a_signal(method):
    y = np.arange(80) % 2
    noise = np.random.default_rng(0).standard_normal((80, 50))
    signal = noise + 0.7 * np.outer(y, np.arange(50) < 15)
    result = hdlss.evaluate(signal, y, method, **BARE)
    assert result.summary["low"].iloc[0] <= 0.5
    assert result.verdict.startswith("The classes are ranked apart, but this cut-off")
    assert "may be noise" not in result.verdict
    twin = hdlss.evaluate(noise, y, method, **BARE)
    assert twin.verdict.startswith("These data do not show")


def study(shift, n=100, seed=0, n_classes=2):
    y = np.arange(n) % n_classes
    X = np.random.default_rng(seed).normal(size=(n, 120))
    X[:, :6] += shift * (y[:, None] == 1)
    return pd.DataFrame(X).add_prefix("g"), y


@pytest.mark.parametrize(("shift", "adds"), [(0, False), (1.2, True)])
def test_features_that_mirror_age_add_nothing(shift, adds):
    X, y = study(shift)
    X["age"] = np.random.default_rng(1).normal(size=100) + 1.5 * y
    X.iloc[:, 10:60] += X[["age"]].to_numpy()
    X["sex"] = np.array(["f", "m", None, "m"])[np.arange(100) // 2 % 4]
    result = hdlss.evaluate(X, y, covariates=["age", "sex"], **QUICK)
    scores = result.summary["estimate"]
    assert scores["Features alone", "roc_auc"] > 0.75
    for metric, row in result.added_value.iterrows():
        gain = scores["HDLSSClassifier", metric] - scores["Covariates alone", metric]
        assert row["estimate"] == pytest.approx(gain)
    assert ("The features add to age, sex" in result.verdict) == adds
    trusted = result.signature["feature"][result.signature["fdr"] <= 0.02]
    assert not set(trusted) & {f"g{i}" for i in range(10, 60)}
    assert (len(trusted) >= 4) == adds
    assert result.n_features == 120
    assert (
        "age and sex" in json.loads(json.dumps(result.to_dict()))["methods_paragraph"]
    )


def test_a_method_without_covariates_gets_the_features_alone():
    X, y = study(1, 40)
    plain = hdlss.evaluate(X, y, GaussianNB(), **BARE)
    result = hdlss.evaluate(
        X.assign(site=list("aabb") * 10), y, GaussianNB(), covariates=["site"], **BARE
    )
    assert result.joint_method == "Features and covariates"
    assert_allclose(result.held_out().scores, plain.held_out().scores)


def test_a_confounded_site_is_found_and_explains_the_accuracy():
    rng, (X, y) = np.random.default_rng(0), study(0, 160)
    site = np.where(rng.random(160) < 0.85, y, 1 - y)
    X += 1.5 * site[:, None] * rng.normal(size=120)
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(
        200 * y + rng.integers(300, size=160), "D"
    )
    info = pd.DataFrame(
        {
            "id": [f"p{i}" for i in range(160)],
            "site": np.array(["Oslo", "Lima"])[site],
            "plate": rng.integers(4, size=160),
            "relapse_date": days.strftime("%d.%m.%Y"),
            "outcome": y,
        }
    )
    with pytest.warns(DataWarning, match="Within the levels of .site."):
        result = hdlss.evaluate(X, info["outcome"], sample_info=info, **BARE)
    table = result.confounders
    assert table["follows"].to_dict() == {
        "site": True,
        "relapse_date": True,
        "plate": False,
    }
    exact = stats.chi2_contingency(pd.crosstab(site, y), correction=False).pvalue
    assert table.loc["site", "pvalue"] == pytest.approx(exact)
    assert result.summary["estimate"].iloc[0] > 0.75
    assert table.loc["site", "balanced_accuracy"] == pytest.approx(0.5, abs=0.07)
    assert result.verdict.startswith("The classes differ, but a confounder")
    assert result.confounder_levels.query("column == 'site'")["n"].sum() == 160


def test_the_clinical_figures_follow_their_definitions():
    X, y = study(0.9)
    result = hdlss.evaluate(X, y, positive=0, prevalence=0.1, sensitivity=0.95, **BARE)
    held_out, found = result.held_out(), result.clinical.loc[0]
    sensitivity, specificity = recall_score(y, held_out.predicted[0], average=None)
    cases, alarms = 0.1 * sensitivity, 0.9 * (1 - specificity)
    expected = (
        sensitivity,
        specificity,
        cases / (cases + alarms),
        (0.9 - alarms) / (1 - cases - alarms),
    )
    assert_allclose(found["estimate"][:4], expected)
    assert (
        (found["low"] < found["estimate"]) & (found["estimate"] < found["high"])
    ).all()
    assert result.at_threshold.loc["sensitivity", "estimate"] >= 0.9 > sensitivity

    own = held_out.scores[0, :, 0]
    odds = np.log(own / (1 - own))
    slope = (
        with_penalty(LogisticRegression(), 1e9).fit(odds[:, None], y == 0).coef_.item()
    )
    assert found.loc["calibration_slope", "estimate"] == pytest.approx(slope, abs=0.01)
    weights = np.where(y == 0, 0.1, 0.9) / 50
    precision = precision_recall_curve(y == 0, own, sample_weight=weights)[0]
    assert_allclose(result.precision_recall()["precision"], precision[-2::-1])
    acts = expit(odds + np.log(1 / 9)) >= 0.2
    benefit = result.net_benefit().set_index("threshold")["net_benefit"][0.2]
    assert benefit == pytest.approx(weights * acts @ np.where(y == 0, 1, -0.25))
    curve = result.roc()
    area = result.summary.loc[("HDLSSClassifier", "roc_auc"), "estimate"]
    assert curve["sensitivity"].mean() == pytest.approx(area, abs=0.01)
    assert curve["low"].mean() < area - 0.03 < area + 0.02 < curve["high"].mean()


def test_questions_that_cannot_be_answered_are_refused():
    X, y = study(1, 30, n_classes=3)
    for options, message in [
        ({"prevalence": 0.1}, "needs the positive class"),
        ({"positive": 7}, "positive holds 7"),
        ({"sensitivity": 0.9, "specificity": 0.9}, "one sets the other"),
        (
            {"sensitivity": 0.9, "positive": 1, "estimators": GaussianNB()},
            "main classifiers",
        ),
        ({"covariates": ["age"]}, "covariates names 'age'"),
        ({"sample_info": X[:5]}, "30 rows"),
    ]:
        with pytest.raises(ValueError, match=message):
            hdlss.evaluate(X, y, **BARE, **options)


def test_noise_has_no_trusted_feature_and_no_flattering_panel():
    results = [hdlss.evaluate(*study(0, 40, seed), **QUICK) for seed in range(8)]
    assert sum("none is significant" in " ".join(str(r).split()) for r in results) >= 6
    best = np.mean([r.size_curve["balanced_accuracy"].max() for r in results])
    assert np.mean([r.panel.balanced_accuracy for r in results]) < min(
        best - 0.03, 0.56
    )


def test_planted_features_are_trusted_and_the_panel_is_short():
    result = hdlss.evaluate(*study(1.6), learning_curve=True, **QUICK)
    trusted = result.signature["feature"][result.signature["fdr"] <= 0.01]
    assert set(trusted) == {f"g{i}" for i in range(6)}
    assert 2 <= result.panel.size <= 10
    curve = result.learning_curve["balanced_accuracy"]
    assert curve.index.tolist() == [20, 40, 60, 80]
    assert curve[20] < curve[80] == result.summary["estimate"].iloc[0]


def test_the_statistic_is_the_partial_f_test():
    X, y = study(0.5, 30, n_classes=3)
    basis = nuisance_basis(X[["g0"]], None)
    x = X["g1"].to_numpy() - basis @ (basis.T @ X["g1"])
    scores = stats.norm.ppf((X["g0"].rank() - 0.5) / 30)
    full = np.column_stack([X["g0"], scores, scores**2, scores**3, np.eye(3)[y]])
    left = np.linalg.lstsq(full, X["g1"], rcond=None)[1].item()
    found = explained_shares(
        x[:, None] / np.linalg.norm(x), class_contrasts(y[None]), basis
    )
    assert found.item() == pytest.approx(1 - left / (x @ x))


def test_the_signature_is_the_judged_methods():
    X, y = study(1.2, 60)
    pipeline = make_pipeline(StandardScaler(), SelectKBest(k=4), LogisticRegression())
    for method, used in [
        (pipeline, lambda m: m[1].get_support()),
        (HDLSSClassifier(max_features=3, powers=[2]), lambda m: m.support_),
        (hdlss.BlockLDA(selection="top_k", k=3), lambda m: m.support_),
    ]:
        result = hdlss.evaluate(X, y, {"mine": method}, **QUICK)
        assert set(result.signature["feature"]) == set(
            X.columns[used(method.fit(X, y))]
        )
        assert result.signature_method == "mine"
    result = hdlss.evaluate(X, y, make_pipeline(PCA(3), LogisticRegression()), **QUICK)
    assert "so HDLSSClassifier chose them" in " ".join(str(result).split())


@pytest.mark.parametrize("name", ["elastic-net", "random-forest"])
def test_a_baseline_learns_from_values_with_gaps(name):
    (X, y), (new, truth) = study(2, 40), study(2, seed=1)
    X.iloc[0, 0] = np.nan
    assert baseline(name).fit(X, y).score(new, truth) > 0.9


@pytest.mark.filterwarnings("ignore::hdlss.DataWarning")
def test_the_screen_sees_through_batches_ties_and_stray_text():
    rng, (X, y) = np.random.default_rng(0), study(0, 120)
    ages = (50 + 15 * y + rng.integers(20, size=120)).astype(str).astype(object)
    ages[:2] = "90+", "old"
    info = pd.DataFrame(
        {
            "sex": np.where(rng.random(120) < 0.85, y, 1 - y),
            "smoked": y * (rng.random(120) < 0.5) * rng.random(120),
            "age": ages,
            "rare": np.isin(np.arange(120), [1, 3, 5, 7]),
        }
    )
    result = hdlss.evaluate(
        X, y, GaussianNB(), groups=np.arange(120) // 30, sample_info=info, **BARE
    )
    assert result.confounders["follows"].to_dict() == {
        name: name != "rare" for name in info
    }
    assert result.confounders.loc["rare", "pvalue"] == pytest.approx(
        stats.fisher_exact([[4, 0], [56, 60]]).pvalue, abs=0.03
    )


def test_net_benefit_weights_every_class_to_its_share():
    X, y = study(1, 100, n_classes=10)
    y = np.minimum(y, 2)
    result = hdlss.evaluate(X, y, positive=1, **BARE)
    risks = result.held_out().scores[0]
    acts = risks[:, 1] / risks.sum(axis=1) >= 0.2
    found = result.net_benefit().set_index("threshold")["net_benefit"][0.2]
    assert found == pytest.approx(np.mean(acts * np.where(y == 1, 1, -0.25)))
