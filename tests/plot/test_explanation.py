import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from hdlss import CorExClassifier, plot
from hdlss.datasets import make_block_gaussian


@pytest.fixture(scope="module", params=[2, 3])
def explained(request):
    X, y = make_block_gaussian(45, 30, n_classes=request.param, random_state=0)
    X[::4, ::3] = np.nan
    X = pd.DataFrame(X, [f"${i}^" for i in range(45)]).add_prefix("$\\g$")
    X["sex"], labels = np.array(["F", "M", "M"])[y], np.array(["$a^$", "$b^$", "c"])[y]
    model = CorExClassifier(3, overrule="leak").fit(X, labels)
    return model.explain(X), model.decision_function(X)


def test_the_bars_lead_from_the_baseline_to_the_score(explained, ax):
    explanation, scores = explained
    plot.sample_contributions(explanation, "$3^", n_features=5, ax=ax)
    ends = [bar.get_x() + bar.get_width() for bar in ax.patches]
    assert len(ends) == 6
    assert_allclose(ends[0], scores[3].max())
    assert_allclose(ends[1:], [bar.get_x() for bar in ax.patches[:-1]])
    with pytest.raises(ValueError, match="No sample is named or numbered 45"):
        plot.sample_contributions(explanation, 45)


def test_the_cohort_has_a_dot_for_each_contribution(explained, ax):
    explanation, _ = explained
    plot.cohort_contributions(explanation, label="$b^$", n_features=31, ax=ax)
    dots = np.vstack([dots.get_offsets() for dots in ax.collections])
    assert_allclose(
        np.sort(dots[:, 0]), np.sort(explanation.toward("$b^$")[0], axis=None)
    )
