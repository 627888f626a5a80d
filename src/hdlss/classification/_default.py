"""The classifier to use when there is no reason to choose another."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from hdlss._base import TemperedClassifier, Training
from hdlss._utils.arrays import Floats, Seed
from hdlss._utils.validation import check_count, check_number
from hdlss.classification._ridge_stack import RidgeRule, fit_ridge_stacks
from hdlss.stats._calibration import inner_folds

POWERS = (0.0, 0.5, 2.0)
_LARGEST_POWER = 10


class HDLSSClassifier(TemperedClassifier[RidgeRule]):
    """A linear classifier that adapts from a few informative features to thousands.

    Each member is a class-balanced ridge regression on features multiplied by a power
    of their moderated F scores: power 0 treats all alike, and power 2 listens to the
    best few. Five inner folds weight the members and calibrate the probabilities.
    It takes raw features; a missing value counts as a typical one.

    Parameters
    ----------
    max_features : int, default=None
        Keep this many features, chosen again in each inner fold. The other columns
        then have no effect, and may be NaN in prediction.
    powers : sequence of float in [0, 10], default=(0, 0.5, 2)
        One member for each.
    priors : {"uniform", "empirical"} or array-like, default="uniform"
        The classes' shares among the rows to be predicted. "uniform" serves balanced
        accuracy; "empirical" takes the training shares, and serves plain accuracy.
    squash : bool, default=True
        Whether to apply :class:`~hdlss.preprocessing.RobustSquash`, or only to
        standardise.
    random_state : int, RandomState or None, default=0
        Draws the inner folds.
    n_jobs : int, default=None
        Threads. None is one, -1 is every core. Results do not depend on it.
    verbose : bool, default=False
        Whether to show a progress bar.

    Attributes
    ----------
    classes_, priors_ : ndarray of shape (n_classes,)
        The labels and their prior probabilities.
    feature_importances_ : ndarray of shape (n_features,) or (n_classes, n_features)
        Each standardised feature's share of the model's weight; the absolute values
        sum to one. Positive means that high values speak for ``classes_[1]`` or, with
        more classes, for the row's class.
    member_weights_ : ndarray of shape (n_members,)
        The weight of each of ``powers``; they sum to one. Weight on the high powers
        means that the signal is sparse.
    support_ : ndarray of bool, shape (n_features,)
        The features used.
    coef_, intercept_ : ndarray
        One row for two classes, else one for each. They give the log-odds of a row
        without gaps from its ``RobustSquash`` values, or with ``squash=False`` from
        its raw ones.
    estimated_error_ : float
        The error on the inner folds, with classes weighted by their priors. The
        members were weighted on the same folds, so it is optimistic.
    temperature_ : float
        What the stacked scores are divided by.
    n_constant_features_ : int
        Features left out as constant or wholly missing.

    Examples
    --------
    >>> from hdlss import HDLSSClassifier
    >>> from hdlss.datasets import make_latent_classification
    >>> X, y = make_latent_classification(160, 2000, random_state=0)
    >>> model = HDLSSClassifier(max_features=10).fit(X[:80], y[:80])
    >>> int(model.support_.sum()), model.score(X[80:], y[80:]) > 0.8
    (10, True)
    """

    def __init__(
        self,
        *,
        max_features: int | None = None,
        powers: Sequence[float] = POWERS,
        priors: str | ArrayLike = "uniform",
        squash: bool = True,
        random_state: Seed = 0,
        n_jobs: int | None = None,
        verbose: bool | int = False,
    ) -> None:
        self.max_features = max_features
        self.powers = powers
        self.priors = priors
        self.squash = squash
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit to raw features X, which may hold NaN, and labels y of any type."""
        super().fit(X, y)
        rule = self._rule
        self.support_ = np.isin(np.arange(self.n_features_in_), rule.columns)
        coef = np.zeros((len(self.classes_), self.n_features_in_))
        coef[:, rule.columns] = rule.slopes.T / self.temperature_
        intercept = (rule.intercept - rule.centre @ rule.slopes) / self.temperature_
        self.coef_, self.intercept_ = self._linear_terms(coef, intercept)
        signed = coef[1] if len(coef) == 2 else coef
        self.feature_importances_ = signed / (np.abs(signed).sum() or 1.0)
        return self

    def _check_parameters(self) -> None:
        if self.max_features is not None:
            check_count(self.max_features, "max_features")
        if np.ndim(self.powers) != 1 or not len(self.powers):
            raise ValueError(f"powers must be a list of numbers, not {self.powers!r}.")
        for power in self.powers:
            check_number(power, "powers", 0, _LARGEST_POWER)

    def _train(self, training: Training) -> tuple[RidgeRule, Floats]:
        (stack,) = fit_ridge_stacks(
            training.X,
            training.codes,
            training.varying,
            inner_folds(training.codes, training.rng),
            self.powers,
            [self.max_features or len(training.varying)],
            training.workers,
            bool(self.verbose),
        )
        self.member_weights_ = stack.weights
        return stack.rule, stack.held_out
