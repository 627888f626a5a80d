import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import mutual_info_score
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from hdlss._ext._information import BinnedFeatures
from hdlss.feature_selection import CIFE, MRMR
from hdlss.preprocessing import MDLDiscretizer
from reference.discretizers import greedy_selection


@given(
    n=st.sampled_from([1, 2, 31, 255, 256, 600]),
    p=st.sampled_from([1, 15, 63, 64, 65, 127, 128, 129, 257, 513]),
    n_bins=st.sampled_from([1, 2, 5, 256]),
    n_levels=st.sampled_from([1, 2, 7]),
)
def test_kernel_matches_scikit_learn(simd_path, n, p, n_bins, n_levels):
    rng = np.random.default_rng(n + p)
    bins = rng.integers(n_bins, size=(n, p), dtype=np.uint8)
    target = 2 * rng.integers(n_levels, size=n)
    columns = [0, p // 2, p - 1]
    expected = [mutual_info_score(bins[:, j], target) for j in columns]
    found = BinnedFeatures(bins).information(target)
    assert_allclose(found[columns], expected, atol=1e-12)


@pytest.mark.parametrize("selector", [MRMR, CIFE])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_steps_match_brute_force(selector, n_classes):
    y = np.arange(45) % n_classes
    X = np.random.default_rng(0).standard_normal((45, 12)) + np.outer(y, range(12)) / 8
    X[:, 3], X[:, 0] = X[:, 11], 7.0
    thirds = X.argsort(axis=0).argsort(axis=0) // 15
    thirds[:, 0] = 0
    chosen, scores = greedy_selection(thirds, y, 6, selector is CIFE)
    frame = pd.DataFrame(X).add_prefix("g")
    model = selector(6).fit(frame, y)
    steps = model.steps_
    assert steps["feature"].tolist() == [f"g{j}" for j in chosen]
    assert_allclose(steps["score"], scores, atol=1e-12)
    assert_allclose(steps["relevance"] - steps["redundancy"], scores, atol=1e-12)
    assert_array_equal(model.transform(frame), X[:, sorted(chosen)])


def test_rare_levels_are_kept_apart():
    y = np.repeat([0, 1, 2], [2, 2, 56])
    assert MRMR(1).fit(y[:, None], y).relevance_[0] == pytest.approx(
        mutual_info_score(y, y)
    )


def test_given_discretizer_is_used_and_checked():
    y = np.arange(40) % 2
    X = np.random.default_rng(0).standard_normal((40, 5)) + np.outer(y, [0, 0, 9, 0, 0])
    assert MRMR(discretizer=MDLDiscretizer()).fit(X, y).selected_.tolist() == [2]
    with pytest.raises(ValueError, match="whole number"):
        MRMR(discretizer=StandardScaler()).fit(X, y)
    with pytest.raises(ValueError, match="single bin"):
        MRMR(discretizer=FunctionTransformer(np.zeros_like)).fit(X, y)
