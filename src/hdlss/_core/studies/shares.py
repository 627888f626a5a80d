"""Where a cohort's scores belong, given that its mix of classes is unknown.

Centring a cohort assumes the training mix. Instead, each possible mix implies a place
for the mean score, and is weighed by two things: how well that mixture fits the scores'
shape, and how likely a shift of the features' size is to have moved them so far.
"""

import itertools
from dataclasses import dataclass

import numpy as np
from scipy.linalg import helmert
from scipy.optimize import minimize
from scipy.special import log_softmax, logsumexp, softmax
from scipy.stats.qmc import Halton

from hdlss._core.studies.profile import ScoreLaw
from hdlss._utils.arrays import Floats, Indices

# A new study's separation and noise, as factors on those of the inner folds.
_SEPARATIONS, _NOISES = np.geomspace(0.4, 1.6, 7), np.geomspace(0.5, 2.5, 8)
_LOG_DEVIATION = 0.3
_SCORE_DOF, _OFFSET_DOF = 8, 4
# The variance of the scores' offset, over that of a feature's. Features shift together.
_COHERENCE = 4.0
_CONCENTRATION, _PURE = 3.0, 0.1
_TRUSTED_ROWS = 100
_NEARLY_PURE, _LIKELY, _SPLIT = 0.85, 0.55, 0.25
_SURE, _RIVAL = 0.8, 0.2
_N_MIXES, _N_DRAWS, _MOST_ROWS = 400, 100, 300


@dataclass(frozen=True)
class Placement:
    """Draws from the posterior."""

    shares: Floats  # [draw, class]
    centres: Floats  # [draw, class]: where the mean score belongs
    blur: Floats  # [draw]: the factor on the temperature

    @property
    def is_one_class(self) -> bool:
        """Whether the cohort may well be of one class, though it is not known which."""
        pure = (self.shares > _NEARLY_PURE).mean(axis=0)
        return bool(pure.sum() > _LIKELY and np.sort(pure)[-2] > 0.05)

    @property
    def is_torn(self) -> bool:
        """Whether it is almost surely of one class, with two strong candidates."""
        pure = (self.shares == 1).mean(axis=0)
        return bool(pure.sum() > _SURE and np.sort(pure)[-2] > _RIVAL)


def place(
    scores: Floats,
    unadapted: Floats,
    law: ScoreLaw,
    size: float,
    known: Indices,
    shares: Floats | None,
) -> Placement:
    """``unadapted`` is the mean score before rescaling; ``known`` is -1 or a class."""
    whiten = _whitening(law.covariance)
    middle = law.means.mean(axis=0)
    classes = (law.means - middle) @ whiten
    mixes, log_prior = _mixes(len(classes)) if shares is None else (shares[None], 0.0)
    order = np.argsort(known < 0, kind="stable")
    step = -(-np.count_nonzero(known < 0) // _MOST_ROWS) or 1
    rows = np.concatenate(
        [order[: (known >= 0).sum()], order[(known >= 0).sum() :: step]]
    )
    points = (scores - scores.mean(axis=0))[rows] @ whiten
    # A reference sample is of its own class, whatever the mix.
    log_mixes = np.where(
        known[rows, None] >= 0,
        np.where(known[rows, None] == np.arange(len(classes)), 0.0, -np.inf),
        np.log(np.maximum(mixes, 1e-3))[:, None],
    )
    # The mixture is only roughly right, so a large cohort's shape must not be believed
    # in full.
    weights = np.where(known[rows] >= 0, 1, _TRUSTED_ROWS / (_TRUSTED_ROWS + len(rows)))
    noise = 1 / len(scores)
    variance = _COHERENCE * size + noise
    settings = np.array(list(itertools.product(_SEPARATIONS, _NOISES)))
    evidence = np.empty((len(settings), len(mixes)))
    for at, (separation, spread) in enumerate(settings):
        centres = separation * mixes @ classes
        moved = points + centres[:, None]
        squares = np.square(moved).sum(axis=2, keepdims=True) + separation * (
            separation * np.square(classes).sum(axis=1) - 2 * moved @ classes.T
        )
        spreads = spread * law.spreads
        fits = _log_student(squares / spreads**2, _SCORE_DOF, whiten.shape[1])
        fits -= whiten.shape[1] * np.log(spreads)
        offsets = np.square((unadapted - middle) @ whiten - centres).sum(axis=1)
        evidence[at] = (
            logsumexp(fits + log_mixes, axis=2) @ weights
            + _log_student(offsets / variance, _OFFSET_DOF, whiten.shape[1])
            - np.square(np.log(settings[at]) / _LOG_DEVIATION).sum() / 2
        )
    cumulative = np.cumsum(softmax((evidence + log_prior).ravel()))
    drawn = np.searchsorted(cumulative, (np.arange(_N_DRAWS) + 0.5) / _N_DRAWS)
    setting, mix = np.unravel_index(drawn, evidence.shape)
    separation, spread = settings[setting].T
    centres = middle + separation[:, None] * (mixes[mix] @ (law.means - middle))
    centres += noise / variance * (unadapted - centres)
    return Placement(mixes[mix], centres, np.maximum(spread**2 / separation, 1))


def fit_calibration(
    scores: Floats, placement: Placement, law: ScoreLaw, log_priors: Floats
) -> tuple[Floats, float, bool]:
    """The offsets and temperature nearest to the probabilities' posterior mean.

    A cohort that could be all of either class is not split in two: every sample gets
    nearly the same probabilities, and the last result is then true.
    """
    mean = scores.mean(axis=0)
    centred = (scores - mean)[:: -(-len(scores) // _MOST_ROWS)] / law.temperature
    centres = placement.centres / law.temperature
    logits = (centred + centres[:, None]) / placement.blur[:, None, None]
    targets = softmax(logits + log_priors, axis=2).mean(axis=0)
    start = np.append(1, centres.mean(axis=0)) * np.mean(1 / placement.blur)

    def loss(line: Floats) -> tuple[float, Floats]:
        found = log_softmax(line[0] * centred + line[1:] + log_priors, axis=1)
        errors, strayed = np.exp(found) - targets, 1e-3 * (line - start)
        slope = np.append((errors * centred).sum(), errors.sum(axis=0))
        return -(targets * found).sum() + strayed @ (line - start) / 2, slope + strayed

    bounds = [(1e-3, 1)] + [(None, None)] * len(mean)
    line = minimize(loss, start, jac=True, bounds=bounds).x
    called = np.bincount((line[0] * centred + line[1:] + log_priors).argmax(axis=1))
    if placement.is_torn or (
        placement.is_one_class and called.max() < (1 - _SPLIT) * len(centred)
    ):
        temperature = law.temperature * 1e4
        offsets = np.log(targets.mean(axis=0) + 1e-9) - log_priors
        return offsets - mean / temperature, temperature, True
    temperature = law.temperature / line[0]
    return line[1:] - mean / temperature, float(temperature), False


def _whitening(covariance: Floats) -> Floats:
    contrasts = helmert(len(covariance)).T
    values, vectors = np.linalg.eigh(contrasts.T @ covariance @ contrasts)
    return contrasts @ vectors / np.sqrt(values + 0.05 * values.mean() + 1e-12)


def _mixes(n_classes: int) -> tuple[Floats, Floats]:
    """Class shares that cover the simplex, with its corners, and their log prior."""
    if n_classes == 2:
        first = (np.arange(40) + 0.5) / 40
        mixes = np.column_stack([first, 1 - first])
    else:
        mixes = -np.log(Halton(n_classes, seed=0).random(_N_MIXES))
        mixes /= mixes.sum(axis=1, keepdims=True)
    inner = log_softmax(
        (_CONCENTRATION - 1) / (n_classes - 1) * np.log(mixes).sum(axis=1)
    )
    corners = np.full(n_classes, np.log(_PURE / n_classes))
    return np.vstack([mixes, np.eye(n_classes)]), np.append(
        inner + np.log1p(-_PURE), corners
    )


def _log_student(squares: Floats, dof: int, n_dimensions: int) -> Floats:
    return -(dof + n_dimensions) / 2 * np.log1p(np.maximum(squares, 0) / dof)
