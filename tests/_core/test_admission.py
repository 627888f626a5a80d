"""A prediction is right, modest or withheld, on every route."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.metrics import log_loss

import hdlss
from hdlss import CohortPredictor, DataWarning, HDLSSClassifier
from hdlss.cli import main
from hdlss.datasets import make_counts
from measurements import KINDS
from studies import named, plain

pytestmark = pytest.mark.filterwarnings("ignore::hdlss.DataWarning")


def logs(n=160, seed=0):
    X, y, rng = plain(seed, 1.2, n, 100)
    return named(X * 0.7 + rng.uniform(7, 12, 100)), y


def counts():
    X, y = make_counts(160, 1000, depth_spread=0.3, random_state=0)
    return named(1.0 * X), y


def patients():
    (X, y), rng = logs(460), np.random.default_rng(1)
    smokes = rng.random(460) < 0.5
    X.iloc[:, :20] += 1.5 * smokes[:, None]
    age, crp = rng.uniform(30, 75, 460) + 5 * y, rng.uniform(1, 25, 460) + 15 * y
    return X.assign(age=age, crp=crp, smoker=np.where(smokes, "Current", "Never")), y


def frame(model, X):
    return CohortPredictor(model).predict_frame(X)


def thinned(X, reads):
    rates = reads / X.sum(axis=1).to_numpy()[:, None]
    return X * 0 + np.random.default_rng(0).binomial(X.astype(int), rates)


WITHHELD = {
    "raw values to logs": (logs, np.exp2, "on another scale"),
    "logs to counts": (counts, lambda X: np.log2(X + 1), "on another scale"),
    "no reads": (counts, lambda X: 0 * X, "without values"),
    "zeros for logs": (logs, lambda X: 0 * X, "without values"),
    "no values": (logs, lambda X: np.nan * X, "without values"),
    "a few reads": (counts, lambda X: thinned(X, 100), "too few values"),
}


@pytest.mark.parametrize("case", WITHHELD)
def test_such_a_sample_gets_no_call_and_its_companions_are_left_alone(make, case):
    table, spoil, reason = WITHHELD[case]
    X, y = table()
    model, clean = make().fit(X[:90], y[:90]), X[90:110]
    mixed = pd.concat([spoil(clean[:3]), clean[3:]])
    with pytest.warns(DataWarning, match=r"3 samples \(numbered 90, 91, 92\).*no call"):
        probabilities = model.predict_proba(mixed)
    assert_allclose(probabilities[:3], np.tile(model.priors_, (3, 1)))
    assert_allclose(probabilities[3:], model.predict_proba(clean)[3:])
    calls = frame(model, mixed)
    assert calls["note"].tolist() == [reason] * 3 + [""] * 17
    assert calls["prediction"].isna().tolist() == [True] * 3 + [False] * 17
    if reason == "too few values":
        assert len(model.predict(mixed)) == 20
    else:
        with pytest.raises(ValueError, match=r"\(numbered 90, 91, 92\) are " + reason):
            model.predict(mixed)
    result = hdlss.validate(model, mixed, y[90:110])
    assert (result.n_withheld, len(result.predictions)) == (3, 17)
    assert "3 samples got no call" in result.verdict


@pytest.mark.parametrize("size", [None, 3])
def test_logs_are_no_input_to_a_model_of_raw_values_that_are_not_normalised(size):
    X, y = logs()
    model = HDLSSClassifier(max_features=size, normalize=None).fit(2 ** X[:80], y[:80])
    assert set(frame(model, X[80:])["note"]) == {"on another scale"}
    assert frame(model, 2 ** X[80:])["prediction"].notna().all()


@pytest.mark.parametrize("kind", ["counts", "intensities"])
def test_a_normalised_panel_knows_logs_and_zeros(kind):
    X, y = KINDS[kind]()
    model = HDLSSClassifier(max_features=4).fit(X[:60], y[:60])
    assert np.mean(model.trust(np.log2(X[60:] + 1)) == 0) > 0.9
    assert not model.trust(0 * X[60:]).any()
    assert model.trust(X[60:]).all()


def test_counts_that_were_only_scaled_are_called_as_before():
    X, y = counts()
    model, new = HDLSSClassifier().fit(X[:60], y[:60]), X[60:]
    assert_allclose(model.predict_proba(new / 1001), model.predict_proba(new))


@pytest.mark.parametrize("factor", [np.log(2), np.log10(2)])
def test_logs_to_another_base_are_never_surely_wrong(make, factor):
    least = []
    for seed in range(3):
        X, y, _ = plain(seed, 1.2, 180, 400)
        model = make().fit(X[:80] + 8, y[:80])
        shares = model.predict_proba((X[80:] + 8) * factor)
        least.append(shares[np.arange(100), y[80:]].min())
    assert least[0] > 0.1
    assert np.mean(least) > 0.1


def test_text_in_a_column_of_numbers_is_named():
    X, y = logs()
    model = HDLSSClassifier().fit(X, y)
    with pytest.raises(ValueError, match=r"'g3'.*'unknown' in row 0"):
        frame(model, X.assign(g3="unknown"))


def test_one_unlogged_marker_in_a_panel_is_set_aside():
    X, y = logs()
    model = HDLSSClassifier(max_features=3).fit(X[:80], y[:80])
    marker, new = X.columns[model.support_][0], X[80:]
    calls = frame(model, new.assign(**{marker: 2 ** new[marker]}))
    assert set(calls["note"]) == {f"set aside: {marker}"}
    without = model.predict_proba(new.assign(**{marker: np.nan}))
    assert_allclose(calls["probability_1"], without[:, 1])


@pytest.mark.parametrize("reads", [2000, 20_000])
def test_a_shallow_sample_is_never_surely_wrong(reads):
    X, y = counts()
    model = HDLSSClassifier().fit(X[:60], y[:60])
    own = model.predict_proba(thinned(X[60:], reads))[np.arange(100), y[60:]]
    assert (own < 0.1).sum() <= 4


def test_a_twentieth_of_the_features_is_too_little():
    X, y = logs()
    model = HDLSSClassifier().fit(X[:80], y[:80])
    few = X[80:].where(np.tile(np.arange(100) % 20 == 0, (80, 1)))
    assert set(frame(model, few)["note"]) == {"too few values"}
    lenient = CohortPredictor(model, min_coverage=0).predict_frame(few)
    assert lenient["prediction"].notna().all()


def test_minus_one_is_a_missing_count():
    X, y = counts()
    model = HDLSSClassifier().fit(X[:60], y[:60])
    is_lost = np.random.default_rng(0).random((100, 1000)) < 0.2
    calls = frame(model, X[60:].mask(is_lost, -1))
    assert_allclose(
        calls["probability_1"], model.predict_proba(X[60:].mask(is_lost))[:, 1]
    )
    assert calls["note"].str.startswith("set aside: g").all()


@pytest.mark.parametrize(
    "change",
    [
        {"age": lambda X: 365 * X["age"]},
        {"age": lambda X: 12 * X["age"]},
        {"age": -999},
        {"crp": -1},
        {"crp": lambda X: 1000 * X["crp"]},
        {"smoker": "yes"},
    ],
)
def test_an_impossible_covariate_counts_as_missing(change):
    (X, y), (name,) = patients(), change
    model = HDLSSClassifier(covariates=["age", "crp", "smoker"]).fit(X[:60], y[:60])
    calls = frame(model, X[60:].assign(**change))
    assert set(calls["note"]) == {f"set aside: {name}"}
    without = model.predict_proba(X[60:].assign(**{name: np.nan}))
    assert_allclose(calls["probability_1"], without[:, 1])
    assert (without[np.arange(400), y[60:]] < 0.1).mean() < 0.02
    assert set(frame(model, X[60:].assign(smoker=X["smoker"].str.upper()))["note"]) == {
        ""
    }


@pytest.mark.parametrize("least", [1, 2])
def test_a_score_may_be_zero_though_training_had_none(least):
    X, y = patients()
    X = X.drop(columns="smoker").assign(stage=least + np.arange(len(X)) % 4)
    model = HDLSSClassifier(covariates=["stage"]).fit(X[:60], y[:60])
    assert set(frame(model, X[60:].assign(stage=0))["note"]) == {""}
    assert set(frame(model, X[60:].assign(stage=-9))["note"]) == {"set aside: stage"}


@pytest.mark.parametrize("ends", [(170, 190), (148, 189), (145, 198), (120, 210)])
def test_a_covariate_far_below_its_range_counts_as_missing(ends):
    X, y = patients()
    height = np.interp(X["age"], [X["age"].min(), X["age"].max()], ends)
    X = X.drop(columns="smoker").assign(height=height)
    model = HDLSSClassifier(covariates=["height"]).fit(X[:60], y[:60])
    in_metres = X[60:].assign(height=X["height"] / 100)
    assert set(frame(model, in_metres)["note"]) == {"set aside: height"}
    short = X[60:].assign(height=0.9 * ends[0])
    assert "set aside: height" not in set(frame(model, short)["note"])
    assert set(frame(model, X[60:])["note"]) == {""}


def test_a_lone_extreme_that_could_be_real_is_capped():
    X, y = patients()
    model = HDLSSClassifier(covariates=["age", "crp", "smoker"]).fit(X[:60], y[:60])
    usual, high, higher = (
        model.decision_function(X[60:].assign(crp=c)) for c in (40, 300, 400)
    )
    assert (high > usual).all()
    assert_array_equal(high, higher)
    assert set(frame(model, X[60:].assign(crp=300))["note"]) == {"capped: crp"}


def test_a_panel_of_sparse_counts_may_be_all_zero():
    rng, y = np.random.default_rng(0), np.arange(120) % 2
    X = named(rng.poisson(0.2 + 2 * np.outer(y, np.arange(80) < 4)))
    model = HDLSSClassifier(max_features=4, normalize="counts").fit(X, y)
    assert model.predict(0 * X[:1]).tolist() == [0]


def test_a_shifted_sample_is_less_sure_and_a_usual_one_is_not(make):
    losses = []
    for study in range(4):
        X, y = logs(480, study)
        model = make().fit(X[:80], y[:80])
        assert np.mean(model.trust(X[80:])) > 0.98
        for seed in range(6):
            shifted = X[80:] + np.random.default_rng([study, seed]).normal(0, 2.5, 100)
            odds, trust = model.decision_function(shifted), model.trust(shifted)
            assert 0 < trust.min() < np.median(trust) < 0.6
            losses.append([log_loss(y[80:], expit(x)) for x in (odds, odds / trust)])
    tempered, plain_loss = np.mean(losses, axis=0)
    assert tempered < 0.8 * plain_loss


def test_evaluate_counts_a_sample_without_a_call():
    X, y = logs(60)
    X.iloc[7] = np.nan
    result = hdlss.evaluate(X, y, n_repeats=1, verbose=False)
    assert (result.n_guessed, len(result.predictions)) == (1, 60)
    assert (
        "(numbered 7)"
        in result.findings.to_frame().set_index("code")["text"]["no-call"]
    )


def test_the_command_writes_the_reason(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    X, y = logs()
    hdlss.save(HDLSSClassifier().fit(X[:80], y[:80]), "m")
    pd.concat([2 ** X[80:81], X[81:84]]).rename("S{}".format).to_csv("new.csv")
    assert main(["predict", "m", "new.csv", "-o", "p.csv"]) == 0
    assert pd.read_csv("p.csv")["note"].fillna("").tolist() == [
        "on another scale",
        "",
        "",
        "",
    ]
    assert "is called 1 from a probability of 0.5 up" in capsys.readouterr().out


def test_an_old_model_gets_the_checks_that_it_allows():
    model = hdlss.load(Path(__file__).parents[1] / "persistence/version2/studies.hdlss")
    usual = pd.DataFrame(
        [model._preparation.squash.median], columns=model.feature_names_in_
    )
    assert model.trust(usual + 3).item() == 1
    assert frame(model, 2 ** (usual + 8))["note"].item() == "on another scale"


MODELS = {kind: HDLSSClassifier().fit(*table()) for kind, table in KINDS.items()}


@settings(max_examples=25)
@given(
    st.sampled_from(list(KINDS)),
    st.lists(st.sampled_from([np.nan, 0, -1, 1e-3, 1, 1e9]), min_size=1, max_size=6),
)
def test_an_answer_never_depends_on_the_companions(kind, factors):
    X = KINDS[kind]()[0][: len(factors)] * np.array(factors)[:, None]
    alone = [MODELS[kind].predict_proba(row[None])[0] for row in X]
    assert_allclose(MODELS[kind].predict_proba(X), alone, atol=1e-9)
