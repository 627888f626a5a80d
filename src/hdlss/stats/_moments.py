"""The columns' moments, in a table with gaps."""

import numpy as np

from hdlss._ext._columns import class_moments
from hdlss._utils.arrays import Floats, Indices
from hdlss._utils.chunks import doubles, over_columns


def moments_by_class(X: Floats, codes: Indices) -> Floats:
    """Counts, means and sums of squared deviations, as [3, class, column]."""
    codes = np.ascontiguousarray(codes, dtype=np.intp)
    n_classes = int(codes.max(initial=0)) + 1
    if X.dtype == np.float64:
        return class_moments(doubles(X), codes, n_classes)
    return over_columns(lambda chunk, _: class_moments(chunk, codes, n_classes), X)


def column_moments(X: Floats) -> tuple[Floats, Floats, Indices]:
    """Each column's mean, variance and number of values; zero where it has none."""
    (count,), (mean,), (squares,) = moments_by_class(X, np.zeros(len(X), np.intp))
    return mean, squares / np.maximum(count, 1), count.astype(np.intp)
