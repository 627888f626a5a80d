"""What the classifiers share: scaling, class priors and tempered probabilities."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, Protocol, Self, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import log_softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from hdlss._utils.arrays import Floats, Indices, Seed
from hdlss._utils.progress import with_progress
from hdlss._utils.threads import Workers, worker_threads
from hdlss._utils.validation import (
    check_choice,
    check_flag,
    validate_features,
    validate_training_set,
)
from hdlss.preprocessing._squash import fit_squash
from hdlss.stats._calibration import fit_temperature, inner_folds


class Rule(Protocol):
    """A fitted method, working on standardised features."""

    def scores(self, X: Floats, workers: Workers) -> Floats:
        """Log-likelihoods as [sample, class], up to a constant in each row."""
        ...


FittedRule = TypeVar("FittedRule", bound=Rule)


@dataclass(frozen=True)
class Training:
    """The standardised training set, and the means to fit it."""

    X: Floats
    codes: Indices
    varying: Indices
    rng: np.random.RandomState
    workers: Workers


class TemperedClassifier(ClassifierMixin, BaseEstimator, ABC, Generic[FittedRule]):
    """A subclass supplies a rule's scores; this turns them into probabilities."""

    priors: str | ArrayLike
    squash: bool
    random_state: Seed
    n_jobs: int | None
    verbose: bool | int

    @abstractmethod
    def _check_parameters(self) -> None:
        """Raise if one of the subclass's own parameters is invalid."""

    @abstractmethod
    def _train(self, training: Training) -> tuple[FittedRule, Floats | None]:
        """The rule, and the held-out scores to temper it on, if it is to be."""

    def _fit_scaling(
        self, X: ArrayLike, y: ArrayLike
    ) -> tuple[Floats, Indices, Indices]:
        """Set ``classes_``; return scaled X, class numbers and the varying columns."""
        values, self.classes_, codes = validate_training_set(self, X, y)
        self._squash, scaled = fit_squash(values, linear=not self.squash)
        return scaled, codes, np.flatnonzero(~self._squash.constant)

    def _linear_terms(self, coef: Floats, intercept: Floats) -> tuple[Floats, Floats]:
        """``coef_`` and ``intercept_``, from tempered ones as [class, ...]."""
        intercept = intercept + np.log(self.priors_)
        if not self.squash:
            centre, deviation = self._squash.linear_map()
            coef = coef / deviation
            intercept -= coef @ centre
        if len(self.classes_) == 2:
            return np.diff(coef, axis=0), np.diff(intercept)
        return coef, intercept

    def _scale(self, X: ArrayLike) -> Floats:
        return self._squash.apply(validate_features(self, X, reset=False))

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit to raw features X, which may hold NaN, and labels y of any type."""
        self._check_parameters()
        check_flag(self.squash, "squash")
        # A fit that fails must not leave the last rule beside new feature names.
        self.__dict__.pop("_rule", None)
        scaled, codes, varying = self._fit_scaling(X, y)
        self.priors_ = resolve_priors(self.priors, self.classes_, np.bincount(codes))
        self.n_constant_features_ = scaled.shape[1] - len(varying)
        rng = check_random_state(self.random_state)

        with worker_threads(self.n_jobs) as workers:
            rule, scores = self._train(Training(scaled, codes, varying, rng, workers))
        self.temperature_, self.estimated_error_ = 1.0, np.nan
        if scores is not None:
            self.temperature_ = fit_temperature(scores, codes, self.priors_)
            best = (scores / self.temperature_ + np.log(self.priors_)).argmax(axis=1)
            errors = np.bincount(codes, best != codes) / np.bincount(codes)
            self.estimated_error_ = float(errors @ self.priors_)
        self._rule = rule
        return self

    def predict_log_proba(self, X: ArrayLike) -> Floats:
        """Log probabilities, with a column for each of ``classes_``."""
        check_is_fitted(self)
        scaled = self._scale(X)
        with worker_threads(self.n_jobs) as workers:
            scores = self._rule.scores(scaled, workers)
        return log_softmax(scores / self.temperature_ + np.log(self.priors_), axis=1)

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Probabilities, with a column for each of ``classes_``."""
        return np.exp(self.predict_log_proba(X))

    def decision_function(self, X: ArrayLike) -> Floats:
        """The log-odds of ``classes_[1]``; with more classes, the log probabilities."""
        log_probability = self.predict_log_proba(X)
        if len(self.classes_) == 2:
            return log_probability[:, 1] - log_probability[:, 0]
        return log_probability

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The most probable class of each row."""
        best = self.predict_log_proba(X).argmax(axis=1)
        return self.classes_[best]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_rule")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class RefittedClassifier(TemperedClassifier[FittedRule]):
    """Gets its held-out scores by fitting its whole rule again in each inner fold."""

    calibrate: bool

    @abstractmethod
    def _rule_fitter(
        self, training: Training
    ) -> Callable[[Floats, Indices], FittedRule]:
        """A function that fits the rule to some of the training rows."""

    @abstractmethod
    def _describe(self, rule: FittedRule, training: Training) -> None:
        """Set the public attributes that come from the final rule."""

    def _train(self, training: Training) -> tuple[FittedRule, Floats | None]:
        check_flag(self.calibrate, "calibrate")
        fit_rule = self._rule_fitter(training)
        rule = fit_rule(training.X, training.codes)
        self._describe(rule, training)
        if not self.calibrate:
            return rule, None
        return rule, self._held_out_scores(fit_rule, training)

    def _held_out_scores(
        self, fit_rule: Callable[[Floats, Indices], FittedRule], training: Training
    ) -> Floats:
        X, codes = training.X, training.codes
        folds = inner_folds(codes, training.rng)
        scores = np.empty((len(X), codes.max() + 1))
        n_folds = folds.max() + 1
        for fold in with_progress(
            range(n_folds), "Calibration", total=n_folds, show=bool(self.verbose)
        ):
            held_out = folds == fold
            rule = fit_rule(X[~held_out], codes[~held_out])
            scores[held_out] = rule.scores(X[held_out], training.workers)
        return scores


def resolve_priors(
    priors: str | ArrayLike, classes: NDArray[Any], counts: Indices
) -> Floats:
    if isinstance(priors, str):
        check_choice(priors, "priors", ("empirical", "uniform"))
        weights = counts if priors == "empirical" else np.ones(len(counts))
        return weights / weights.sum()
    given = np.asarray(priors)
    if isinstance(priors, pd.Series) and set(priors.index) == set(classes.tolist()):
        # value_counts() orders the classes by size.
        given = priors.loc[classes].to_numpy()
    if not (
        given.shape == counts.shape
        and given.dtype.kind == "f"
        and given.min() > 0
        and np.isclose(given.sum(), 1)
    ):
        raise ValueError(
            f"priors must be 'empirical', 'uniform' or {len(counts)} positive numbers "
            f"that sum to 1, one for each class; got {priors!r}."
        )
    return given / given.sum()
