"""Tells counts and logs from other values, for the readers and the models alike."""

import numpy as np

from hdlss._utils.arrays import Floats

# No logarithm of a measurement is larger: 2 ** 64 is beyond any instrument.
LARGEST_LOG = 64
# More negative values than this are no slips.
MOST_NEGATIVE = 0.05
# The tail of public log tables is under 10, and that of relative abundances over 100.
_LONGEST_LOG_TAIL = 100
# Taking logs cuts the coefficient of variation about tenfold; chance rarely halves it.
LOGGED_UNEVENNESS = 1 / 3
# The most that rounding to one decimal moves a value. By chance, a fifth of the
# fractions under 3 are so near to the log2 of a whole number.
_ONE_DECIMAL = 0.05


def looks_like_counts(positive: Floats) -> bool:
    """Whether small whole numbers occur among these positive values.

    Salmon and RSEM split only the ambiguous reads, so many small counts stay whole.
    """
    whole = positive == np.floor(positive)
    if whole.all():
        return bool(positive.min() <= 20 or np.median(positive) < 1000)
    small = positive <= 10
    has_whole = small.mean() > 0.02 and whole[small].mean() > 0.15
    return bool(has_whole and not _are_log2_of_counts(positive))


def _are_log2_of_counts(positive: Floats) -> bool:
    """Whether log2 of 3, 5, 6 and 7 fill the space between 1, 2 and 3."""
    small = positive[positive < 3]
    fractions = small[small % 1 > 0]
    if positive.max() > LARGEST_LOG or 10 * len(fractions) <= len(small):
        return False
    errors = np.abs(fractions - np.log2(np.round(2**fractions)))
    return bool(np.mean((fractions > 1) & (errors < _ONE_DECIMAL)) > 0.9)


def tail_length(positive: Floats) -> float:
    """The 99.9th percentile over the median."""
    ordered = np.sort(positive)  # which is vectorised, and quicker than a quantile
    return float(
        ordered[round(0.999 * (len(ordered) - 1))] / ordered[len(ordered) // 2]
    )


def look_like_logs(values: Floats, raw: Floats | None = None) -> bool:
    """Whether these values are on a log scale: small, and signed or else even.

    ``raw`` has typical raw values of the same features, if those are known. It makes
    the test sharp enough for one sample, which must be far more even than they are.
    """
    is_seen = np.abs(values) > 0
    seen = values[is_seen]
    if not len(seen) or np.abs(seen).max() > LARGEST_LOG:
        return False
    if (seen < 0).mean() > MOST_NEGATIVE:
        return True
    positive = seen[seen > 0]
    if raw is None:
        is_even = tail_length(positive) < _LONGEST_LOG_TAIL
        return is_even and not looks_like_counts(positive)
    if (positive % 1 == 0).mean() >= 0.5:
        return False
    return _unevenness(positive) < LOGGED_UNEVENNESS * _unevenness(raw[values > 0])


def _unevenness(positive: Floats) -> float:
    return float(positive.std() / positive.mean())
