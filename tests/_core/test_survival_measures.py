"""The measures of survival, against stored values and against their definitions."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from hdlss._core.outcomes.base import Answers
from hdlss._core.outcomes.survival import Survival
from hdlss._outcome_checks.events import find_events
from hdlss.evaluation._design import one_test
from hdlss.evaluation.measuring._curves import _observed
from hdlss.evaluation.measuring._uncertainty import Bootstrap
from hdlss.stats._survival import cumulative_hazard, deviance_residuals, fit_cox

# Events tie with events and with censoring, and some risks tie.
TIME = np.array([1, 1, 2, 2, 2, 3, 4, 4, 5, 6, 6, 7, 8, 8, 9, 10, 10, 11, 12, 12.0])
EVENT = np.array([1, 0, 1, 1, 0, 1, 0, 1, 1, 0, 1, 0, 1, 1, 0, 1, 0, 0, 1, 0], bool)
RISK = (
    np.array(
        [20, 5, 15, 10, 10, 2, -3, 15, 4, 0, -10, 4, 8, -5, -10, -2, 3, -15, -8, -8]
    )
    / 10
)
SIDE = np.arange(20) % 2


def measured(name, outcome, risk=RISK, weights=None):
    survival = np.exp(-0.5 * np.exp(risk))[:, None]
    answers = Answers(risk, survival, np.zeros(len(risk), int), False)
    weights = np.ones(len(risk)) if weights is None else weights
    return outcome.metrics[name].score(weights[None], outcome, answers).item()


def test_concordances_are_those_of_r_survival_3_8():
    outcome = Survival.of(EVENT, TIME).judged_at(6)
    assert measured("concordance", outcome) == pytest.approx(0.823275862)
    assert measured("concordance", outcome.within(SIDE)) == pytest.approx(0.845454545)
    assert measured("uno_concordance", outcome) == pytest.approx(0.804830975)


def test_measures_at_a_horizon_are_those_of_scikit_survival_0_28():
    # It weights an event that ties with censoring otherwise than R does.
    outcome = Survival.of(EVENT, TIME + 0.5 * ~EVENT).judged_at(6.5)
    scores = [measured(name, outcome) for name in outcome.metrics]
    assert_allclose(scores, [0.82327586, 0.80483098, 0.79556962, 0.16331328], atol=1e-7)


def test_cox_model_baseline_and_residuals_are_those_of_r():
    terms, flat = np.column_stack([RISK, SIDE]), np.full(2, 1e-10)
    b, information = fit_cox(terms, TIME, EVENT, 0 * SIDE, flat)
    assert_allclose(b, [1.523291958, 0.113619515], atol=1e-4)
    assert_allclose(np.diag(np.linalg.inv(information)), [0.260688, 0.410718], 1e-3)
    assert_allclose(
        fit_cox(terms[:, :1], TIME, EVENT, SIDE, flat[:1])[0], 1.48265, 1e-4
    )
    hazards = cumulative_hazard(TIME, EVENT, terms @ b, np.array([2, 6, 12]))
    assert_allclose(hazards, [0.0587929138, 0.3128448067, 2.5010905706], 1e-3)
    residuals = [2.022736895, -0.316227766, 1.404828909, 1.404828909, -0.567646212]
    assert_allclose(deviance_residuals(TIME, EVENT, 0 * SIDE)[:5], residuals)


def test_kaplan_meier_curve_and_its_interval_are_those_of_r():
    outcome = Survival.of(EVENT, TIME)
    bootstrap = Bootstrap(one_test(outcome, None), 0 * SIDE[None], 0.95)
    curve = _observed(outcome, np.array([2, 6.5, 10]), bootstrap)
    assert_allclose(curve["survival"], [0.844444444, 0.609876543, 0.365925926])
    assert_allclose(curve["low"], [0.591142111, 0.348386433, 0.132610318])
    assert_allclose(curve["high"], [0.947073407, 0.793022663, 0.606378513])
    assert_array_equal(curve["at_risk"], [18, 9, 5])


@given(st.integers(0, 10**6))
def test_weighted_concordance_counts_every_pair_as_defined(seed):
    rng = np.random.default_rng(seed)
    time, risk, weights = 1.0 + rng.integers(4, size=(3, 12))
    event = rng.random(12) < 0.6
    event[0], time[:2] = True, (1, 4)
    wins = pairs = 0
    for i, j in itertools.permutations(range(12), 2):
        if event[i] and (time[i] < time[j] or (time[i] == time[j] and not event[j])):
            pairs += weights[i] * weights[j]
            wins += weights[i] * weights[j] * (np.sign(risk[i] - risk[j]) + 1) / 2
    found = measured("concordance", Survival.of(event, time), risk, weights)
    assert found == pytest.approx(wins / pairs)


@pytest.mark.parametrize(
    ("heading", "none", "event"),
    [
        ("status", "0", "1"),
        ("status", "1", "2"),
        ("OS", "0.0", "1.0"),
        ("vital", "Alive", "DEAD"),
        ("alive", "alive", "dead"),
        ("OS_STATUS", "0:LIVING", "1:DECEASED"),
        ("DFS_STATUS", "0:DiseaseFree", "1:Recurred/Progressed"),
        ("status", "2:Alive with disease", "1:Died of disease"),
        ("status", "1: still alive", "0: dead from cancer"),
        ("DSS_STATUS", "0:ALIVE OR DEAD TUMOR FREE", "1:DEAD WITH TUMOR"),
        ("relapse", "2:No", "1:Yes"),
        ("outcome", "Survivor", "Non-survivor"),
        ("outcome", "survived", "not survived"),
        ("outcome", "non-progressor", "progressor"),
        ("outcome", "no local recurrence", "local recurrence"),
        ("relapse", "No", "Yes"),
        ("fate", "Censored", "Not censored"),
        ("outcome", "no recurrence", "recurrence"),
        ("survival_event", "FALSE", "TRUE"),
    ],
)
def test_the_events_value_is_told(heading, none, event):
    events = find_events(np.array([none, event, event]), heading)
    marked, value = events.is_event, events.value
    assert (marked.tolist(), value) == ([False, True, True], event)


@pytest.mark.parametrize(
    ("heading", "values"),
    [
        ("censored", ["0", "1"]),
        ("CNSR", ["0", "1"]),
        ("is_alive", ["no", "yes"]),
        ("relapse free", ["0", "1"]),
        ("survival", ["no", "yes"]),
        ("no_event", ["0", "1"]),
        ("status", ["Alive", "Lost"]),
        ("status", ["a", "b"]),
        ("status", ["in remission", "not in remission"]),
        ("status", ["stable", "unstable"]),
        ("status", ["responder", "non-responder"]),
        ("status", ["1:verstorben", "2:lebend"]),
        ("status", ["DOD", "died of other causes"]),
        ("status", ["0", "2"]),
    ],
)
def test_a_coding_that_could_be_reversed_must_be_named(heading, values):
    with pytest.raises(ValueError, match="event_value"):
        find_events(np.array(values), heading)
    assert find_events(np.array(values), heading, values[0]).is_event.tolist() == [
        True,
        False,
    ]


def test_a_third_value_is_refused_and_a_study_may_have_no_events():
    with pytest.raises(ValueError, match="Name the event of interest"):
        find_events(np.array(["0", "1", "2"]), "status")
    for none in "0", "Alive":
        assert not find_events(np.array([none] * 3), "status").is_event.any()


@pytest.mark.parametrize("other", ["2:Death", "died of other causes"])
def test_a_second_kind_of_event_is_never_taken_for_censoring(other):
    values = np.array(["1:Relapse", other])
    with pytest.raises(ValueError, match="event_value"):
        find_events(values, "status")
    assert find_events(values, "status", "1:Relapse").competing_values == (other,)
