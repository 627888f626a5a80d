"""Published signatures are tested on the same folds as the new model."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import spearmanr
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import hdlss
from hdlss.cli import main
from hdlss.io import DataFileError, read_signature

QUICK = {"n_repeats": 1, "signature_size": None, "verbose": False}
TRUSTED = QUICK | {"overrule": "own-top-features"}
MODELS = {
    "class": hdlss.HDLSSClassifier,
    "number": hdlss.HDLSSRegressor,
    "survival": hdlss.HDLSSSurvival,
}
OLD, NEW, NOISE = ([f"g{first + n}" for n in range(10)] for first in (0, 10, 100))


def study(seed, outcome="class", n=160, of_new=1.0):
    """Two independent factors make the outcome: one shows in OLD, the other in NEW."""
    rng = np.random.default_rng(seed)
    factors = rng.normal(size=(n, 2))
    X = rng.normal(size=(n, 400))
    X[:, :20] += np.repeat(factors, 10, axis=1)
    signal = factors @ [1, of_new] + 0.3 * rng.normal(size=n)
    ids = [f"s{seed}_{row}" for row in range(n)]
    times = {
        "event": rng.random(n) < 0.8,
        "time": rng.exponential(np.exp(-2 * signal)) ** 0.3,
    }
    y = {
        "class": pd.Series(1 * (signal > 0), ids),
        "number": pd.Series(signal, ids),
        "survival": pd.DataFrame(times, ids),
    }[outcome]
    return pd.DataFrame(X, ids).add_prefix("g"), y


def forms(outcome):
    earlier, y = study(9, outcome)
    return {
        "list": OLD,
        "weights": pd.Series(1.0, OLD),
        "sides": {"up": OLD, "down": []},
        "model": MODELS[outcome]().fit(earlier[OLD], y),
        "noise": NOISE,
    }


@pytest.mark.parametrize("outcome", MODELS)
def test_the_model_beats_and_adds_to_a_signature_of_half_the_signal(outcome):
    X, y = study(0, outcome)
    signatures = forms(outcome)
    result = hdlss.evaluate(X, y, outcome=outcome, signatures=signatures, **TRUSTED)
    assert result.methods[1:] == list(signatures)
    table = result.published
    # Estimating ten weights from 128 samples costs about 10 / 128 of what is
    # unexplained.
    assert np.ptp(table["estimate"][:3]) < 0.05
    assert table["estimate"]["noise"] < (0.05 if outcome == "number" else 0.6)
    assert (table["difference_low"] > 0).all()
    assert (table["added_low"] > 0).all()
    assert set(result.comparisons["against"]) == set(signatures)
    assert not result.summary["estimate"].isna().any()
    assert "It adds to list, weights" in " ".join(str(result).split())
    assert "signatures list, weights" in result.methods_paragraph
    alone = hdlss.evaluate(X, y, outcome=outcome, **TRUSTED)
    assert alone.summary.equals(result.summary.loc[result.methods[:1]])


@pytest.mark.parametrize("outcome", MODELS)
def test_the_model_adds_nothing_to_a_signature_of_all_the_signal(outcome):
    X, y = study(1, outcome, of_new=0)
    signatures = {"all": pd.Series(1.0, OLD)}
    result = hdlss.evaluate(X, y, outcome=outcome, signatures=signatures, **TRUSTED)
    assert abs(result.published["added"].item()) < 0.02
    assert "do not show that it adds" in " ".join(str(result).split())


def test_a_fixed_score_is_the_weighted_sum_of_values_normalised_by_the_whole_table():
    rng = np.random.default_rng(0)
    logs, y = study(0)
    depths = rng.lognormal(0, 1, (len(y), 1))
    counts = pd.DataFrame(
        rng.poisson(depths * 300 * 2 ** (logs / 2)), logs.index, logs.columns
    )
    weights = pd.Series([3.0, -1, 0.2], ["g0", "g100", "g11"])
    truth = (logs[weights.index] @ weights).to_numpy()
    for X, least in (counts, 0.97), (logs, 1 - 1e-9):
        held_out = hdlss.evaluate(X, y, signatures={"s": weights}, **TRUSTED).held_out(
            "s"
        )
        test = held_out.folds[0] == 0
        assert spearmanr(truth[test], held_out.scores[0, test, 1]).statistic > least


def test_names_match_loosely_and_coverage_is_reported():
    X, y = study(0)
    signatures = {
        "most": pd.Series([3.0, -1], ["G0", "absent"]),
        "little": ["g1", "a", "b", "c"],
    }
    with pytest.warns(hdlss.DataWarning, match="only 25% of the signature 'little'"):
        table = hdlss.evaluate(X, y, signatures=signatures, **TRUSTED).published
    assert table["coverage"].tolist() == [0.75, 0.25]
    assert table[["n_found", "n_listed"]].to_numpy().tolist() == [[1, 2], [1, 4]]


@pytest.mark.parametrize("form", ["list", "weights", "all weights", "model"])
def test_a_signature_of_these_very_samples_is_chosen_again(form):
    X, y = study(0, n=60)
    X = X.iloc[:, 20:]
    effects = X.corrwith(y)
    best = effects.abs().nlargest(15).index
    signature = {
        "list": list(best),
        "weights": effects[best],
        "all weights": effects,
        "model": hdlss.HDLSSClassifier(max_features=15).fit(X, y),
    }[form]
    with pytest.warns(hdlss.DataWarning, match="For the signature 'own'"):
        result = hdlss.evaluate(
            X, y, signatures={"own": signature, "other": NOISE}, **QUICK
        )
    assert result.published["kind"].tolist() == ["chosen again", "list"]
    assert result.published["estimate"]["own"] < 0.7
    believed = hdlss.evaluate(X, y, signatures={"own": signature}, **TRUSTED)
    assert believed.published["estimate"]["own"] > 0.85


@pytest.mark.parametrize(
    "options",
    [
        {"estimators": LogisticRegression()},
        {"estimators": hdlss.HDLSSClassifier(max_features=20)},
        {"covariates": ["g399"]},
        {"cohorts": np.arange(160) % 3},
        {"matched": np.arange(160) // 4},
        {"assays": {"a": OLD + NEW, "b": [f"g{n}" for n in range(20, 400)]}},
        {"n_permutations": 3, "learning_curve": True, "signature_size": 5, "n_jobs": 2},
    ],
    ids=lambda options: next(iter(options)),
)
def test_signatures_go_with_the_other_questions(options, tmp_path):
    X, y = study(0)
    result = hdlss.evaluate(X, y, signatures=forms("class"), **TRUSTED | options)
    assert_allclose(result.published["estimate"][:3], 0.8, atol=0.06)
    hdlss.report.write_report(result, tmp_path / "r.html")
    assert "better than the published signatures" in (tmp_path / "r.html").read_text()


def test_one_score_can_tell_three_classes_apart():
    X, _ = study(0)
    y = pd.qcut(X[OLD].sum(axis=1), 3, labels=False)
    result = hdlss.evaluate(X, y, signatures={"s": pd.Series(1.0, OLD)}, **TRUSTED)
    assert result.summary["estimate"]["s", "balanced_accuracy"] > 0.85


def test_a_competing_event_lowers_a_signatures_incidence():
    X, y = study(0, "survival", n=300)
    y["competing"] = np.arange(300) % 2 == 0
    y["event"] &= ~y["competing"]
    result = hdlss.evaluate(X, y, signatures={"s": OLD}, **TRUSTED)
    means = result.predictions.groupby("method")["incidence"].mean()
    assert np.ptp(means) < 0.03


@pytest.mark.parametrize(
    ("signatures", "message"),
    [
        ({"s": ["x", "y"]}, "none of its features"),
        ({"s": []}, "empty"),
        ({"s": "g1"}, "must be a list"),
        ({"s": {"g1": np.nan}}, "not a number"),
        ({"s": {"up": ["g1"], "down": ["g1"]}}, "two weights or directions"),
        ({"s": {"high": ["g1"]}}, "'up' and 'down'"),
        ({"HDLSSClassifier": NOISE}, "both named"),
    ],
)
def test_a_bad_signature_is_refused_with_the_cause(signatures, message):
    with pytest.raises(ValueError, match=message):
        hdlss.evaluate(*study(0, n=40), signatures=signatures, **QUICK)


@pytest.mark.parametrize("outcome", MODELS)
def test_fixed_scores_are_compared_on_a_new_cohort(outcome):
    model = MODELS[outcome]().fit(*study(0, outcome))
    X, y = study(1, outcome)
    signatures = forms(outcome)
    with pytest.raises(ValueError, match="list without weights"):
        hdlss.validate(model, X, y, signatures=signatures)
    del signatures["list"], signatures["noise"]
    signatures["truth"] = pd.Series(-1.0, OLD + NEW)
    result = hdlss.validate(model, X, y, signatures=signatures)
    assert (result.published["added_low"] > 0).tolist() == [True, True, True, False]
    assert "It adds to weights, sides" in " ".join(str(result).split())
    assert (result.published["difference"] > 0).tolist() == [True, True, True, False]
    if outcome == "class":
        expected = roc_auc_score(y, X[OLD].sum(axis=1))
        assert result.published["estimate"]["weights"] == pytest.approx(expected)
    with pytest.raises(ValueError, match="trained on some"):
        hdlss.validate(model, X, y, signatures={"seen": MODELS[outcome]().fit(X, y)})


WEIGHTS, SIDES = {"A": 0.5, "B c": -2.0}, {"up": ["A"], "down": ["B", "C"]}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A\nB\n\nC\n", ["A", "B", "C"]),
        ("Our panel\ngene\nA\nB\n", ["A", "B"]),
        ("A, B, C\n", ["A", "B", "C"]),
        ("7157\n1956\n", ["7157", "1956"]),
        ("A\tkinase\nB\treceptor\n", ["A", "B"]),
        ('"","x"\n"1","A"\n"2","B"\n', ["A", "B"]),
        ("weight,gene\n0.5,A\n-2,B c\n-1.5,Total\n", WEIGHTS),
        ("Name,Model\ngene,weight\nA,0.5\nB c,-2\n", WEIGHTS),
        ("sep=,\ngene\nA\nB\n", ["A", "B"]),
        ("A\t0.5\nB c\t-2\n", WEIGHTS),
        ("A 0.5\nB c \N{MINUS SIGN}2\n", WEIGHTS),
        ("Table 2;;\nGene;p;Coefficient\nA;0,01;0,5\nB c;0,2;-2\n", WEIGHTS),
        ('"","s1"\n"(Intercept)",3\n"A",0.5\n"B c",-2\n', WEIGHTS),
        ("gene,direction\nA,Up\nB,down\nC,Down-regulated\n", SIDES),
        ("UP,DOWN\nA,B\n,C\n", SIDES),
    ],
)
def test_a_signatures_file(tmp_path, text, expected):
    (tmp_path / "s.txt").write_text(text, "utf-8")
    read = read_signature(tmp_path / "s.txt")
    assert (read.to_dict() if isinstance(read, pd.Series) else read) == expected


def test_a_gmt_file_and_an_unclear_one(tmp_path):
    (tmp_path / "s.gmt").write_text("S_UP\t\tA\nS_DN\t\tB\tC\n")
    assert read_signature(tmp_path / "s.gmt") == SIDES
    (tmp_path / "s.csv").write_text("gene,HR\nA,1.5\nB,0.5\n")
    with pytest.raises(DataFileError, match="Head that one 'weight'"):
        read_signature(tmp_path / "s.csv")


@pytest.mark.parametrize("weight", ["NaN", "inf", "1_0"])
def test_a_weight_must_be_a_number_that_a_table_could_hold(tmp_path, weight):
    (tmp_path / "s.csv").write_text(f"gene,weight\nA,1.5\nB,{weight}\n")
    with pytest.raises(DataFileError, match="weight of 'B' is not a number"):
        read_signature(tmp_path / "s.csv")


def test_a_faulty_signature_is_not_blamed_on_a_cohort(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(["old", "first", "second"]):
        X, y = study(seed)
        X.assign(y=y).to_csv(f"{name}.csv", index_label="sample")
    (tmp_path / "s.csv").write_text("gene,HR\nA,1.5\nB,0.5\n")
    assert main(["fit", "old.csv", "--label", "y", "-o", "m.hdlss"]) == 0
    command = "validate m.hdlss first.csv second.csv --label y --signature s.csv"
    assert main(command.split()) != 0
    error = capsys.readouterr().err.splitlines()[-1]
    assert "s.csv" in error
    assert "first" not in error


def test_the_command_line_gives_pythons_figures(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, (X, y) in {"old": study(0), "new": study(1)}.items():
        X.assign(y=y).to_csv(f"{name}.csv", index_label="sample")
    signatures = {
        "<b>": pd.Series(1.0, OLD, name="weight"),
        "m": forms("class")["model"],
    }
    signatures["<b>"].to_csv("w.csv", index_label="gene")
    hdlss.save(signatures["m"], "m.hdlss")
    common = "--label y --signature <b>=w.csv --signature m.hdlss --json r.json"
    assert main(["fit", "old.csv", "--label", "y", "-o", "new.hdlss"]) == 0
    assert main(f"validate new.hdlss new.csv {common} --report r.html".split()) == 0
    assert "&lt;b&gt;" in (tmp_path / "r.html").read_text()
    written = json.loads((tmp_path / "r.json").read_text())["published"]
    model = hdlss.HDLSSClassifier().fit(X=study(0)[0], y=study(0)[1])
    expected = hdlss.validate(model, X, y, signatures=signatures).published
    assert_allclose([row["added"] for row in written], expected["added"], atol=1e-6)
    assert main(f"evaluate old.csv {common}".split()) == 0
    assert len(json.loads((tmp_path / "r.json").read_text())["published"]) == 2
