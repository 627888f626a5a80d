"""Adapts a model to a cohort, from its unlabelled values."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.stats import norm

from hdlss._core.inputs import Preparation
from hdlss._core.state import (
    AnyClassifier,
    preparation_of,
    rule_of,
    score_law_of,
    with_calibration,
    with_preparation,
)
from hdlss._core.studies.platforms import are_logs, raw_kind
from hdlss._core.studies.profile import Profile, ScoreLaw
from hdlss._core.studies.shares import fit_calibration, place
from hdlss._core.studies.shift import Shift, fit_rescaling, measure_shift
from hdlss._utils.arrays import Floats, Indices
from hdlss._utils.threads import worker_threads
from hdlss.preprocessing.normalizing._faults import without_lost
from hdlss.preprocessing.normalizing._fitting import fit_normalizer
from hdlss.preprocessing.normalizing._kinds import LARGEST_LOG, Normalization

LEAST_TO_ADAPT = 8
_LEAST_VALUES = 3
# Standard errors of the shift that are put down to chance.
_DOUBT = 2.5
# Shifts to assume where the features are too few to tell, and on another platform.
_UNKNOWN, _UNRELATED = 0.5, 1e4


@dataclass(frozen=True, repr=False, eq=False)
class Adaptation:
    """A model adapted to one cohort. Print it for a summary.

    Attributes
    ----------
    model : classifier
        A copy that predicts this laboratory's samples one at a time, and can be saved.
    shift : float
        The root mean square of the features' offsets, in deviations, beyond what chance
        or another mix of classes explains. At zero, the model is left as it was.
    shares : Series or None
        Each class's share of the cohort, as given or estimated; None without a shift.
    n_samples : int
    is_undecided : bool
        Whether the cohort looks like one class, and the shift hides which. Every sample
        then gets nearly the same probabilities.
    """

    model: AnyClassifier
    shift: float
    shares: "pd.Series[float] | None"
    n_samples: int
    is_undecided: bool = False

    def __repr__(self) -> str:
        if self.shares is None:
            return (
                f"Not adapted: these {self.n_samples:,} samples show no shift from the "
                "training data."
            )
        mix = ", ".join(f"{share:.0%} {name!r}" for name, share in self.shares.items())
        return (
            f"Adapted to {self.n_samples:,} samples, whose features had shifted by "
            f"{self.shift:.2g} deviations. They are taken to be {mix}."
        )


def shift_of(model: AnyClassifier, Z: Floats) -> Shift | None:
    """Of normalised values, in the features that the model uses."""
    profile = profile_of(model)
    columns = _comparable(model, Z, profile)
    counts = model.class_counts_
    counts = np.full(len(model.classes_), 20) if counts is None else counts
    return measure_shift(Z[:, columns], profile.take(columns), counts)


def profile_of(model: AnyClassifier) -> Profile:
    preparation = preparation_of(model)
    return preparation.profile or Profile.guessed(
        preparation.squash, len(model.classes_)
    )


def adapt(
    model: AnyClassifier, values: Floats, known: Indices, shares: Floats | None
) -> Adaptation:
    """``values`` are in the model's columns; ``known`` is each row's class, or -1."""
    original = preparation_of(model)
    if original.rescaling is not None:
        raise ValueError(
            "This model is already adapted to a laboratory. Predict without adapting, "
            "or adapt the original model."
        )
    preparation, is_converted = _for_platform(model, original, values)
    preparation = preparation.without(np.asarray(np.isnan(values).all(axis=0)))
    values = without_lost(values, preparation.faults(values, range(len(values))))
    usable = ~np.isnan(values[:, model.support_]).all(axis=1)
    values, known = values[usable], known[usable]
    if len(values) < LEAST_TO_ADAPT:
        raise ValueError(
            f"Adapting needs at least {LEAST_TO_ADAPT} samples, and this cohort has "
            f"{len(values)}. Predict without adapting, or with a model that was "
            "adapted to an earlier cohort of this laboratory."
        )
    law, profile, Z = _law(model), profile_of(model), preparation.normalize(values)
    shift, columns = shift_of(model, Z), _comparable(model, Z, profile)
    size = _UNKNOWN if shift is None else shift.beyond(_DOUBT)
    if not (size or is_converted) or not len(columns):
        return Adaptation(with_preparation(model, preparation), 0.0, None, len(values))

    def scores_under(preparation: Preparation) -> Floats:
        scores = rule_of(model).scores(preparation.apply(values), workers)
        return scores - scores.mean(axis=1, keepdims=True)

    reach = _UNRELATED if is_converted else size
    mix = np.full(len(law.means), 1 / len(law.means)) if shares is None else shares
    with worker_threads(model.n_jobs) as workers:
        unadapted = scores_under(preparation).mean(axis=0)
        # The second pass rescales for the mix that the first one found.
        for _ in range(2):
            rescaling = fit_rescaling(Z, profile, columns, mix, reach)
            scores = scores_under(adapted := replace(preparation, rescaling=rescaling))
            placement = place(scores, unadapted, law, reach, known, shares)
            mix = placement.shares.mean(axis=0)
    offsets, temperature, is_undecided = fit_calibration(
        scores, placement, law, np.log(model.priors_)
    )
    return Adaptation(
        with_calibration(with_preparation(model, adapted), offsets, temperature),
        float(np.sqrt(size)),
        pd.Series(mix, model.classes_, name="share"),
        len(values),
        is_undecided,
    )


def _comparable(model: AnyClassifier, Z: Floats, profile: Profile) -> Indices:
    preparation = preparation_of(model)
    return np.flatnonzero(
        model.support_
        & preparation.is_measured
        & (profile.total_deviation > 0)
        & ((~np.isnan(Z)).sum(axis=0) >= _LEAST_VALUES)
    )


def _for_platform(
    model: AnyClassifier, preparation: Preparation, values: Floats
) -> tuple[Preparation, bool]:
    """Changed, if the cohort is raw and the training set was logs, or the reverse."""
    read = model.support_ & preparation.is_measured
    if preparation.normalization.kind not in (None, "spectra"):
        faults = preparation.faults(values, range(len(values)))
        if faults and are_logs(values[:, read]):
            choice = Normalization(None, "this laboratory's values are already logs")
            return replace(preparation, normalizer=None, normalization=choice), True
    elif preparation.normalizer is None and read.any():
        squash = preparation.squash
        was_logs = (np.abs(squash.median) + 2 * squash.spread)[
            read
        ].max() <= LARGEST_LOG
        own = np.where(read, values, np.nan)
        if was_logs and np.nanmax(own, initial=0) > LARGEST_LOG and not (own < 0).any():
            kind = raw_kind(values) or "intensities"
            choice = Normalization(
                kind, "this laboratory's are raw, and training had logs"
            )
            normalizer = fit_normalizer(own, kind)
            return replace(
                preparation, normalizer=normalizer, normalization=choice
            ), True
    return preparation, False


def _law(model: AnyClassifier) -> ScoreLaw:
    """The stored one; else that of calibrated Gaussian scores with its error."""
    if (law := score_law_of(model)) is not None:
        return law
    if np.isnan(model.estimated_error_):
        raise ValueError(
            "Adapting needs to know how well the classes separate on held-out samples. "
            "Fit the model with calibrate=True."
        )
    n_classes = len(model.classes_)
    grid = norm.ppf((np.arange(200) + 0.5) / 200)
    right = np.clip(1 - model.estimated_error_, 1 / n_classes + 0.02, 0.99)
    gap = brentq(
        lambda d: np.mean(norm.cdf(grid + d) ** (n_classes - 1)) - right, 0, 20
    )
    centring, scale = np.eye(n_classes) - 1 / n_classes, gap * model.temperature_
    return ScoreLaw(
        gap * scale * centring,
        scale**2 * centring,
        np.ones(n_classes),
        model.temperature_,
    )
