import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.naive_bayes import GaussianNB

from hdlss import DataWarning, HDLSSClassifier, evaluate

X, Y = np.random.default_rng(0).normal(size=(30, 200)), np.arange(30) % 2
QUICK = {"n_repeats": 1, "verbose": False}


class Interrupted(GaussianNB):
    fits_left = 0

    def fit(self, X, y):
        Interrupted.fits_left -= 1
        if Interrupted.fits_left < 0:
            raise KeyboardInterrupt
        return super().fit(X, y)


def test_an_interrupted_run_keeps_its_finished_permutations():
    options = QUICK | {"n_permutations": 9, "signature_size": None}
    whole = evaluate(X, Y, GaussianNB(), **options)
    Interrupted.fits_left = 5 + 3 * 5 + 2
    with pytest.warns(DataWarning, match="after 3 of 9 permutations"):
        part = evaluate(X, Y, Interrupted(), **options)
    assert_allclose(part.null_scores, whole.null_scores[:3])
    Interrupted.fits_left = 2
    with pytest.raises(KeyboardInterrupt):
        evaluate(X, Y, Interrupted(), **options)


def test_a_score_is_told_before_the_next_method_runs():
    told, Interrupted.fits_left = {}, 0
    with pytest.raises(KeyboardInterrupt):
        evaluate(
            X, Y, [GaussianNB(), Interrupted()], on_score=told.__setitem__, **QUICK
        )
    assert told == {
        "GaussianNB": pytest.approx(
            evaluate(X, Y, GaussianNB(), **QUICK).summary.iloc[0, 0]
        )
    }


def test_sharing_work_with_the_signature_changes_no_score():
    shared, alone = (
        evaluate(X, Y, HDLSSClassifier(), signature_size=size, **QUICK)
        for size in (5, None)
    )
    assert_allclose(shared.held_out().scores, alone.held_out().scores, atol=1e-9)
