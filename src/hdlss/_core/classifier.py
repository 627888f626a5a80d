"""``fit``, priors, calibration and prediction, for every main classifier."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import log_softmax, logsumexp
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from hdlss._core.explanation import Explanation
from hdlss._core.inputs import Labels, Preparation, fit_normalization, fit_preparation
from hdlss._core.levels import LevelCoder
from hdlss._core.priors import Priors, resolve_priors
from hdlss._core.rule import Rule
from hdlss._core.studies.design import check_studies
from hdlss._core.studies.profile import ScoreLaw
from hdlss._core.threshold import (
    InnerAnswers,
    Threshold,
    calls,
    fit_threshold,
    requirement,
)
from hdlss._core.training import Training
from hdlss._utils.arrays import Floats, Indices, Mask, Seed
from hdlss._utils.estimator import CheckedScore
from hdlss._utils.labels import numbered, require_positive
from hdlss._utils.progress import with_progress
from hdlss._utils.threads import Workers, worker_threads
from hdlss._utils.validation import check_flag, plain_gaps, validate_training_set
from hdlss.preprocessing.normalizing._faults import sample_names
from hdlss.preprocessing.normalizing._kinds import Normalization, check_normalize
from hdlss.stats._calibration import fit_temperature

FittedRule = TypeVar("FittedRule", bound=Rule)

_RAW = Normalization(None, "squash=False keeps the raw values")


@dataclass(frozen=True)
class Trained(Generic[FittedRule]):
    """A rule, the preparation that it expects, and held-out scores to temper it on.

    ``references`` are the rule's columns that are there to size a sample. The
    scores are [version, sample, class], for the versions of ``Training.tested``.
    """

    rule: FittedRule
    preparation: Preparation
    references: Indices
    held_out: Floats | None


@dataclass(frozen=True)
class Fitted(Generic[FittedRule]):
    """A rule from some training rows, and all of them prepared as it expects."""

    rule: FittedRule
    training: Training
    references: Indices


class Classifier(CheckedScore, BaseEstimator, ABC, Generic[FittedRule]):
    """A subclass supplies a rule; this prepares its input and calibrates its output."""

    priors: Priors
    squash: bool
    normalize: str | None = "auto"  # for a subclass that does not set it
    random_state: Seed
    n_jobs: int | None
    verbose: bool | int

    _works_in_chunks: ClassVar[bool] = False
    # The private state, under the names by which a model file knows it.
    _state: ClassVar[dict[str, str]] = {
        "preparation": "_preparation",
        "rule": "_rule",
        "score_law": "_score_law",
        "offsets": "_offsets",
        "fingerprints": "_fingerprints",
        "inner_answers": "_inner_answers",
    }
    # Groups that are routed to a splitter must be respected by the inner folds too.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {
        "groups": True,
        "cohorts": True,
    }

    def __init_subclass__(cls, **options: object) -> None:
        if "fit" in vars(cls):
            requests = {n: has_fit_parameter(cls, n) for n in ("groups", "cohorts")}
            setattr(cls, f"_{cls.__name__}__metadata_request__fit", requests)
        super().__init_subclass__(**options)

    @abstractmethod
    def _check_parameters(self) -> None:
        """Raise if one of the subclass's own parameters is invalid."""

    @abstractmethod
    def _train(self, training: Training) -> Trained[FittedRule]:
        """Fit the rule, and set the attributes that describe it."""

    def _describe_calibrated(self) -> None:
        """Set the attributes that need the temperature."""

    def _level_coder(self, X: ArrayLike) -> LevelCoder:
        return LevelCoder({})

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        *,
        groups: ArrayLike | None = None,
        cohorts: ArrayLike | None = None,
    ) -> Self:
        """Fit to raw features X, which may hold NaN, and labels y of any type.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
        groups : array-like of shape (n_samples,), default=None
            The subject of each row. Its rows stay in one inner fold, so that replicates
            do not make the probabilities overconfident. Each class needs two groups.
        cohorts : array-like of shape (n_samples,), default=None
            The study or laboratory of each row. The studies are aligned, and left out
            in turn to calibrate the probabilities for a new one.
        """
        with worker_threads(self.n_jobs) as workers:
            training = self._training(X, y, groups, cohorts, workers)
            self._keep(self._train(training), training)
        return self

    def _training(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None,
        cohorts: ArrayLike | None,
        workers: Workers,
    ) -> Training:
        self._check_parameters()
        check_flag(self.squash, "squash")
        check_normalize(self.normalize)
        # A fit that fails must not leave the last rule beside new feature names.
        for field in self._state.values():
            self.__dict__.pop(field, None)
        coder = self._level_coder(X)
        values, self.classes_, codes = validate_training_set(
            self,
            coder.code(self, X, reset=True),
            y,
            may_stay_single=self._works_in_chunks
            and cohorts is None
            and not coder.aside,
        )
        numbers, names = numbered(groups, "groups", X, values.shape)
        studies, self.cohorts_ = numbered(cohorts, "cohorts", X, values.shape)
        if studies is not None:
            check_studies(codes, self.classes_, studies, self.cohorts_)
        studies = studies if len(self.cohorts_) > 1 else None
        labels = Labels(codes, studies, np.ones(len(codes), dtype=bool))
        self.class_counts_ = np.bincount(codes)
        self.priors_ = resolve_priors(self.priors, self.classes_, self.class_counts_)
        rng = check_random_state(self.random_state)
        is_raw = not self.squash and self.normalize == "auto"
        raw = values
        values, normalizer, choice = fit_normalization(
            coder,
            values,
            sample_names(X, len(values)),
            labels,
            None if is_raw else self.normalize,
            rng,
        )
        self.normalization_ = _RAW if is_raw else choice
        found = fit_preparation(
            coder, values, normalizer, labels, squash=self.squash, workers=workers
        )
        self._preparation = replace(
            found.preparation, normalization=self.normalization_
        )
        self.n_constant_features_ = int(self._preparation.constant.sum())
        return Training(
            self._preparation,
            raw,
            values,
            found.X,
            self.classes_,
            labels,
            numbers,
            names,
            rng,
            workers,
            found.alone,
        )

    def _keep(self, trained: Trained[FittedRule], training: Training) -> None:
        self.temperature_, self.estimated_error_ = 1.0, np.nan
        self._offsets: Floats | None = None
        self._score_law: ScoreLaw | None = None
        self._inner_answers: InnerAnswers | None = None
        self.threshold_: Threshold | None = None
        if (scores := trained.held_out) is not None:
            codes = training.codes
            temperatures = [
                fit_temperature(version, codes, self.priors_, training.n_units)
                for version in scores
            ]
            self._score_law = ScoreLaw.fit(scores[0], codes, temperatures[0])
            self.temperature_ = temperatures[-1]
            logits = self._logits(scores[-1])
            self._inner_answers = InnerAnswers(
                log_softmax(logits, axis=1), codes, len(codes) / training.n_units
            )
            wrong = logits.argmax(axis=1) != codes
            errors = np.bincount(codes, wrong) / np.bincount(codes)
            self.estimated_error_ = float(errors @ self.priors_)
        self._fingerprints = training.fingerprints(trained.rule.columns)
        self.support_ = np.zeros(self.n_features_in_, dtype=bool)
        self.support_[trained.rule.columns] = True
        self.references_ = np.sort(trained.references)
        self._preparation, self._rule = trained.preparation, trained.rule
        self._describe_calibrated()

    def _linear_terms(self, coef: Floats, intercept: Floats) -> tuple[Floats, Floats]:
        """``coef_`` and ``intercept_``, from tempered ones as [class, ...]."""
        intercept = intercept + self._log_bias()
        if not self.squash:
            centre, deviation = self._preparation.squash.linear_map()
            is_coded = self._preparation.n_levels > 0
            coef = coef / np.where(is_coded, 1, deviation)
            intercept -= coef @ np.where(is_coded, 0, centre)
        if len(self.classes_) == 2:
            return np.diff(coef, axis=0), np.diff(intercept)
        return coef, intercept

    def prepare(self, X: ArrayLike) -> Floats:
        """The matrix that the rule sees, with all of X's columns. A gap stays NaN,
        unless it counts as low.

        ``coef_`` applies to it. So with ``squash=False`` it holds the raw values,
        normalised only if a kind was named; ``coef_`` includes the standardisation.
        """
        check_is_fitted(self)
        values = self._preparation.accept(self, X)
        if self._preparation.squash.linear:
            return self._preparation.normalize(values).copy()
        return self._preparation.apply(values)

    def _rows(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return self._preparation.prepare(self, X)

    def _logits(self, scores: Floats) -> Floats:
        return scores / self.temperature_ + self._log_bias()

    def _log_bias(self) -> Floats:
        """The log priors, and what an adaptation adds to them."""
        return np.log(self.priors_) + (0 if self._offsets is None else self._offsets)

    def predict_log_proba(self, X: ArrayLike) -> Floats:
        """Log probabilities, with a column for each of ``classes_``."""
        check_is_fitted(self)
        values = self._preparation.accept(self, X)
        rows = self._preparation.apply(values, self._rule.columns)
        with worker_threads(self.n_jobs) as workers:
            return log_softmax(self._logits(self._rule.scores(rows, workers)), axis=1)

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
        """The most probable class of each row, or the one that ``threshold_`` gives."""
        best = calls(self.predict_log_proba(X), self.threshold_)
        return self.classes_[best]

    def with_threshold(
        self,
        *,
        sensitivity: float | None = None,
        specificity: float | None = None,
        positive: object = None,
    ) -> Self:
        """A copy whose ``predict`` is expected to reach a sensitivity or specificity.

        The cut-off comes from the training rows' answers in the inner folds. It is
        kept in ``threshold_``, and saved with the model. Probabilities do not change.

        Parameters
        ----------
        sensitivity, specificity : float in (0, 1), default=None
            Give one. With neither, the copy has no threshold.
        positive : label, default=None
            The class to find. Name it, unless the labels are 0 and 1, or Boolean.
        """
        check_is_fitted(self)
        changed, required = copy(self), requirement(sensitivity, specificity)
        changed.threshold_ = None
        if required is None:
            return changed
        code = require_positive(positive, self.classes_, "A threshold")
        if self._inner_answers is None:
            raise ValueError(
                "A threshold needs the inner folds' answers, which this model lacks. "
                "Fit it again, with calibrate=True."
            )
        changed.threshold_ = fit_threshold(self._inner_answers, code, *required)
        return changed

    def explain(self, X: ArrayLike) -> Explanation:
        """Each feature's contribution to each row's ``decision_function``.

        A gap, or a feature outside ``support_``, contributes nothing.

        Returns
        -------
        :class:`~hdlss.classification.Explanation`
        """
        rows, rule = self._rows(X), self._rule
        typical = np.full(rows.shape, np.nan)
        typical[:, rule.columns] = rule.reference()
        typical[np.isnan(rows)] = np.nan
        with worker_threads(self.n_jobs) as workers:
            shares = rule.contributions(rows) / self.temperature_
            base = self._logits(rule.scores(typical, workers))
        if len(self.classes_) == 2:
            shares, base = shares[..., 1] - shares[..., 0], base[:, 1] - base[:, 0]
        else:
            shares -= shares.mean(axis=2, keepdims=True)
            base -= logsumexp(base + shares.sum(axis=1), axis=1, keepdims=True)
        values = np.zeros((*rows.shape, *shares.shape[2:]))
        values[:, rule.columns] = shares

        names = getattr(self, "feature_names_in_", None)
        discrete = self._preparation.coder.levels
        return Explanation(
            values,
            base,
            np.array(plain_gaps(X), object)
            if discrete
            else self._preparation.read(self, X).copy(),
            [f"x{i}" for i in range(rows.shape[1])] if names is None else list(names),
            X.index if isinstance(X, pd.DataFrame) else pd.RangeIndex(len(rows)),
            self.classes_,
            self.support_,
        )

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_rule")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class RefittedClassifier(Classifier[FittedRule]):
    """Gets its held-out scores by fitting its whole rule again in each inner fold."""

    calibrate: bool

    @abstractmethod
    def _rule_fitter(
        self, training: Training
    ) -> Callable[[Training, Mask], Fitted[FittedRule]]:
        """A function that fits the rule to the training rows that it is given."""

    @abstractmethod
    def _describe(self, rule: FittedRule, training: Training) -> None:
        """Set the public attributes that come from the final rule."""

    def _train(self, training: Training) -> Trained[FittedRule]:
        check_flag(self.calibrate, "calibrate")
        fit_rule = self._rule_fitter(training)
        final = fit_rule(training, training.labels.fitted)
        self._describe(final.rule, final.training)
        scores = None
        if self.calibrate:
            scores = self._held_out_scores(fit_rule, training, training.draw_folds())
        return Trained(final.rule, final.training.preparation, final.references, scores)

    def _held_out_scores(
        self,
        fit_rule: Callable[[Training, Mask], Fitted[FittedRule]],
        training: Training,
        folds: Indices,
    ) -> Floats:
        """Rows whose fold is negative are only trained on, and get NaN."""
        n_versions = 1 if training.labels.studies is None else 2
        scores = np.full((n_versions, len(folds), len(training.classes)), np.nan)
        numbers = np.unique(folds[folds >= 0])
        runner = (
            training.workers if self._has_independent_folds(training) else Workers()
        )
        if runner.count > 1:
            training = replace(training, workers=Workers())

        def score(fold: int) -> None:
            held_out = folds == fold
            fitted = fit_rule(training.for_fold(~held_out), ~held_out)
            for version, rows in enumerate(fitted.training.tested(held_out)):
                scores[version, held_out] = fitted.rule.scores(rows, training.workers)

        done = runner.map(score, numbers)
        list(
            with_progress(
                done, "Calibration", total=len(numbers), show=bool(self.verbose)
            )
        )
        return scores

    def _has_independent_folds(self, training: Training) -> bool:
        """Whether they draw no random number, and so may run in any order."""
        return False
