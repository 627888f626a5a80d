"""Finds the samples that cannot be of the kind that a normaliser was fitted to."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hdlss._utils.arrays import Floats, Mask
from hdlss._utils.remarks import naming_samples
from hdlss._utils.warnings import DataWarning
from hdlss.preprocessing.normalizing._base import Normalizer
from hdlss.preprocessing.normalizing._counts import CountNormalizer
from hdlss.preprocessing.normalizing._kinds import LARGEST_LOG, Normalization

_LEAST_JUDGED = 10
# Logs are far more even than what they are logs of.
_LEAST_UNEVENNESS = 1 / 3


@dataclass(frozen=True)
class Fault:
    """``lost`` rows count as wholly missing, unless the fault ``is_fatal``."""

    message: str
    lost: Mask
    is_fatal: bool


def sample_names(X: object, n_samples: int) -> Sequence[object]:
    return X.index.tolist() if isinstance(X, pd.DataFrame) else range(n_samples)


def find_faults(
    X: Floats,
    names: Sequence[object],
    choice: Normalization,
    read: Mask,
    fitted: Normalizer | None = None,
) -> list[Fault]:
    """Judges the columns that are ``read``; against the training set, if ``fitted``."""
    if choice.kind in (None, "spectra") or not read.any():
        return []
    X = X if read.all() else X[:, read]
    lowest, highest = np.fmin.reduce(X, axis=1), np.fmax.reduce(X, axis=1)
    logged = np.zeros(len(X), dtype=bool)
    is_panel = False
    if fitted is not None:
        logged = _look_logged(X, highest, _profile(fitted)[read], choice)
        is_panel = not fitted.used[fitted.varying].all()
    negative, empty = (lowest < 0) & ~logged, (highest == 0) & (lowest == 0)
    if is_panel and not _is_always_seen(fitted, read):
        empty[:] = False

    def fault(rows: Mask, cause: str, outcome: str, is_fatal: bool) -> Fault:
        message = naming_samples(
            f"{rows.sum():,} sample(s)",
            [names[row] for row in np.flatnonzero(rows).tolist()],
            f" {cause}." if is_fatal else f" {cause}. {outcome}",
        )
        return Fault(message, rows & (rows is not negative), is_fatal)

    prior = "They count as wholly missing, and say nothing of their class."
    nothing = "no reads" if choice.kind == "counts" else "no signal"
    found = [
        (
            logged,
            f"look like log values, but the scale in training was raw {choice.kind}. "
            "Pass the raw values, or fit a model to the logs",
            prior,
            choice.requested or choice.kind == "counts",
        ),
        (
            negative,
            f"hold negative values, which {choice.kind} cannot be. If these are logs, "
            "pass the raw values, or fit with normalize=None",
            "Those values count as zero.",
            choice.requested,
        ),
        (
            empty,
            f"are empty, with {nothing} at all. Leave them out",
            prior,
            choice.requested and not is_panel,
        ),
    ]
    return [fault(*entry) for entry in found if entry[0].any()]


def screened(X: Floats, faults: list[Fault]) -> Floats:
    """Raise or warn of the faults, and return X ``without_lost`` rows."""
    for fault in faults:
        if fault.is_fatal:
            raise ValueError(fault.message)
        warnings.warn(fault.message, DataWarning, stacklevel=2)
    return without_lost(X, faults)


def without_lost(X: Floats, faults: list[Fault]) -> Floats:
    for fault in faults:
        X = np.where(fault.lost[:, None], np.nan, X)
    return X


def _profile(fitted: Normalizer) -> Floats:
    """The typical sample, in its own units."""
    is_raw = isinstance(fitted, CountNormalizer)
    return fitted.profile if is_raw else np.exp(fitted.profile)


def _is_always_seen(fitted: Normalizer | None, read: Mask) -> bool:
    """Whether a sound sample could hardly be zero in all these features."""
    return fitted is not None and fitted.precision[read].sum() > 10


def _look_logged(
    X: Floats, highest: Floats, profile: Floats, choice: Normalization
) -> Mask:
    logged = np.zeros(len(X), dtype=bool)
    for row in np.flatnonzero((highest <= LARGEST_LOG) & (highest > 0)):
        x = X[row]
        seen = (np.abs(x) > 0) & (profile > 0)
        if seen.sum() < _LEAST_JUDGED:
            continue
        if (x < 0).sum() > 0.05 * seen.sum():
            logged[row] = True
        elif (x[seen] % 1 > 0).mean() > 0.5:
            seen &= x > 0
            usual = _unevenness(profile[seen])
            # Without a far larger value in training, an even sample may be real.
            is_shrunk = choice.kind == "proportions" or profile.max() > 2 * highest[row]
            logged[row] = is_shrunk and _unevenness(x[seen]) < _LEAST_UNEVENNESS * usual
    return logged


def _unevenness(positive: Floats) -> float:
    return float(positive.std() / positive.mean())
