"""What makes the graphical lasso quick leaves its answers as they are."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hdlss._ext._screening import is_symmetric
from hdlss.covariance import GraphicalLassoCV, _search, graphical_lasso
from hdlss.datasets import make_block_gaussian


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.integers(2, 80), st.integers(0, 10**6), st.sampled_from([1e-3, np.nan, np.inf])
)
def test_one_pass_finds_any_faulty_entry(size, seed, fault):
    rng = np.random.default_rng(seed)
    matrix, scale = np.cov(rng.standard_normal((size, 5))), np.full(size, 1e-3)
    assert is_symmetric(matrix, scale)
    matrix[tuple(rng.choice(size, 2, replace=not np.isfinite(fault)))] += fault
    assert not is_symmetric(matrix, scale)


def test_single_precision_reaches_the_optimum_of_double():
    X, _ = make_block_gaussian(40, 150, separation=0, random_state=0)
    single, double = (
        graphical_lasso(np.corrcoef(X.T), 0.2, tol=t) for t in (1e-5, 1e-9)
    )
    assert single.violation <= 1e-5
    assert single.objective == pytest.approx(double.objective, rel=1e-9)


def test_giving_up_a_hopeless_penalty_leaves_the_choice(monkeypatch):
    X, _ = make_block_gaussian(50, 900, separation=0, random_state=0)
    quick = GraphicalLassoCV().fit(X)
    monkeypatch.setattr(_search, "_LEAST_FALL", np.inf)
    whole = GraphicalLassoCV().fit(X)
    assert quick.cv_results_["alphas"].min() > whole.cv_results_["alphas"].min()
    assert quick.alpha_ == pytest.approx(whole.alpha_, rel=0.03)
