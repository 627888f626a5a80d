"""Tells counts from other measurements, for the readers and the normaliser alike."""

import numpy as np

from hdlss._utils.arrays import Floats


def looks_like_counts(positive: Floats) -> bool:
    """Small whole numbers occur. Salmon and RSEM split only the ambiguous reads."""
    whole = positive == np.floor(positive)
    if whole.all():
        return bool(positive.min() <= 20 or np.median(positive) < 1000)
    small = positive <= 10
    return bool(small.mean() > 0.02 and whole[small].mean() > 0.15)
