import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import softmax

from hdlss._ext._corex import Factors
from hdlss._ext._corex_discrete import DiscretePass
from hdlss._ext._corex_gaussian import GaussianPass
from hdlss._utils.threads import Workers
from hdlss.corex._inputs import Inputs, Label
from hdlss.corex._iteration import (
    Structure,
    iterate,
    label_information,
    mutual_information,
)
from reference import corex as twin


def assert_matches_twin(n, widths, m, k, gaps, tree, significance, labelled, seed):
    rng = np.random.default_rng(seed)
    q = softmax(3 * rng.standard_normal((n, m, k)), axis=2)
    n_levels = np.append([0] * widths[0], rng.integers(2, 6, widths[1])).astype(
        np.int32
    )
    states = q.argmax(axis=2)[:, rng.integers(m, size=len(n_levels))]
    X = states + rng.standard_normal(states.shape) - k / 2
    X = np.where(n_levels, np.rint(X) % np.maximum(n_levels, 1), X)
    X[rng.uniform(size=X.shape) < gaps] = np.nan
    inputs, posterior = Inputs(X.T.copy(), n_levels), q.T.copy()
    codes = rng.integers(3, size=n)
    label = Label(codes, 3, 2.5, np.arange(1)) if labelled else None

    structure = Structure(tree is True, significance, tree == "conditional")
    model, following = iterate(inputs, label, posterior, structure, Workers())
    alpha, information, next_q, correlation = twin.iterate(
        X, n_levels, q, tree, significance, label and (codes, 3, 2.5, 1)
    )
    found = np.zeros((len(n_levels), m))
    found[model.inputs, model.factors] = model.alpha
    assert_allclose(found, alpha[: len(found)], atol=1e-9)
    assert_allclose(following, next_q.T, atol=1e-9)
    assert_allclose(model.total_correlation, correlation, atol=1e-9)
    measured = mutual_information(inputs, posterior, Workers())
    assert_allclose(measured, information[: len(found)], atol=1e-9)
    if label:
        assert_allclose(model.label_alpha, alpha[-1])
        assert_allclose(label_information(label, posterior), information[-1], atol=1e-9)
    else:
        assert_allclose(model.posterior(inputs), next_q.T, atol=1e-9)
        assert_allclose(model.log_normalisers(inputs).mean(1), correlation, atol=1e-9)


@settings(max_examples=120)
@given(
    n=st.sampled_from([7, 8, 9, 63, 64, 65, 130]),
    widths=st.sampled_from([(1, 0), (0, 1), (9, 9), (66, 0), (0, 20)]),
    m=st.sampled_from([1, 2, 7, 16, 17, 35]),
    k=st.sampled_from([2, 2, 3, 5]),
    gaps=st.sampled_from([0.0, 0.1]),
    tree=st.sampled_from([False, True, "conditional"]),
    significance=st.sampled_from([1.0, 0.05]),
    labelled=st.booleans(),
    seed=st.integers(0, 2**31),
)
def test_iteration_matches_twin(
    simd_path, n, widths, m, k, gaps, tree, significance, labelled, seed
):
    assert_matches_twin(n, widths, m, k, gaps, tree, significance, labelled, seed)


@pytest.mark.parametrize(
    ("n", "widths", "gaps"), [(20, (600, 600), 0.02), (2100, (3, 1), 0), (9, (2, 2), 1)]
)
def test_many_chunks_many_samples_and_no_values(simd_path, n, widths, gaps):
    assert_matches_twin(n, widths, 3, 2, gaps, False, 1.0, True, 0)


def test_input_that_would_overrun_memory_is_refused():
    factors = Factors(np.full((2, 3, 5), 0.5), 0.5)
    with pytest.raises(ValueError, match="column for each sample"):
        GaussianPass(factors, np.zeros((3, 4)), 0.25, 0.0)
    with pytest.raises(ValueError, match="numbers of levels"):
        DiscretePass(factors, np.full((1, 5), 2, np.int32), np.int32([2]), np.zeros(1))
    with pytest.raises(ValueError, match="posterior's shape"):
        factors.update(np.zeros((1, 3, 4)), np.zeros(3))
