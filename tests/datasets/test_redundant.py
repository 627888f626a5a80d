import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from hdlss.datasets import add_redundant_features

X = np.random.default_rng(0).standard_normal((5000, 3)) * [1, 1e6, 1e-6]


@pytest.mark.parametrize("relevant", [[1], [False, True, False]])
@pytest.mark.parametrize(
    ("kind", "copied"), [("relevant", [1]), ("irrelevant", [0, 2]), ("both", [0, 1, 2])]
)
@pytest.mark.parametrize("noise", [0.0, 1.0])
def test_copies_are_linear_in_their_sources(relevant, kind, copied, noise):
    wide, truth = add_redundant_features(
        X,
        relevant,
        kind=kind,
        n_copies=2,
        noise=noise,
        return_truth=True,
        random_state=0,
    )
    assert truth.sources.tolist() == [0, 1, 2, *copied, *copied]
    assert_array_equal(truth.informative, truth.sources == 1)
    assert_array_equal(wide[:, :3], X)
    correlation = np.corrcoef(wide.T)[np.arange(wide.shape[1]), truth.sources]
    assert_allclose(correlation[3:] ** 2, 1 / (1 + noise**2), atol=1e-9 + 0.04 * noise)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "relevant"}, "needs the relevant columns"),
        ({"relevant": [3]}, "mask or positions"),
        ({"relevant": [True]}, "mask or positions"),
        ({"n_copies": 10**9}, "Lower n_copies"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        add_redundant_features(X, **options)
