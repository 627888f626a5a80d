"""Notices new samples that are on another scale than the training set.

Each sample is judged alone, so that a cohort of one is checked like any other. A larger
cohort can also show a shift that is too small to see in one sample.
"""

import numpy as np

from hdlss._core.state import AnyClassifier
from hdlss._utils.arrays import Floats, Mask
from hdlss._utils.remarks import naming_samples
from hdlss.cohort._adaptation import LEAST_TO_ADAPT, shift_of
from hdlss.preprocessing._squash import Squash

# With fewer values than this, an ordinary sample can look extreme.
_LEAST_VALUES = 10
_MOST_RATIO, _MOST_TYPICAL_RATIO = 4.0, 2.0
# In deviations. The median for a sample like the training ones is 0.7.
_MOST_DISTANCE = 2.0
# A rare class lies far out in its own markers.
_MOST_USED_DISTANCE = 3.0
# A cohort's shift in deviations, after so many standard errors are put down to chance.
_MOST_SHIFT, _DOUBT = 0.25, 5


def scale_warnings(
    squash: Squash, X: Floats, compared: Mask, used: Mask, samples: list[object]
) -> list[str]:
    """Judges all the ``compared`` features, and then those that the model uses."""
    found = _check(squash, X, compared, _MOST_DISTANCE, samples)
    if found or used[compared].all():
        return found
    return _check(squash, X, compared & used, _MOST_USED_DISTANCE, samples)


def shift_warnings(model: AnyClassifier, Z: Floats) -> list[str]:
    shift = shift_of(model, Z) if len(Z) >= LEAST_TO_ADAPT else None
    if shift is None or shift.beyond(_DOUBT) < _MOST_SHIFT**2:
        return []
    return [
        f"This cohort has shifted from the training data, by {np.sqrt(shift.size):.2g} "
        "deviations in the typical feature, as another laboratory's would. The "
        "samples' ranking may hold while most are called one class. To remove the "
        "shift, pass adapt=True (--adapt)."
    ]


def _is_general(x: Floats, squash: Squash, seen: Mask) -> bool:
    """Whether the typical feature is off too: in mixed units, a few rule the mean."""
    steady = seen & (np.abs(squash.median) > squash.spread)
    if steady.sum() < _LEAST_VALUES:
        return True
    ratio = np.median(np.abs(x[steady] / squash.median[steady]))
    return not 1 / _MOST_TYPICAL_RATIO <= ratio <= _MOST_TYPICAL_RATIO


def _check(
    squash: Squash,
    X: Floats,
    compared: Mask,
    most_distance: float,
    samples: list[object],
) -> list[str]:
    seen = ~np.isnan(X) & compared
    rows = np.flatnonzero(seen.sum(axis=1) >= _LEAST_VALUES)
    usual = np.hypot(squash.median, squash.spread)
    sizes = np.array(
        [np.abs([X[row], usual])[:, seen[row]].mean(axis=1) for row in rows]
    ).reshape(-1, 2)
    distances = np.array(
        [np.median(np.abs(squash.apply(X[row])[seen[row]])) for row in rows]
    )
    ratios = sizes[:, 0] / sizes[:, 1]
    odd = distances > most_distance
    for at in np.flatnonzero((ratios > _MOST_RATIO) | (ratios < 1 / _MOST_RATIO)):
        odd[at] |= _is_general(X[rows[at]], squash, seen[rows[at]])
    if not odd.any():
        return []
    now, before = np.median(sizes[odd], axis=0)
    cause = "They may come from another platform or normalisation"
    if not 1 / _MOST_RATIO <= now / before <= _MOST_RATIO:
        cause = "One set may be on a log scale and the other raw, or in other units"
    return [
        naming_samples(
            f"The scale differs from the training data's in {odd.sum():,} of "
            f"{len(X):,} sample(s)",
            [samples[row] for row in rows[odd]],
            f": values are about {now:.3g} in size, against {before:.3g}, and lie "
            f"{np.median(distances[odd]):.1f} deviations from the training centres. "
            f"{cause}. Their predictions are not to be trusted until they are "
            "processed as the training data were, or the model is adapted to them "
            "with adapt=True (--adapt).",
            most=3,
        )
    ]
