"""A feature's weight is what moving it alone does to the scores."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from hdlss import CorExClassifier
from hdlss._core.rule import apart
from hdlss._core.state import fitted_of
from hdlss.corex._inputs import Inputs
from hdlss.datasets import make_latent_classification


@pytest.mark.parametrize("rule", ["discriminant", "posterior", "thesis"])
def test_it_equals_moving_each_input_in_turn(rule):
    X, y = make_latent_classification(90, 120, random_state=0)
    X = pd.DataFrame(X).add_prefix("g")
    X["g0"] = pd.qcut(X["g0"], 3, labels=list("abc"))
    y = y + (X["g15"] > X["g15"].median())
    fitted = fitted_of(CorExClassifier(4, rule=rule).fit(X, y)).rule
    n_levels, centre = fitted.factors.n_levels[fitted.columns], fitted.reference()
    baseline = fitted.readout.scores(Inputs(centre[:, None], n_levels))
    expected = 0
    for ends in np.where(n_levels, 0, -1), np.where(n_levels, n_levels - 1, 1):
        probes = np.where(np.eye(len(centre)), ends, centre[:, None])
        expected += (
            apart(fitted.readout.scores(Inputs(probes, n_levels)) - baseline) / 2
        )
    assert expected[n_levels > 0].all()
    assert_allclose(fitted.sensitivity(), expected, atol=1e-9)
