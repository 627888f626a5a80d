import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from hdlss.stats import higher_criticism


# From R's fdrtool 1.2.18: hc.thresh at alpha0 = 0.1 and 0.5, and the top hc.score.
@pytest.mark.parametrize(
    ("power", "tenth", "half", "score"),
    [
        (1.3, 0.0187402327874241, 0.0475974712450622, 3.83062216224351),
        (2, 0.00752955922219224, 0.0632352198175102, 4.35909838221979),
        (4, 7.05312591394046e-05, 0.0198527845236372, 4.71072033246878),
    ],
)
def test_agrees_with_fdrtool(power, tenth, half, score):
    i = np.arange(1, 201)
    pvalues = (i * 0.6180339887498949 % 1) ** np.where(i % 5, 1, 3 * power)
    result = higher_criticism(pvalues)
    assert_allclose([result.threshold, result.statistic], [tenth, score])
    assert_allclose(higher_criticism(pvalues, share=0.5).threshold, half)


@given(
    st.lists(st.floats(0, 1), min_size=1, max_size=50),
    st.sampled_from(["threshold", "detection"]),
    st.floats(0.01, 1),
)
def test_keeps_the_smallest_in_any_order(pvalues, purpose, share):
    forward, backward = (
        higher_criticism(p, purpose=purpose, share=share, n_resamples=0)
        for p in (pvalues, pvalues[::-1])
    )
    assert np.isfinite(forward.curve).all()
    assert forward.selected[np.argmin(pvalues)]
    kept = np.sort(pvalues)[: backward.selected.sum()]
    assert_array_equal(np.sort(np.array(pvalues)[forward.selected]), kept)
    assert len(kept) <= np.ceil(share * len(pvalues))


def test_detection_follows_its_formula_and_holds_its_level():
    result = higher_criticism([0.01, *[0.5] * 9], purpose="detection")
    assert_allclose(result.statistic, np.sqrt(10) * 0.09 / np.sqrt(0.01 * 0.99))
    # With one p-value searched, the test is that of the minimum.
    assert result.pvalue == pytest.approx(1 - 0.99**10, abs=0.03)
    null = [
        higher_criticism(
            p, purpose="detection", n_resamples=19, random_state=seed
        ).pvalue
        for seed, p in enumerate(np.random.default_rng(0).random((500, 300)))
    ]
    assert np.mean(np.array(null) <= 0.1) == pytest.approx(0.1, abs=0.04)


@pytest.mark.parametrize("pvalues", [[], [[0.1]], [0.1, np.nan], [1.2]])
def test_bad_pvalues_are_named(pvalues):
    with pytest.raises(ValueError, match="pvalues"):
        higher_criticism(pvalues)
