"""Recognises what kind of measurement a table holds. No label is used."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.stats import spearmanr

from hdlss._utils.arrays import Floats, Indices
from hdlss._utils.choices import KINDS
from hdlss._utils.chunks import doubles, over_rows
from hdlss._utils.counts import looks_like_counts
from hdlss._utils.validation import check_choice

LEAST_FEATURES = 50
# No logarithm of a measurement is larger: 2 ** 64 is beyond any instrument.
LARGEST_LOG = 64

_MOST_JUDGED, _STRETCH = 1000, 50
_LONG_TAIL, _VERY_LONG_TAIL = 15, 100
_MOST_DECADES = 5


@dataclass(frozen=True)
class Normalization:
    """How the samples are normalised, and why. Print it for a sentence.

    Attributes
    ----------
    kind : {"counts", "proportions", "intensities", "spectra"} or None
    reason : str
    requested : bool
        Whether ``normalize`` named the kind. Values that do not fit it are then errors.
    evened : bool
        Whether a sample's size followed its class, so that counts were thinned in
        training, or faint intensities are cut off.
    """

    kind: str | None
    reason: str
    requested: bool = False
    evened: bool = False

    def __str__(self) -> str:
        if self.kind is None:
            return f"Samples are not normalised, as {self.reason}."
        text = f"Samples are normalised as {self.kind}, since {self.reason}."
        if self.evened and self.kind == "intensities":
            text += " Total intensity follows the class, so faint values are cut off."
        elif self.evened:
            text += " Depth follows the class, so the training rows were thinned."
        return text


def check_normalize(normalize: object) -> None:
    if normalize is not None:
        check_choice(normalize, "normalize", ("auto", *KINDS))


def choose_kind(X: Floats, normalize: str | None) -> Normalization:
    """The kind that ``normalize`` names or, under "auto", that X looks like."""
    check_normalize(normalize)
    if normalize is None:
        return Normalization(None, "that was turned off", requested=True)
    if normalize != "auto":
        return Normalization(normalize, "that was asked for", requested=True)
    with np.errstate(all="ignore"):  # extreme values only fail the tests
        return Normalization(*_recognise(X))


def _recognise(X: Floats) -> tuple[str | None, str]:
    lowest, highest = np.fmin.reduce(X), np.fmax.reduce(X)
    varying = np.flatnonzero(highest > lowest)
    if len(varying) < LEAST_FEATURES:
        return None, f"fewer than {LEAST_FEATURES} features vary"
    totals = X.sum(axis=1, dtype=np.float64)
    if np.isnan(totals).any():
        totals = over_rows(partial(np.nansum, axis=1), X)
    filled = totals != 0
    # Evenly spaced, as a table may be sorted by abundance.
    judged = doubles(X[:, varying[:: -(-len(varying) // _MOST_JUDGED)]])
    if np.nanmax(highest - lowest) < 10 and not (judged > np.floor(judged)).any():
        return None, "the values are a few whole numbers, like genotypes or flags"
    if _are_curves(X[:: -(-len(X) // 20)], varying):
        return "spectra", "neighbouring features form smooth curves"
    if np.nanmin(lowest) < 0:
        return None, "some values are negative, as on a log scale"

    positive = judged[judged > 0]
    middle, top = np.quantile(positive, [0.5, 0.999])
    tail, is_small = top / middle, np.nanmax(highest) <= LARGEST_LOG
    if np.std(totals[filled]) < 0.02 * np.mean(totals[filled]) and _are_shares(
        totals[filled], tail, positive
    ):
        return "proportions", "every sample has the same total"
    is_counted = looks_like_counts(positive)
    if is_small and not is_counted and tail < _VERY_LONG_TAIL:
        return None, "the values are small and narrow, as on a log scale"
    logs = np.log(np.where(judged > 0, judged, np.nan)[:, (judged > 0).any(axis=0)])
    levels = np.nanmean(logs, axis=0)
    spread, agreement = _shared_size(logs - levels)
    is_sized = agreement > 0.5 and spread > (0.02 if tail > _LONG_TAIL else 0.2)
    if not is_sized and tail < _LONG_TAIL:
        return None, "the values are bounded, and the samples are of one size"
    if is_counted and (is_sized or (judged == 0).mean() > 0.02):
        return "counts", "the values are tallies of reads, with a long tail"
    if np.ptp(np.quantile(levels, [0.01, 0.99])) > _MOST_DECADES * np.log(10):
        return None, "the features differ so much in size that they must mix units"
    if is_sized or (judged > 0).mean() < 0.95:
        return "intensities", "the values are positive and span orders of magnitude"
    return None, "the samples are already of one size"


def _are_shares(totals: Floats, tail: float, positive: Floats) -> bool:
    """Equal totals, or nearly, if features were dropped. Rarefied counts are counts."""
    if np.ptp(totals) < 1e-3 * totals.mean():
        return bool(tail > 3 and (positive % 1).any())
    shortfall = 1 - totals.max() / np.array([1, 100, 1e6])
    return bool(tail > _LONG_TAIL and ((shortfall > -1e-3) & (shortfall < 0.05)).any())


def _shared_size(ratios: Floats) -> tuple[float, float]:
    """The spread of the samples' mean log ratios, and how far two halves agree."""
    seen = ~np.isnan(ratios)
    halves = np.array(
        [
            np.nansum(ratios[:, first::2], axis=1) / seen[:, first::2].sum(axis=1)
            for first in (0, 1)
        ]
    )
    halves = halves[:, np.isfinite(halves).all(axis=0)]
    if halves.shape[1] < 2:
        return 0.0, 0.0
    return float(halves.mean(axis=0).std()), float(np.corrcoef(halves)[0, 1])


def _are_curves(X: Floats, varying: Indices) -> bool:
    if len(varying) > _MOST_JUDGED:  # A few stretches rule most tables out quickly.
        starts = np.linspace(0, len(varying) - _STRETCH, 20).astype(np.intp)
        stretches = varying[(starts[:, None] + np.arange(_STRETCH)).ravel()]
        if _roughness(doubles(X[:, stretches]), axis=0) > 0.7:
            return False
    X = doubles(X[:, varying])
    X = X[:, ~np.isnan(X).all(axis=0)]
    if X.shape[1] < LEAST_FEATURES or not _roughness(X, axis=1) < 0.2:
        return False
    if not _roughness(X, axis=0) < 0.1:
        return False
    # Features sorted by abundance form a curve too, but neighbours are then no more
    # alike than strangers.
    mean = np.nanmean(X, axis=0)
    if not np.ptp(mean) or abs(spearmanr(mean, np.arange(len(mean)))[0]) < 0.9:
        return True
    shapes = np.log(np.abs(X) + np.nanmean(np.abs(X)) / 100)
    shapes -= np.nanmean(shapes, axis=0)
    return _roughness(shapes, axis=1) < 0.2


def _roughness(X: Floats, axis: int) -> float:
    """One less the correlation of neighbouring columns, centred along this axis."""
    count = np.maximum((~np.isnan(X)).sum(axis=axis, keepdims=True), 1)
    centred = X - np.nansum(X, axis=axis, keepdims=True) / count
    return float(np.nansum(np.diff(centred) ** 2) / (2 * np.nansum(centred**2)))
