"""Higher Criticism thresholding (Tillander 2013, paper III)."""

import numpy as np

from hdlss._utils.arrays import Floats

_SEARCHED_SHARE = 0.1


def higher_criticism_threshold(pvalues: Floats) -> float:
    """The p-value up to which Higher Criticism keeps.

    Of B sorted p-values it is the i-th, for the i that maximises
    ``(i / B - p) / sqrt(i / B * (1 - i / B))`` among the smallest tenth.
    """
    smallest = np.sort(pvalues)[: max(int(_SEARCHED_SHARE * len(pvalues)), 1)]
    if len(smallest) == 1:
        return float(smallest[0])
    expected = np.arange(1, len(smallest) + 1) / len(pvalues)
    criticism = (expected - smallest) / np.sqrt(expected * (1 - expected))
    return float(smallest[criticism.argmax()])
