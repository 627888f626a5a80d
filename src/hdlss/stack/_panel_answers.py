"""What panels of several sizes predict, with no model built for each."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hdlss._core.admission import Admitted
from hdlss._core.expectation import Expectation
from hdlss._core.fitted import Fit, Fitted
from hdlss._core.impossible import check_values
from hdlss._core.training import Training
from hdlss._utils.arrays import Floats
from hdlss._utils.threads import SERIAL
from hdlss.stack._rule import RidgeRule


def panel_predictions(
    panels: Sequence[Fit[RidgeRule]], fitted: Fitted, batch: Admitted
) -> Floats:
    """As [sample, panel], for a batch that a model of the same training set admitted.

    A sample that this model cannot call is a guess for every panel.
    """
    whole_rows = None
    predictions = []
    for panel in panels:
        rule = panel.rule
        preparation = panel.training.preparation
        if len(preparation.covered) < preparation.n_features:
            rows = preparation.within(batch.sets).apply_to_covered(batch.sound)
            rule = replace(
                rule, columns=np.searchsorted(preparation.covered, rule.columns)
            )
        elif preparation is fitted.preparation:
            rows = batch.rows
        else:
            if whole_rows is None:
                whole_rows = _prepared(panel.training, batch)
            rows = whole_rows
        scores = rule.scores(rows, SERIAL)
        scores[batch.is_withheld] = 0
        predictions.append(panel.predictions(scores))
    return np.column_stack(predictions)


def _prepared(training: Training, batch: Admitted) -> Floats:
    """Every column of the batch, checked as a model of all the features would."""
    preparation = training.preparation
    expectation = Expectation.fit(training, preparation.is_covered, is_calibrated=False)
    checked = check_values(
        preparation.within(batch.sets), expectation, batch.values, batch.ids
    )
    return preparation.scale(checked.normalized)
