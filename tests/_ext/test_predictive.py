import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.stats import multivariate_t

from hdlss._utils.threads import Workers
from hdlss.classification.blocks._predictive import PredictiveRule, StudentBlocks
from reference import predictive as twin


def random_blocks(rng, n_blocks, size, n_classes):
    columns = rng.permutation(n_blocks * size).reshape(n_blocks, size).astype(np.int32)
    roots = rng.standard_normal((n_blocks, n_classes, size, size + 3))
    return (
        columns,
        rng.standard_normal((n_blocks, n_classes, size)),
        np.linalg.cholesky(roots @ roots.transpose(0, 1, 3, 2)),
        rng.uniform(1, 200, n_classes),
    )


def kernel_scores(blocks, X):
    rule, ones = PredictiveRule([StudentBlocks(*blocks)]), np.ones(len(blocks[0]))
    weights = np.cos(np.arange(len(ones)))
    weighted = rule.scores(X, weights, Workers())
    assert_allclose(weighted, weights @ rule.terms(X, Workers()), rtol=1e-9, atol=1e-8)
    return rule.scores(X, ones, Workers())


@given(
    n_rows=st.sampled_from([1, 31, 32, 33, 70]),
    n_blocks=st.integers(1, 40),
    size=st.integers(1, 12),
    n_classes=st.integers(1, 4),
    spread=st.sampled_from([1e-3, 1.0, 1e30]),
    seed=st.integers(0, 2**31),
)
def test_matches_twin(simd_path, n_rows, n_blocks, size, n_classes, spread, seed):
    rng = np.random.default_rng(seed)
    blocks = random_blocks(rng, n_blocks, size, n_classes)
    X = spread * rng.standard_normal((n_rows, n_blocks * size))
    assert_allclose(kernel_scores(blocks, X), twin.scorer(*blocks)(X), rtol=1e-10)


@pytest.mark.parametrize("gaps", [0.0, 0.3, 1.0])
def test_gives_scipys_density_of_the_features_present(simd_path, gaps):
    rng = np.random.default_rng(0)
    blocks = columns, centres, factors, dof = random_blocks(rng, 3, 4, 2)
    X = rng.standard_normal((35, 12))
    X[rng.uniform(size=X.shape) < gaps] = np.nan
    expected = np.zeros((35, 2))
    for row, block, c in np.ndindex(35, 3, 2):
        x = X[row, columns[block]]
        if (seen := ~np.isnan(x)).any():
            root = factors[block, c, seen]
            law = multivariate_t(centres[block, c, seen], root @ root.T, df=dof[c])
            expected[row, c] += law.logpdf(x[seen])
    assert_allclose(kernel_scores(blocks, X), expected, rtol=1e-10)


def test_rows_that_lack_a_column_are_refused():
    blocks = random_blocks(np.random.default_rng(0), 3, 4, 2)
    with pytest.raises(ValueError, match="do not fit"):
        kernel_scores(blocks, np.zeros((5, 11)))
