"""What the measures are taken from."""

from dataclasses import dataclass

from hdlss._utils.arrays import Floats, Indices


@dataclass(frozen=True)
class HeldOut:
    """A method's answers on samples that it was not fitted to.

    Attributes
    ----------
    codes : ndarray of shape (n_samples,)
        Each sample's true class, as a place in the sorted classes.
    folds, predicted : ndarray of shape (n_repeats, n_samples)
        The fold that tested each sample, and the class that it was called.
    scores : ndarray of shape (n_repeats, n_samples, n_classes)
        Probabilities, else decision values, else NaN.
    has_probabilities : bool
    fit_seconds : float
    """

    codes: Indices
    folds: Indices
    predicted: Indices
    scores: Floats
    has_probabilities: bool
    fit_seconds: float


@dataclass(frozen=True)
class FoldAnswers:
    """One fold's part of a ``HeldOut``, and a study's ``adapted`` probabilities."""

    predicted: Indices
    scores: Floats
    has_probabilities: bool
    fit_seconds: float
    adapted: Floats | None
