"""What a feature's spread says of it, before any outcome is seen."""

import numpy as np

from hdlss._core.training import Training
from hdlss._utils.arrays import Floats
from hdlss._utils.scales import look_like_logs

# Features from this quantile of the spread up count in full, and none for less than the
# least emphasis. Features enough to tell logs.
_WIDEST, _LEAST_EMPHASIS, _MOST_JUDGED = 0.9, 0.05, 500


def spread_emphases(training: Training) -> Floats | None:
    """Emphasise logs by their variance: a gene that hardly varies is mostly noise.

    It is a soft form of independent filtering (Bourgon et al. 2010), and sees no
    outcome. Other values may have units of their own, and get none.
    """
    main = training.preparation.assays[0]
    varying = ~main.squash.constant
    some = main.columns[:: 1 + len(main.columns) // _MOST_JUDGED]
    are_logs = main.normalization.kind in ("counts", "proportions", "intensities")
    if not (varying.any() and (are_logs or look_like_logs(training.values[:, some]))):
        return None
    spreads = main.squash.spread * main.squash.deviation
    ratios = spreads / np.quantile(spreads[varying], _WIDEST)
    emphases = np.ones(training.preparation.n_features)
    emphases[main.columns] = np.maximum(np.minimum(ratios, 1) ** 2, _LEAST_EMPHASIS)
    return emphases
