"""A probability is a risk, and the calls still count the classes equally."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logit
from sklearn.metrics import log_loss

import hdlss
from hdlss import CohortPredictor, HDLSSClassifier
from studies import named

RNG, Y = np.random.default_rng(0), 1 * (np.arange(3150) % 10 == 0)
X = named(RNG.normal(size=(3150, 100)) + 0.6 * np.outer(Y, np.arange(100) < 15))
TRAIN, NEW, TRUTH = (X[:150], Y[:150]), X[150:], Y[150:]


def test_probabilities_are_at_the_training_shares_and_the_calls_balanced(make):
    model, equal = make().fit(*TRAIN), make(priors="uniform").fit(*TRAIN)
    risks = model.predict_proba(NEW)[:, 1]
    assert_allclose(model.priors_, [0.9, 0.1])
    assert risks.mean() == pytest.approx(0.1, abs=0.05)
    assert log_loss(TRUTH, risks) < 0.325 < log_loss(TRUTH, equal.predict_proba(NEW))
    assert_array_equal(model.predict(NEW), equal.predict(NEW))
    assert_array_equal(model.predict(NEW), risks > 0.1)
    assert_allclose(model.decision_function(NEW), logit(risks) - logit(0.1), atol=1e-6)


def test_explicit_priors_also_set_the_calls():
    model = HDLSSClassifier(priors="empirical").fit(*TRAIN)
    assert_array_equal(model.predict(NEW), model.predict_proba(NEW).argmax(axis=1))


def test_the_outputs_state_both_and_the_plot_shows_what_was_observed():
    stated = "assume 90% 0, 10% 1. A sample is called 1 from a probability of 0.1 up"
    model = HDLSSClassifier().fit(*TRAIN)
    result = hdlss.evaluate(*TRAIN, n_repeats=1, signature_size=None, verbose=False)
    for output in result, hdlss.validate(model, NEW[:200], TRUTH[:200]):
        assert stated in " ".join(str(output).split())
    risks = result.probabilities[1].to_numpy()
    assert result.calibration()["observed"][0] == TRAIN[1][risks < 0.2].mean()


@pytest.mark.parametrize("sensitivity", [None, 0.9])
def test_known_shares_move_the_probabilities_and_no_call(sensitivity):
    model = HDLSSClassifier().fit(*TRAIN).with_threshold(sensitivity=sensitivity)
    told = CohortPredictor(model, adapt=True, shares={1: 0.4}).adapted(NEW[:30])
    assert_allclose(told.priors_, [0.6, 0.4])
    assert_array_equal(told.predict(NEW), model.predict(NEW))
