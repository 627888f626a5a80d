"""The elastic net and partial least squares, as baselines."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import enet_path

from hdlss import evaluate
from hdlss._core.outcomes.survival import Survival
from hdlss.datasets import (
    make_latent_grades,
    make_latent_regression,
    make_latent_survival,
)
from hdlss.evaluation import baseline
from hdlss.evaluation.running import _paths

pytestmark = pytest.mark.filterwarnings("ignore::hdlss.DataWarning")


def centred(X):
    return np.ascontiguousarray((X - X.mean(axis=0)).T)


def test_the_linear_path_is_scikit_learns():
    X, y = make_latent_regression(50, 400, random_state=0)
    Z, y = centred(X), y - y.mean()
    loss = _paths.least_squares(y)
    penalties = _paths.largest_penalty(Z, loss) * _paths.PENALTY_SHARES[:15]
    found = np.hstack(list(_paths.elastic_net_path(Z, loss, penalties)))
    expected = enet_path(Z.T, y, l1_ratio=0.5, alphas=2 * penalties, tol=1e-10)[1]
    assert_allclose(found, expected, atol=5e-3)


def test_the_cox_path_is_optimal():
    X, y = make_latent_survival(80, 300, random_state=0)
    Z, time, event = centred(X), np.ceil(y["time"]), y["event"]
    loss = _paths.partial_likelihood(Survival.of(event, time))
    penalties = _paths.largest_penalty(Z, loss) * _paths.PENALTY_SHARES[:10]
    *_, last = _paths.elastic_net_path(Z, loss, penalties)
    slopes = last[:, 0]
    at_risk = (time >= time[event, None]) * np.exp(slopes @ Z)
    means = at_risk @ Z.T / at_risk.sum(axis=1, keepdims=True)
    pulls = (Z.T[event] - means).sum(axis=0) / 80 / penalties[-1] - slopes
    assert np.count_nonzero(slopes) > 10
    assert_allclose(pulls[slopes != 0], np.sign(slopes[slopes != 0]), atol=0.03)
    assert np.abs(pulls).max() < 1.03


def test_the_components_are_scikit_learns():
    X, y = make_latent_regression(30, 200, random_state=0)
    path = list(_paths.component_path(centred(X), (y - y.mean())[None]))
    for count in 1, 4:
        expected = PLSRegression(count, scale=False).fit(X, y).coef_
        assert_allclose(path[count - 1].T, expected, atol=1e-8)


CASES = [
    ("elastic-net", "number", make_latent_regression),
    ("pls", "number", make_latent_regression),
    ("elastic-net", "survival", make_latent_survival),
    ("pls", "class", make_latent_grades),
]


@pytest.mark.parametrize("cohorts", [None, np.arange(120) % 3])
@pytest.mark.parametrize(("name", "outcome", "simulate"), CASES)
def test_it_finds_a_signal_and_none_in_noise(name, outcome, simulate, cohorts):
    X, y = simulate(120, 200, random_state=0)
    options = {"cohorts": cohorts, "n_repeats": 1, "verbose": False}
    result = evaluate(X, y, baseline(name, outcome), signature_size=5, **options)
    assert result.summary["low"].iloc[0] > result.chance
    assert result.summary["estimate"].notna().all()
    assert set(result.signature["feature"]) & set(range(20))
    noise = evaluate(
        X[::-1], y, baseline(name, outcome), signature_size=None, **options
    )
    assert noise.summary["low"].iloc[0] < noise.chance


def test_a_method_that_does_not_suit_the_outcome_is_refused():
    with pytest.raises(ValueError, match="elastic-net"):
        baseline("pls", "survival")
