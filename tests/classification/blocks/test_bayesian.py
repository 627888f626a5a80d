import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import log_softmax, softmax
from scipy.stats import multivariate_t, zscore

from hdlss import BayesianBlockClassifier
from hdlss.datasets import make_block_gaussian
from reference.predictive import log_evidence


def test_exact_posterior_is_a_ratio_of_evidences(simd_path):
    X, y = make_block_gaussian(90, 11, n_classes=3, block_size=4, random_state=0)
    X = zscore(X)
    new = np.random.default_rng(0).standard_normal((5, 11))
    model = BayesianBlockClassifier(
        prior_strength=7.0, selection="none", shrinkage=0, squash=False, calibrate=False
    ).fit(X, y)
    assert sorted(map(len, model.blocks_)) == [3, 4, 4]

    residuals = X - np.array([X[y == c].mean(axis=0) for c in range(3)])[y]
    expected = np.zeros((5, 3))
    for block in model.blocks_:
        k, r = len(block), residuals[:, block]
        prior = 0.01, k + 1 + 7.0, 7.0 * (r.T @ r / 87 + 1e-3 * np.eye(k))
        for row, c in np.ndindex(5, 3):
            seen = X[y == c][:, block]
            expected[row, c] += log_evidence(np.vstack([seen, new[row, block]]), *prior)
            expected[row, c] -= log_evidence(seen, *prior)
    assert_allclose(model.predict_log_proba(new), log_softmax(expected, 1), atol=1e-8)


def test_separates_classes_that_differ_only_in_spread():
    y = np.arange(400) % 2
    X = np.random.default_rng(0).standard_normal((400, 20)) * (1 + y[:, None])
    model = BayesianBlockClassifier(prior_strength=5.0, selection="none")
    assert model.fit(X[:200], y[:200]).score(X[200:], y[200:]) > 0.93


def test_row_of_gaps_gets_the_priors():
    X, y = make_block_gaussian(60, 30, weights=[2, 1], random_state=0)
    model = BayesianBlockClassifier(priors="empirical").fit(X, y)
    assert_allclose(model.predict_proba(np.full((1, 30), np.nan)), [[2 / 3, 1 / 3]])


BLOCKS = [[0, 1, 2], [3, 4], [5]]
_X, _y = make_block_gaussian(
    80, 6, n_classes=3, block_size=3, separation=1, random_state=0
)
X, y, NEW = 3 + 2 * _X[:18], _y[:18], 3 + 2 * _X[18:]
FIXED = {
    "blocks": BLOCKS,
    "selection": "none",
    "squash": False,
    "calibrate": False,
    "prior_mean": 1.0,
    "prior_variance": 2.0,
    "prior_strength": 1.0,
    "mean_strength": 0.5,
}


def fixed(**options):
    return BayesianBlockClassifier(**{**FIXED, "priors": "uniform", **options})


def evidence(rows, labels, covariance):
    """By the chain rule for a shared covariance, else by the closed form."""
    total = 0.0
    for block in BLOCKS:
        values, k = rows[:, block] - 1.0, len(block)
        if covariance == "separate":
            total += sum(
                log_evidence(values[labels == c], 0.5, k + 2, 2 * np.eye(k))
                for c in range(3)
            )
            continue
        kappa, centres, scatter = np.full(3, 0.5), np.zeros((3, k)), 2 * np.eye(k)
        for seen, (x, c) in enumerate(zip(values, labels, strict=True)):
            widening, gap = (kappa[c] + 1) / kappa[c], x - centres[c]
            total += multivariate_t.logpdf(
                gap, shape=scatter * widening / (seen + 3), df=seen + 3
            )
            scatter = scatter + np.outer(gap, gap) / widening
            kappa[c] += 1
            centres[c] += gap / kappa[c]
    return total


def joint_evidence(new, labels, covariance):
    return evidence(np.vstack([X, new]), np.append(y, labels), covariance)


@pytest.fixture(params=["separate", "shared"])
def covariance(request):
    return request.param


def test_evidence_and_marginal_rule_under_a_given_prior(covariance):
    model = fixed(covariance=covariance).fit(X, y)
    jacobian = len(X) * np.log(X.std(axis=0)).sum()
    assert_allclose(model.log_evidence_, evidence(X, y, covariance) + jacobian)
    expected = [[joint_evidence(x, c, covariance) for c in range(3)] for x in NEW[:4]]
    assert_allclose(model.predict_proba(NEW[:4]), softmax(expected, axis=1))


def test_partial_fits_equal_one_fit(covariance):
    model = fixed(covariance=covariance, priors="empirical")
    model.partial_fit(X, y, classes=[0, 1, 2])
    for rows in (slice(0, 1), slice(1, 30)):
        model.partial_fit(NEW[rows], _y[18:][rows])
    whole = fixed(covariance=covariance, priors="empirical").fit(
        np.vstack([X, NEW[:30]]), _y[:48]
    )
    assert_allclose(model.predict_proba(NEW), whole.predict_proba(NEW))


def test_partial_fit_names_a_class_that_is_absent_or_unknown():
    with pytest.raises(ValueError, match="no row of class 3"):
        fixed().partial_fit(X, y, classes=range(4))
    with pytest.raises(ValueError, match="holds 7"):
        fixed().fit(X, y).partial_fit(X[:1], [7])


def test_leave_one_out_equals_refitting(covariance):
    expected = [
        fixed(covariance=covariance)
        .fit(np.delete(X, i, 0), np.delete(y, i))
        .predict_proba(X[[i]])[0]
        for i in range(len(X))
    ]
    model = fixed(covariance=covariance).fit(X, y)
    assert_allclose(model.leave_one_out_proba(X, y), expected)
    with pytest.raises(ValueError, match="fitted to"):
        model.leave_one_out_proba(4 * X, y)


def test_joint_rule_equals_enumeration(covariance):
    priors = np.array([0.5, 0.3, 0.2])
    model, differs = fixed(covariance=covariance, priors=priors).fit(X, y), False
    for new in NEW[:45].reshape(15, 3, 6):
        best = max(
            itertools.product(range(3), repeat=3),
            key=lambda c, new=new: (
                joint_evidence(new, c, covariance) + np.log(priors[list(c)]).sum()
            ),
        )
        assert_array_equal(model.predict_jointly(new), best)
        differs |= (model.predict(new) != best).any()
    assert differs


def test_joint_search_ends_at_a_local_optimum_above_the_marginal_labels():
    model, new = fixed().fit(X, y), NEW[:25]
    labels = model.predict_jointly(new)
    found = joint_evidence(new, labels, "separate")
    assert found > joint_evidence(new, model.predict(new), "separate")
    for row, c in np.ndindex(25, 3):
        changed = np.where(np.arange(25) == row, c, labels)
        assert joint_evidence(new, changed, "separate") <= found + 1e-9


def test_one_row_jointly_is_the_marginal_rule_with_gaps_and_weights():
    model = BayesianBlockClassifier(blocks=BLOCKS, selection="none").fit(_X, _y)
    gappy = np.where(np.random.default_rng(0).random(_X.shape) < 0.2, np.nan, _X)
    assert_array_equal(
        [model.predict_jointly(x[None])[0] for x in gappy], model.predict(gappy)
    )


def test_wild_row_is_refused_jointly():
    with pytest.raises(ValueError, match=r"\(numbered 0\) is on another scale"):
        fixed().fit(X, y).predict_jointly(np.vstack([1e30 * X[0], X[1]]))


def test_evidence_chooses_a_weak_prior_only_where_covariances_differ():
    labels = np.arange(200) % 2
    noise = np.random.default_rng(0).standard_normal((200, 30))
    model = BayesianBlockClassifier(selection="none", squash=False)
    assert model.fit(noise, labels).prior_strength_ >= 300
    assert model.fit(noise * (1 + 2 * labels[:, None]), labels).prior_strength_ <= 10


def test_joint_calls_refuse_a_threshold_that_they_would_ignore():
    values = np.random.default_rng(0).standard_normal((40, 12))
    model = BayesianBlockClassifier().fit(values, np.arange(40) % 2)
    with pytest.raises(ValueError, match="threshold"):
        model.with_threshold(sensitivity=0.9).predict_jointly(values[:3])
