import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import RepeatedStratifiedKFold, cross_validate

from hdlss import HDLSSClassifier, evaluate
from hdlss.evaluation.measuring._signature import stability_index


def test_is_what_the_classifier_chooses(planted):
    X, y = planted((25, 20), shift=1.5)
    result = evaluate(X, y, signature_size=5, n_repeats=1, verbose=False)
    model = HDLSSClassifier(max_features=5)
    chosen = result.signature["feature"]
    assert sorted(chosen) == np.flatnonzero(model.fit(X, y).support_).tolist()
    cv = RepeatedStratifiedKFold(n_splits=5, n_repeats=1, random_state=0)
    folds = cross_validate(
        model, X, y, cv=cv, scoring="balanced_accuracy", return_estimator=True
    )
    accuracy = result.size_curve.loc[5, "balanced_accuracy"]
    assert accuracy == pytest.approx(folds["test_score"].mean())
    frequencies = np.mean([fit.support_ for fit in folds["estimator"]], axis=0)
    assert_allclose(result.signature["frequency"], frequencies[chosen])


def test_finds_planted_features_and_their_substitutes(planted):
    X, y = planted((40, 40, 40), shift=4)
    X[:, 1] *= -1
    X[:, 7] = X[:, 0] + 1.5 * X[:, 7]
    result = evaluate(X, y, signature_size=2, n_repeats=1, verbose=False)
    table = result.signature.set_index("feature").sort_index()
    assert table["direction"].tolist() == ["up", "down"]
    assert table["class"].tolist() == ["b", "c"]
    assert_allclose(table["effect"], [4, -4], atol=0.8)
    assert table["substitutes"].tolist() == [[7], []]
    assert result.stability == 1


def test_stability_equals_kuncheva_for_lists_of_one_length():
    rng = np.random.default_rng(0)
    lists = [rng.choice(12, 5, replace=False) for _ in range(6)]
    shared = [len(np.intersect1d(a, b)) for a in lists for b in lists if a is not b]
    expected = (np.mean(shared) - 25 / 40) / (5 - 25 / 40)
    assert stability_index(lists, 40) == pytest.approx(expected)


def test_constant_features_and_gaps_flatter_nothing(planted):
    X, y = planted((60, 60), 25, shift=3)
    X[np.random.default_rng(1).random(120) < 0.4, 0] = np.nan
    plain, padded = (
        evaluate(values, y, n_repeats=1, verbose=False)
        for values in (X, np.pad(X, [(0, 0), (0, 500)]))
    )
    assert padded.stability == pytest.approx(plain.stability)
    assert plain.signature["effect"][0] == pytest.approx(3, abs=0.6)
