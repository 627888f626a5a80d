"""The engine's folds, panels and permutations, against whole public fits."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import binom
from sklearn.base import clone

import hdlss
from hdlss import BlockLDA, HDLSSClassifier, HDLSSRegressor, HDLSSSurvival, evaluate
from hdlss._core import preparation, study
from hdlss.datasets import make_counts
from hdlss.evaluation.running import _tasks

pytestmark = pytest.mark.filterwarnings("ignore::hdlss.DataWarning")
MODELS = {"class": HDLSSClassifier, "number": HDLSSRegressor, "survival": HDLSSSurvival}
QUICK = {"n_repeats": 1, "n_folds": 3, "verbose": False}


def outcome_of(name, value):
    if name == "survival":
        event = np.arange(len(value)) % 4 > 0
        return pd.DataFrame({"event": event, "time": np.exp(-value)})
    return value if name == "number" else 1 * (value > np.median(value))


def study_of(kind, name):
    X, y = make_counts(48, 1300, random_state=0)
    X = pd.DataFrame(np.log1p(X) if kind == "logs" else X).add_prefix("g")
    return X, outcome_of(name, y + 0.3 * np.random.default_rng(0).normal(size=48))


def runs_of(monkeypatch):
    """Collect what the folds gave, before it is measured."""
    runs, make = [], _tasks.Run
    monkeypatch.setattr(
        _tasks, "Run", lambda **parts: runs.append(make(**parts)) or runs[-1]
    )
    return runs


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("kind", ["logs", "counts", "covariates"])
def test_a_fold_and_its_panels_are_those_of_public_fits(monkeypatch, kind, name):
    (X, y), runs, model = study_of(kind, name), runs_of(monkeypatch), MODELS[name]()
    if kind == "covariates":
        X = X.assign(
            site=np.array(list("abc"))[np.arange(48) // 16], age=np.arange(48.0) % 7
        )
        model.set_params(covariates=["site", "age"])
    evaluate(X, y, model, outcome=name, overrule="batch", **QUICK)
    (run,) = runs
    test, answers = run.folds[0] == 0, run.by_fold[run.first][0]
    given = X[~test], y[~test]
    assert_allclose(answers.predicted, clone(model).fit(*given).predict(X[test]))
    for size in 5, 200:
        at = run.sizes.index(size)
        panel = clone(model).set_params(max_features=size).fit(*given)
        assert_array_equal(
            answers.selection.columns[at], np.flatnonzero(panel.support_[:1300])
        )
        # A survival panel's risks are left on the scale of its scores.
        pair = answers.selection.predicted[:, at], panel.predict(X[test])
        if name == "survival":
            assert np.corrcoef(pair)[0, 1] > 0.98
        else:
            assert_allclose(*pair, atol=1e-3)


def test_a_test_row_has_no_say_in_its_own_folds_model(monkeypatch):
    (X, y), runs = study_of("counts", "number"), runs_of(monkeypatch)
    evaluate(X, y, outcome="number", **QUICK)
    changed, *others = np.flatnonzero(runs[0].folds[0] == 0)
    X.iloc[changed, ::2] *= 3
    evaluate(X, y, outcome="number", **QUICK)
    before, after = (run.held_out[run.first].predicted[0] for run in runs)
    assert_array_equal(before[others], after[others])
    assert (before != after).sum() > len(y) / 2


def test_methods_that_prepare_alike_share_each_fold(monkeypatch):
    splits, split = [], study.Study.split
    monkeypatch.setattr(
        study.Study,
        "split",
        lambda *given, **more: splits.append(1) or split(*given, **more),
    )
    X, y = study_of("logs", "class")
    methods = [
        HDLSSClassifier(),
        HDLSSClassifier(powers=[1]),
        BlockLDA(calibrate=False),
    ]
    evaluate(X.iloc[:, :60], y, methods, signature_size=None, **QUICK)
    assert len(splits) == 3


@pytest.mark.parametrize("name", MODELS)
def test_validate_reads_the_cohort_once(monkeypatch, name):
    X, y = study_of("counts", name)
    model, reads, read = (
        MODELS[name]().fit(X[:30], y[:30]),
        [],
        preparation.Preparation.read,
    )
    monkeypatch.setattr(
        preparation.Preparation, "read", lambda *given: reads.append(1) or read(*given)
    )
    hdlss.validate(model, X[30:], y[30:])
    assert len(reads) == 1


def noise(design, rng):
    """A study without signal, which a careless shuffle would find significant."""
    y, X = np.arange(24) % 2, rng.normal(size=(24, 60))
    if design == "groups":
        groups = np.arange(24) // 2
        return X[groups] + 0.3 * X[::-1], groups % 2, {"groups": groups}
    if design == "studies":
        cohorts = np.arange(24) // 12
        y = 1 * (np.arange(24) % 3 == 0) ^ cohorts
        return X + 2 * rng.normal(size=(2, 60))[cohorts], y, {"cohorts": cohorts}
    depths = np.where(y, 6, 1) * rng.lognormal(0, 0.2, 24)
    counts = rng.poisson(depths[:, None] * rng.lognormal(0, 1.5, 200))
    return counts, y, {"normalize": "counts"}


@pytest.mark.parametrize("design", ["groups", "studies", "depth"])
def test_permutation_pvalues_are_uniform_on_noise(design):
    pvalues = []
    for seed in range(40):
        X, y, more = noise(design, np.random.default_rng(seed))
        options = QUICK | {"n_folds": 2, "signature_size": None, "random_state": seed}
        result = evaluate(X, y, n_permutations=9, **options, **more)
        null, (observed,) = result.null_scores.iloc[:, 0], result.permutation.iloc[:, 0]
        assert (
            result.permutation["pvalue"].item()
            == (1 + (null >= observed - 1e-12).sum()) / 10
        )
        # Scores tie, which only makes the test cautious. Ties are split to judge it.
        pvalues.append(
            ((null > observed + 1e-12).sum() + (null >= observed - 1e-12).sum() + 1)
            / 20
        )
    assert abs(np.mean(pvalues) - 0.5) < 3 * np.sqrt(1 / 12 / 40)
    assert np.less(pvalues, 0.1).sum() <= binom.isf(0.002, 40, 0.1)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("size", [None, 10])
def test_the_permutation_test_finds_a_real_signal(name, size):
    X, y = study_of("counts", name)
    model = MODELS[name](max_features=size)
    result = evaluate(
        X, y, model, outcome=name, n_permutations=9, signature_size=None, **QUICK
    )
    assert result.permutation["pvalue"].item() == 0.1
