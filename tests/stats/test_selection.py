import numpy as np
import pytest
from numpy.testing import assert_allclose

from hdlss.stats._selection import local_fdr, select

PVALUES = np.array([0.9, 0.014, 0.001, 0.3, 0.004, 0.5, 0.6, 0.019, 0.7, 0.8])


@pytest.mark.parametrize(
    ("rule", "level", "kept"),
    [
        ("bonferroni", None, [2, 4]),
        ("bonferroni", 1e-9, [2]),
        ("fdr", None, [1, 2, 4, 7]),
        ("top_k", None, [1, 2, 4]),
        ("none", None, list(range(10))),
    ],
)
def test_rules_by_hand(rule, level, kept):
    assert np.flatnonzero(select(PVALUES, rule, level, 3)).tolist() == kept


def test_local_fdr_of_a_known_mixture():
    rng = np.random.default_rng(0)
    pvalues = np.append(rng.random(80_000), 0.05 * rng.random(20_000))
    fdr = local_fdr(pvalues)
    assert_allclose(np.median(fdr[pvalues < 0.05]), 0.8 / (0.8 + 4), atol=0.01)
    assert fdr[pvalues > 0.06].min() > 0.85
