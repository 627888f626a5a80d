import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import iqr, zscore

from hdlss.preprocessing import RobustSquash


def test_follows_the_formula_and_passes_gaps_on():
    X = np.random.default_rng(0).lognormal(size=(31, 5))
    X[::7, 1] = np.nan
    spread = iqr(X, axis=0, nan_policy="omit") / 1.349
    expected = zscore(np.arcsinh((X - np.nanmedian(X, 0)) / spread), nan_policy="omit")
    assert_allclose(RobustSquash().fit_transform(X), expected)


def test_mostly_zero_feature_is_kept_and_constant_one_is_silenced():
    X = np.column_stack([np.arange(20) == 3, np.full(20, 0.1), np.full(20, np.nan)])
    squash = RobustSquash().fit(X)
    assert squash.n_constant_features_ == 2
    assert_allclose(squash.transform([[1, 5, 5]]), [[np.sqrt(19), 0, 0]])


def test_all_constant_is_refused():
    with pytest.raises(ValueError, match="Every feature is constant"):
        RobustSquash().fit(np.ones((5, 3)))
