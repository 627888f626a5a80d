import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import log_softmax

import hdlss
from hdlss import HDLSSClassifier
from hdlss._core.threshold import InnerAnswers, calls, fit_threshold


def shifted(n, seed, n_classes=2):
    y = np.arange(n) % n_classes
    X = np.random.default_rng(seed).normal(size=(n, 60))
    X[:, :6] += 0.6 * y[:, None]
    return pd.DataFrame(X).add_prefix("g"), np.array(list("abc"))[y]


@pytest.mark.parametrize(
    ("measure", "level"), [("sensitivity", 0.9), ("specificity", 0.98)]
)
def test_new_samples_reach_the_required_level(measure, level):
    new, truth = shifted(2000, 99)
    reached = []
    for seed in range(25):
        model = HDLSSClassifier().fit(*shifted(60, seed))
        called = model.with_threshold(**{measure: level}, positive="a").predict(new)
        own = truth == ("a" if measure == "sensitivity" else "b")
        reached.append((called == truth)[own].mean())
    assert level - 0.02 < np.mean(reached) < level + 0.05


@given(st.integers(0, 999), st.floats(0.5, 0.99), st.floats(0.5, 0.99))
def test_a_higher_sensitivity_calls_no_fewer(seed, first, second):
    logs = log_softmax(np.random.default_rng(seed).normal(size=(30, 3)), axis=1)
    answers = InnerAnswers(logs, np.arange(30) % 3, 1.0)
    low, high = (
        calls(logs, 0, fit_threshold(answers, 2, "sensitivity", level)) == 2
        for level in sorted([first, second])
    )
    assert (high >= low).all()


def test_every_way_to_predict_uses_the_saved_threshold(tmp_path):
    X, y = shifted(90, 0, 3)
    plain = HDLSSClassifier().fit(X, y)
    with pytest.raises(ValueError, match="needs the positive class"):
        plain.with_threshold(sensitivity=0.9)
    hdlss.save(plain.with_threshold(sensitivity=0.95, positive="b"), tmp_path / "m")
    model, (new, truth) = hdlss.load(tmp_path / "m"), shifted(300, 1, 3)
    called = model.predict(new)
    is_over = plain.predict_proba(new)[:, 1] >= model.threshold_.probability
    assert_array_equal(called == "b", is_over)
    assert plain.threshold_ is None
    assert (called != plain.predict(new)).any()
    frame = hdlss.CohortPredictor(model).predict_frame(new)
    assert_array_equal(frame["prediction"], called)
    found = hdlss.validate(model, new, truth).summary["estimate"]
    assert found["sensitivity"] == pytest.approx(is_over[truth == "b"].mean())


def test_priors_by_name():
    X, y = shifted(40, 0)
    for priors in {"b": 0.1, "a": 0.9}, {"b": 0.1}:
        assert_allclose(HDLSSClassifier(priors=priors).fit(X, y).priors_, [0.9, 0.1])
    with pytest.raises(ValueError, match="'z', which the model does not know"):
        HDLSSClassifier(priors={"z": 0.5}).fit(X, y)


def test_tied_scores_do_not_cost_the_specificity():
    codes, is_high = np.arange(40) // 20, np.arange(40) >= 14
    logs = np.log(np.where(is_high[:, None], [0.2, 0.8], [0.8, 0.2]))
    threshold = fit_threshold(InnerAnswers(logs, codes, 1.0), 1, "specificity", 0.9)
    assert not calls(logs, 0, threshold)[:20].any()


def test_replicates_do_not_count_as_more_subjects():
    logs = log_softmax(np.random.default_rng(0).normal(size=(16, 2)), axis=1)
    once, copied = (
        fit_threshold(
            InnerAnswers(logs.repeat(k, 0), np.arange(16).repeat(k) % 2, k),
            1,
            "sensitivity",
            0.95,
        )
        for k in (1, 8)
    )
    assert copied.log_odds == pytest.approx(once.log_odds)
