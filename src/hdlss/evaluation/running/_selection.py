"""The task that chooses a signature of each size on a training fold."""

from typing import Any

import numpy as np

from hdlss._utils.arrays import Indices, Mask
from hdlss.classification import HDLSSClassifier
from hdlss.evaluation._design import Design
from hdlss.evaluation._study import as_floats
from hdlss.evaluation.measuring._signature import Selection
from hdlss.evaluation.running._fitting import quietly


@quietly
def select_in_fold(
    X: Any,
    design: Design,
    codes: Indices,
    test: Mask,
    sizes: list[int],
    normalize: str | None,
) -> Selection:
    values = as_floats(X)
    try:
        panels = HDLSSClassifier(normalize=normalize).fit_panels(
            values[~test], codes[~test], sizes, **design.for_fit(codes, test)
        )
    except ValueError as error:
        raise ValueError(
            f"The signature failed on a training fold: {error} "
            "Pass signature_size=None."
        ) from error
    rows = values[test]
    predicted = [panel.predict(rows) if len(rows) else codes[test] for panel in panels]
    return Selection(
        [np.flatnonzero(panel.support_) for panel in panels],
        [panel.references_ for panel in panels],
        np.column_stack(predicted),
    )
