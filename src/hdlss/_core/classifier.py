"""Priors, probabilities, thresholds and explanations, for every main classifier."""

from abc import abstractmethod
from collections.abc import Callable
from copy import copy
from dataclasses import replace
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import log_softmax, logsumexp
from sklearn.utils.validation import check_is_fitted

from hdlss._core.admission import Admitted
from hdlss._core.explanation import Explanation
from hdlss._core.fitted import Fit, FittedRule
from hdlss._core.model import Model
from hdlss._core.outcomes.base import Outcome
from hdlss._core.outcomes.classes import Classes, Softmax
from hdlss._core.outcomes.priors import Priors, prevalences, resolve_priors
from hdlss._core.studies.profile import ScoreDistribution
from hdlss._core.threshold import (
    InnerAnswers,
    Threshold,
    calls,
    fit_threshold,
    requirement,
)
from hdlss._core.training import Training
from hdlss._utils.arrays import Floats, Indices, Mask
from hdlss._utils.estimator import CheckedScore
from hdlss._utils.labels import require_positive
from hdlss._utils.threads import Workers, worker_threads
from hdlss._utils.validation import check_flag, validate_training_set
from hdlss._utils.warnings import warn_of
from hdlss.stats._calibration import fit_temperature

# Fits a rule to the rows of a training set that a mask marks.
RuleFitter: TypeAlias = Callable[[Training, Mask], Fit[FittedRule]]


class Classifier(CheckedScore, Model[FittedRule]):
    """A model of classes, whose link is a softmax."""

    priors: Priors
    _link: Softmax
    _outcome = "class"

    def _read(
        self, X: ArrayLike, y: ArrayLike, may_stay_single: bool
    ) -> tuple[Floats, Outcome]:
        values, self.classes_, codes = validate_training_set(
            self, X, y, may_stay_single=may_stay_single
        )
        equal = np.full(len(self.classes_), 1 / len(self.classes_))
        return values, self._weighed(Classes(self.classes_, codes, equal))

    def _weighed(self, outcome: Outcome) -> Classes:
        self.class_counts_ = np.bincount(outcome.strata())
        priors = resolve_priors(self.priors, self.classes_, self.class_counts_)
        return Classes(self.classes_, outcome.strata(), priors)

    def _keep(self, fit: Fit[FittedRule]) -> None:
        """Also keep what the inner folds showed, for thresholds and for adapting."""
        super()._keep(fit)
        self._link = replace(
            self._link, shares=prevalences(self.priors, self.class_counts_)
        )
        self.estimated_error_ = np.nan
        self._score_distribution: ScoreDistribution | None = None
        self.threshold_: Threshold | None = None
        scores = fit.held_out
        if scores is None:
            return
        codes = fit.training.strata
        n_units = fit.training.samples.n_units
        temperature = self.temperature_
        if len(scores) > 1:  # An adapted cohort is like an aligned study.
            temperature = fit_temperature(scores[0], codes, self._link.priors, n_units)
        self._score_distribution = ScoreDistribution.fit(scores[0], codes, temperature)
        log_probabilities = self._link.answer(scores[-1])
        answers = InnerAnswers(log_probabilities, codes, len(codes) / n_units)
        self._record = replace(self._record, inner_answers=answers)
        is_wrong = self._link.logits(scores[-1]).argmax(axis=1) != codes
        errors = np.bincount(codes, is_wrong) / np.bincount(codes)
        self.estimated_error_ = float(errors @ self._link.priors)

    @property
    def priors_(self) -> Floats:
        return self._link.prevalences

    @property
    def temperature_(self) -> float:
        return self._link.temperature

    def _linear_terms(self, slopes: Floats, intercept: Floats) -> tuple[Floats, Floats]:
        """``coef_`` and ``intercept_``, from the rule's slopes as [column, class]."""
        coef = np.zeros((len(self.classes_), self.n_features_in_))
        coef[:, self._rule.columns] = slopes.T / self.temperature_
        intercept = self._link.logits(intercept)
        coef, intercept = self._for_prepared(coef, intercept)
        if len(self.classes_) == 2:
            return np.diff(coef, axis=0), np.diff(intercept)
        return coef, intercept

    def _calls(self, log_probabilities: Floats) -> Indices:
        return calls(log_probabilities, self._link.lean, self.threshold_)

    def _answers(self, admitted: Admitted, horizon: float | None) -> pd.DataFrame:
        log_probabilities = self._link.answer(self._scores(admitted))
        names = [f"probability_{name}" for name in self.classes_]
        table = pd.DataFrame(np.exp(log_probabilities), columns=names)
        table.insert(0, "prediction", self.classes_[self._calls(log_probabilities)])
        return table

    def _terms(self, positive: int | None = None) -> str:
        labels = self.classes_.tolist()
        cut_off = None if self.threshold_ is None else self.threshold_.describe(labels)
        return self._link.describe(labels, cut_off, positive)

    def predict_log_proba(
        self, X: ArrayLike, *, matched: ArrayLike | None = None
    ) -> Floats:
        """Log probabilities, with a column for each of ``classes_``."""
        scores = self._scores(self._admit(X, matched))
        return self._link.answer(scores)

    def predict_proba(
        self, X: ArrayLike, *, matched: ArrayLike | None = None
    ) -> Floats:
        """Probabilities in a population with the shares of ``priors_``.

        They are those shares, with a warning, for a sample that cannot be called.
        """
        check_is_fitted(self)
        model = self if matched is None else self._in_sets(X, matched)
        return np.exp(model.predict_log_proba(X))

    def decision_function(
        self, X: ArrayLike, *, matched: ArrayLike | None = None
    ) -> Floats:
        """The log-odds of ``classes_[1]``, less those at the cut-off.

        With more classes, the log probabilities under the priors that decide the call.
        """
        scores = self._scores(self._admit(X, matched))
        logits = self._link.logits(scores)
        if len(self.classes_) == 2:
            return logits[:, 1] - logits[:, 0]
        return log_softmax(logits, axis=1)

    def predict(
        self, X: ArrayLike, *, matched: ArrayLike | None = None
    ) -> NDArray[Any]:
        """Each row's class, by ``decision_function`` or else by ``threshold_``.

        It raises for a sample that is empty, or on another scale than training was.
        """
        admitted = self._admit_to_call(X, matched)
        return self.classes_[self._calls(self._link.answer(self._scores(admitted)))]

    def score(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        matched: ArrayLike | None = None,
    ) -> float:
        """The share of the rows that ``predict`` labels as y does."""
        check_is_fitted(self)
        return CheckedScore.score(self._in_sets(X, matched), X, y, sample_weight)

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
        changed = copy(self)
        required = requirement(sensitivity, specificity)
        changed.threshold_ = None
        if required is None:
            return changed
        code = require_positive(positive, self.classes_, "A threshold")
        answers = self._record.inner_answers
        if answers is None:
            raise ValueError(
                "A threshold needs the inner folds' answers, which this model lacks. "
                "A saved model has them in its .private file, which stays with its "
                "maker. Set the threshold there, or fit again with calibrate=True."
            )
        changed.threshold_ = fit_threshold(answers, code, *required)
        return changed

    def explain(self, X: ArrayLike, *, matched: ArrayLike | None = None) -> Explanation:
        """Each feature's contribution to each row's ``decision_function``.

        A feature outside ``support_`` contributes nothing. Nor does a missing value,
        unless it counts as low.

        Returns
        -------
        :class:`~hdlss.classification.Explanation`
        """
        admitted = self._admit(X, matched)
        warn_of(admitted.warnings())
        rows = admitted.rows
        rule = self._rule
        trust = admitted.trust
        typical = np.full(rows.shape, np.nan)
        typical[:, rule.columns] = rule.reference()
        typical[np.isnan(rows)] = np.nan
        with worker_threads(self.n_jobs) as workers:
            shares = rule.contributions(rows) * trust[:, None, None] / self.temperature_
            base = self._link.logits(
                self._link.tempered(rule.scores(typical, workers), trust)
            )
        if len(self.classes_) == 2:
            shares = shares[..., 1] - shares[..., 0]
            base = base[:, 1] - base[:, 0]
        else:
            shares -= shares.mean(axis=2, keepdims=True)
            base -= logsumexp(base + shares.sum(axis=1), axis=1, keepdims=True)
        return self._explanation(admitted, shares, base, self.classes_)


class RefittedClassifier(Classifier[FittedRule]):
    """Gets its held-out scores by fitting its whole rule again in each inner fold."""

    calibrate: bool

    @abstractmethod
    def _rule_fitter(self, training: Training) -> RuleFitter[FittedRule]:
        """Do the work that the folds share, and return what is left for each."""

    def _train(self, training: Training) -> Fit[FittedRule]:
        check_flag(self.calibrate, "calibrate")
        fit_rule = self._rule_fitter(training)
        final = fit_rule(training, np.ones(len(training.X), dtype=bool))
        if not self.calibrate:
            return final
        folds = training.samples.inner_folds(training.rng)
        return replace(final, held_out=self._held_out_scores(fit_rule, training, folds))

    def _held_out_scores(
        self, fit_rule: RuleFitter[FittedRule], training: Training, folds: Indices
    ) -> Floats:
        is_parallel = self._has_independent_folds(training)
        workers = training.workers if is_parallel else Workers()
        if workers.count > 1:
            training = replace(training, workers=Workers())

        def score(test: Mask) -> Floats:
            fit = fit_rule(training.for_fold(~test), ~test)
            versions = (X[test] for X in fit.training.versions)
            return np.array([fit.rule.scores(X, training.workers) for X in versions])

        return training.held_out_scores(folds, score, workers)

    def _has_independent_folds(self, training: Training) -> bool:
        """Whether they draw no random number, and so may run in any order."""
        return False
