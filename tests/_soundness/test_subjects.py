"""Which rows are one subject."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from hdlss import HDLSSClassifier, evaluate, validate
from hdlss._core.matrix import Matrix
from hdlss._soundness import profiles
from hdlss.datasets import make_counts, make_intensities
from hdlss.io import DataFileError, join_studies, read_dataset
from studies import (
    codes,
    few_patients,
    named,
    plain,
    repeated,
    run,
    triplicates,
    twice,
    two_visits,
)

pytestmark = pytest.mark.filterwarnings("ignore::hdlss.DataWarning")


def test_a_model_of_copies_is_not_sure_of_new_noise():
    sure = []
    for seed in range(5):
        X, y, _ = twice(seed, 0)
        new = named(plain(seed + 50, 0)[0])
        sure.append(HDLSSClassifier().fit(X, y).predict_proba(new).max(axis=1) > 0.9)
    assert np.mean(sure) < 0.02


@pytest.mark.parametrize("times", [2, 3, 12])
def test_the_inferred_subjects_are_the_planted_ones(times):
    result = run(*repeated(0, 1, times, 0.7), {})
    assert result.n_groups == 40
    assert not np.ptp(result.held_out().folds.reshape(40, times), axis=1).any()


def test_declared_groups_win():
    X, y, _ = triplicates(0, 0)
    result = run(X, y, {"groups": np.arange(120)})
    assert (result.n_groups, codes(result)) == (120, set())
    result = run(*twice(0, 0)[:2], {"groups": np.arange(80)})
    assert codes(result) == {"copies-across-groups"}
    assert result.verdict.startswith("The samples may not be independent")


@pytest.mark.parametrize("sizes", [(50, 5), (8,) * 8, (30, 30)])
def test_a_tight_class_is_no_subject(sizes):
    rng, y = np.random.default_rng(0), np.repeat(range(len(sizes)), sizes)
    X = 2 * rng.normal(size=(len(sizes), 300))[y] + rng.normal(size=(len(y), 300))
    result = run(X, y, {})
    assert result.n_groups == 0
    assert result.summary["estimate"].iloc[0] == 1


def test_rows_in_parts_give_the_same_links(monkeypatch):
    X, y, _ = triplicates(0, 0)
    given = (
        X.to_numpy(),
        np.arange(300),
        y,
        np.zeros(120, dtype=bool),
        Matrix(X.to_numpy()).gram,
    )
    whole = profiles.Likeness.of(*given)
    monkeypatch.setattr(profiles, "_MOST_HELD", 10)
    assert_array_equal(profiles.Likeness.of(*given).replicates, whole.replicates)
    assert whole.replicates.shape[1] == 120


def test_many_samples_are_never_all_compared_at_once():
    X = np.random.default_rng(0).normal(size=(4000, 60))
    tracemalloc.start()
    profiles.Likeness.of(
        X, np.arange(60), np.arange(4000) % 2, np.zeros(4000, bool), Matrix(X).gram
    )
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4000**2


def test_studies_that_each_number_their_own_are_left_out_in_turn():
    X, y, rng = plain(0, 1, 80)
    order = rng.permutation(80)
    options = {"groups": np.arange(80) % 40, "cohorts": np.arange(80) // 40}
    result = run(X[order], y[order], options)
    assert (result.n_cohorts, codes(result)) == (2, {"own-numbering"})
    assert run(X[order], y[order], options, overrule="own-numbering").n_groups == 40


def test_a_few_shared_subjects_are_kept_from_the_training_studies():
    X, y, _ = two_visits(0, 0)
    rows = np.r_[0:8, 8:80:2]
    groups, cohorts = rows // 2, np.r_[np.arange(8) % 2, np.arange(36) // 18]
    result = run(X.iloc[rows], y[rows], {"groups": groups, "cohorts": cohorts})
    assert result.n_cohorts == 2
    assert not result._design.trains_with(cohorts == 0)[:8].any()


def files(tmp_path, second, labels):
    X, y = repeated(0, 0, 2, 0.5)
    for visit, (table, own) in enumerate(
        [(X[::2], y[::2]), (second(X[1::2]), labels(y[1::2]))]
    ):
        table = table.set_axis([f"P{n}" for n in range(40)]).assign(status=own)
        table.to_csv(tmp_path / f"{visit}.csv", index_label="sample")
    return {name: read_dataset(tmp_path / f"{name}.csv", "status") for name in "01"}


def test_two_files_of_the_same_samples_are_one_set_of_subjects(tmp_path):
    study = join_studies(files(tmp_path, lambda X: X, lambda y: y))
    result = run(study.X, study.y, {"groups": study.groups, "cohorts": study.cohorts})
    assert (result.n_groups, result.n_cohorts) == (40, 0)


def test_the_same_ids_with_other_features_are_refused(tmp_path):
    def another_assay(X):
        return X.set_axis([f"g{j}" for j in range(240, 540)], axis=1)

    with pytest.raises(DataFileError, match="two assays of the same samples"):
        join_studies(files(tmp_path, another_assay, lambda y: y))
    assert len(join_studies(files(tmp_path, another_assay, np.sort)).X) == 80


@pytest.mark.parametrize("scale", [1, 0.1])
@pytest.mark.parametrize("size", [None, 20])
def test_validate_scores_unseen_samples_only(scale, size):
    X, y = make_counts(100, 600, n_informative=0, random_state=0)
    X = named(X)
    model = HDLSSClassifier(max_features=size).fit(X[:60], y[:60])
    result = validate(model, scale * X[20:], y[20:])
    assert result.in_training == list(range(20, 60))
    assert result.summary.equals(validate(model, scale * X[60:], y[60:]).summary)
    with pytest.raises(ValueError, match="Every sample was in the training set"):
        validate(model, scale * X[:60], y[:60])
    assert len(validate(model, X, y, overrule="training-overlap").predictions) == 100


def test_validate_knows_a_training_subject_by_its_group():
    X, y = repeated(0, 0, 2, 1.5)
    patients = pd.Series([f"P{n // 2}" for n in range(80)])
    model = HDLSSClassifier().fit(X[:40:2], y[:40:2], groups=patients[:40:2])
    result = validate(model, X[1::2], y[1::2], groups=patients[1::2].str.lower())
    assert result.in_training == list(range(1, 40, 2))
    strangers = np.random.default_rng(0).permutation(np.arange(41, 80, 2))
    namesakes = validate(
        model, X.iloc[strangers], y[strangers], groups=patients[:40:2].tolist()
    )
    assert not namesakes.in_training
    assert codes(namesakes) == {"own-numbering"}


@pytest.mark.parametrize("n_returning", [1, 2, 5])
def test_a_few_training_names_are_no_namesakes(n_returning):
    X, y, _ = plain(5, 0.7)
    X, y, names = named(X), np.asarray(y), np.arange(len(y))
    model = HDLSSClassifier().fit(X[:30], y[:30], groups=names[:30])
    # Their later visits have another outcome, and are like no earlier one.
    returning = [np.flatnonzero(y[:30] != y[30 + k])[k] for k in range(n_returning)]
    groups = np.append(returning, names[30 + n_returning :])
    result = validate(model, X[30:], y[30:], groups=groups)
    assert result.in_training == list(range(30, 30 + n_returning))


def test_strangers_with_few_detected_features_are_no_training_samples():
    rng = np.random.default_rng(0)
    X = rng.lognormal(10, 1, (160, 12)) * (rng.random((160, 12)) < 0.2)
    X[:5] = rng.lognormal(10, 1, (5, 12))
    X[~X.any(axis=1), 0] = 1000
    y = np.arange(160) % 2
    model = HDLSSClassifier(normalize="intensities").fit(X[:80], y[:80])
    rows = np.r_[:5, 80:160]
    rows = rows[(rows < 5) | ((X[rows] > 0).sum(axis=1) < 3)]
    rows = np.r_[rows, 160:170]
    X = np.vstack([X, rng.lognormal(10, 1, (10, 12))])
    assert validate(model, X[rows], rows % 2).in_training == [0, 1, 2, 3, 4]


def _logs_per_million(X):
    return np.log2(X.div(X.sum(axis=1), axis=0) * 1e6 + 1)


@pytest.mark.parametrize(
    ("make", "altered", "adapt"),
    [
        (make_counts, _logs_per_million, True),
        (make_counts, lambda X: X.iloc[:, :700], False),
        (make_intensities, np.log10, True),
        (make_intensities, lambda X: X.iloc[:, :800], False),
    ],
)
def test_training_samples_are_recognised_in_an_altered_table(make, altered, adapt):
    X, y = make(160, 1000, n_informative=0, random_state=0)
    X = named(X)
    model = HDLSSClassifier().fit(X[:80], y[:80])
    with pytest.raises(ValueError, match="Every sample was in the training set"):
        validate(model, altered(X[:80]), y[:80], adapt=adapt)
    assert not validate(model, altered(X[80:]), y[80:], adapt=adapt).in_training
    mixed = validate(model, altered(X[60:]), y[60:], adapt=adapt).in_training
    assert set(mixed) <= set(range(60, 80))
    assert len(mixed) >= 17


@pytest.mark.parametrize("groups", [None, np.arange(120) // 3])
def test_validate_counts_a_subject_once(groups):
    X, y, _ = plain(5, 0.7)
    model, (new, truth) = HDLSSClassifier().fit(named(X), y), repeated(1, 0.7, 3, 0.01)
    thrice = validate(model, new, truth, groups=groups).summary.loc["accuracy"]
    once = validate(model, new[::3], truth[::3]).summary.loc["accuracy"]
    assert thrice["low"] == pytest.approx(once["low"], abs=0.02)


def test_a_few_patients_are_known_by_the_heading():
    X, y, options = few_patients(0, 0)
    info = options["sample_info"][:48]
    assert run(X[:48], y[:48], {"sample_info": info}).n_groups == 8


@pytest.mark.parametrize("depth", [2e4, 1e6])
def test_training_counts_are_recognised_when_downsampled(depth):
    X, y = make_counts(90, 2000, n_informative=0, depth=depth, random_state=0)
    fewer = np.random.default_rng(0).binomial(X, 0.5 if depth < 1e5 else 0.1)
    result = validate(HDLSSClassifier().fit(X[:60], y[:60]), fewer, y)
    assert set(result.in_training) <= set(range(60))
    assert len(result.in_training) >= (50 if depth < 1e5 else 60)


def patients_in_batches(outcome):
    """Noise: 30 patients with three samples each, and six batches that part them."""
    rng, patients = np.random.default_rng(0), np.arange(90) // 3
    X = rng.standard_normal((30, 300))[patients] + rng.standard_normal((90, 300))
    times = pd.DataFrame({"event": np.arange(30) % 4 > 0, "time": rng.random(30)})
    y = {
        "class": patients % 2,
        "number": rng.standard_normal(30)[patients],
        "survival": times.iloc[patients].reset_index(drop=True),
    }[outcome]
    sheet = pd.DataFrame({"patient": [f"P{number}" for number in patients]})
    return X, y, sheet, rng.permutation(90) % 6


def evaluated(X, y, outcome, **design):
    quick = {"n_repeats": 1, "signature_size": None, "verbose": False}
    return evaluate(X, y, outcome=outcome, **quick, **design)


@pytest.mark.parametrize("outcome", ["class", "number", "survival"])
def test_declared_batches_do_not_hide_the_patients(outcome):
    X, y, sheet, batches = patients_in_batches(outcome)
    with pytest.raises(ValueError, match="different groups share values of 'patient'"):
        evaluated(X, y, outcome, groups=batches, sample_info=sheet)
    unnamed = evaluated(X, y, outcome, groups=batches)
    assert "copies-across-groups" in codes(unnamed)
    assert unnamed.verdict.startswith("The samples may not be independent")
    visits = sheet["patient"].to_numpy() + np.tile(["a", "a", "b"], 30)
    by_visit = evaluated(X, y, outcome, groups=visits, sample_info=sheet)
    assert by_visit.n_groups == 30
    _, low, _, chance = by_visit.summary.iloc[0]
    assert low <= chance
    twin = evaluated(X, y, outcome, groups=sheet["patient"], sample_info=sheet)
    assert not {"subject-column", "copies-across-groups"} & codes(twin)


def test_sites_may_each_number_their_own_patients():
    rng = np.random.default_rng(0)
    X, y = rng.standard_normal((90, 300)), rng.permutation(90) % 2
    sheet = pd.DataFrame({"patient": np.arange(90) % 15})
    result = evaluated(X, y, "class", groups=np.arange(90) // 15, sample_info=sheet)
    assert (result.n_groups, "subject-column" in codes(result)) == (6, False)
