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
    priors : ndarray of shape (n_classes,) or None
        The classes' shares that the probabilities assume; None is the observed ones.
    """

    codes: Indices
    folds: Indices
    predicted: Indices
    scores: Floats
    has_probabilities: bool
    fit_seconds: float
    priors: Floats | None = None


@dataclass(frozen=True)
class Selection:
    """One training set's features for each size, and the method that chose them.

    ``predicted`` is [sample, size], with -1 at a size that could not be fitted.
    """

    columns: list[Indices]
    references: list[Indices]
    predicted: Indices
    is_own: bool


@dataclass(frozen=True)
class FoldAnswers:
    """One fold's part of a ``HeldOut``, and a study's ``adapted`` probabilities."""

    predicted: Indices
    scores: Floats
    has_probabilities: bool
    fit_seconds: float
    adapted: Floats | None
    priors: Floats | None
    selection: Selection | None = None
    # Under a threshold: the calls, and the cut-off on the probability.
    called: tuple[Indices, float] | None = None
