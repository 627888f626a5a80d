"""The tasks that fit a method on training folds, and may run on another machine.

Each takes X as an argument of its own, which lets joblib share one copy of it.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline

from hdlss._core.adaptation import LEAST_TO_ADAPT
from hdlss._core.admission import guessing
from hdlss._core.classifier import Classifier
from hdlss._core.feature_groups import feature_groups
from hdlss._core.model import Model
from hdlss._core.outcomes.base import Outcome
from hdlss._core.state import admitted_by, admitting_once, cut_off_of
from hdlss._utils.arrays import Floats, Mask
from hdlss._utils.threads import worker_threads
from hdlss._utils.warnings import without_data_warnings
from hdlss.cohort._predictor import CohortPredictor, accepted, by_position
from hdlss.covariance.blocks._sharing import sharing_blocks
from hdlss.evaluation._data import take_rows
from hdlss.evaluation._design import Design, each_fold, in_sample_order
from hdlss.evaluation.measuring._run import FoldAnswers, Selection
from hdlss.evaluation.running._answers import scores_of
from hdlss.evaluation.running._assays import answers_by_subset
from hdlss.evaluation.running._listing import Listing
from hdlss.evaluation.running._methods import DEFAULTS
from hdlss.evaluation.running._selection import Split, fit_with_panels, select
from hdlss.stack._base import StackedRidges


@dataclass(frozen=True)
class Extras:
    """What is asked of the first method alone: its signatures, and a threshold."""

    sizes: list[int]
    chooser: StackedRidges
    requirement: tuple[str, float] | None
    positive: object


@dataclass(frozen=True)
class Job:
    """A named method, the design that it is tested under, and any assays to judge."""

    name: str
    method: BaseEstimator
    design: Design
    assays: tuple[str, ...] = ()
    listing: Listing | None = None

    def split(self, X: Any, test: Mask, outcome: Outcome | None = None) -> Split:
        outcome = outcome or self.design.samples.outcome
        train = self.design.trains_with(test)
        y, metadata = outcome.values()[train], self.design.for_fit(outcome, train)
        if self.listing is not None:
            samples = replace(self.design.samples, outcome=outcome)
            X = self.listing.normalized(X, samples, train, self.design.seed)
        return Split(take_rows(X, train), take_rows(X, test), y, metadata, X)

    @contextmanager
    def running(self) -> Iterator[None]:
        """Name the method in an error. The data are warned of once, not by fold."""
        try:
            with without_data_warnings(), guessing(), worker_threads(None):
                yield
        except ValueError as error:
            raise ValueError(
                f"{self.name} failed on a training fold: {error}"
            ) from error

    def fit(self, split: Split) -> BaseEstimator:
        """Pass on what the method, or any part of it, asks for by metadata routing."""
        model, asked = clone(self.method), set()
        with config_context(enable_metadata_routing=True):
            # A meta-estimator such as AdaBoost has no routing.
            with suppress(NotImplementedError):
                if split.metadata:
                    asked = model.get_metadata_routing().consumes("fit", split.metadata)
            if asked:
                metadata = {name: split.metadata[name] for name in asked}
                return model.fit(split.train, split.y, **metadata)
        return model.fit(split.train, split.y)

    def predict(self, model: BaseEstimator, rows: Any) -> NDArray[Any]:
        return self.design.samples.outcome.encode(np.ravel(model.predict(rows)))

    def answer(self, model: BaseEstimator, rows: Any) -> FoldAnswers:
        """Gather all that a fitted method says of these rows."""
        outcome, asked = self.design.samples.outcome, admitting_once(model, rows)
        predicted = self.predict(asked, rows)
        scores = scores_of(asked, rows, predicted, outcome)
        has_probabilities = hasattr(model, "predict_proba")
        steps = _steps(model)
        kinds = {s.normalization_.kind for s in steps if hasattr(s, "normalization_")}
        kinds |= {
            own.kind
            for s in steps
            for own in getattr(s, "normalizations_", {}).values()
        }
        kinds |= self.listing.kinds if self.listing else set()
        adapted = (
            None if self.design.cohorts is None else _adapted(model, rows, outcome)
        )
        priors = getattr(steps[-1], "priors_", None)
        is_guessed = np.zeros(len(predicted), dtype=bool)
        if isinstance(model, Model):
            is_guessed = admitted_by(asked, rows).is_withheld
        cut_off = cut_off_of(steps[-1]) if isinstance(steps[-1], Classifier) else None
        return FoldAnswers(
            predicted,
            scores,
            has_probabilities,
            priors,
            cut_off,
            kinds,
            adapted,
            is_guessed,
            by_subset=answers_by_subset(asked, rows, list(self.assays))
            if self.assays
            else None,
        )


def _steps(model: BaseEstimator) -> list[BaseEstimator]:
    """The fitted parts of a pipeline or a search."""
    if isinstance(model := getattr(model, "best_estimator_", model), Pipeline):
        return [part for _, step in model.steps for part in _steps(step)]
    return [model]


def _adapted(
    model: BaseEstimator, rows: Any, outcome: Outcome
) -> tuple[NDArray[Any], Floats] | None:
    """None if the model cannot adapt, or the study is too small for that."""
    if not isinstance(model, Model) or np.isnan(getattr(model, "estimated_error_", 0)):
        return None
    named, table = by_position(model, rows)
    if table.loc[:, model.support_].notna().any(axis=1).sum() < LEAST_TO_ADAPT:
        return None
    match, adapted = accepted(CohortPredictor(named, min_coverage=0, adapt=True), table)
    predicted = outcome.encode(adapted.predict(match.X))
    return predicted, scores_of(adapted, match.X, predicted, outcome)


def predict_fold(
    X: Any, team: list[Job], test: Mask, extras: Extras | None, is_timed: bool
) -> dict[str, FoldAnswers]:
    """Test each method of a team on one fold. The ``extras`` go to the first.

    Work is shared, except in the fold that times the methods.
    """
    split, answers = team[0].split(X, test), dict[str, FoldAnswers]()
    with nullcontext() if is_timed or len(team) == 1 else sharing_blocks():
        for job in team:
            with job.running():
                asked = None if answers else extras
                answers[job.name] = _tested(job, split, asked, is_timed)
    return answers


def _tested(
    job: Job, split: Split, extras: Extras | None, is_timed: bool
) -> FoldAnswers:
    selection, start = None, time.perf_counter()
    # A subclass may have a fit of its own.
    if (
        extras
        and extras.sizes
        and type(job.method) in DEFAULTS.values()
        and not is_timed
    ):
        model, selection = fit_with_panels(job.method, split, extras.sizes)
    else:
        model = job.fit(split)
    seconds = time.perf_counter() - start if is_timed else np.nan
    if extras and extras.sizes and selection is None:
        selection = select(model, split, extras.sizes, extras.chooser)
    answers = job.answer(model, split.test)
    answers = replace(answers, fit_seconds=seconds, selection=selection)
    if extras and extras.requirement:
        cut: Any = model.with_threshold(
            **dict([extras.requirement]), positive=extras.positive
        )
        called = job.predict(cut, split.test), cut.threshold_.probability
        return replace(answers, called=called)
    return answers


def select_on_all(X: Any, job: Job, extras: Extras) -> Selection:
    """Choose the signature. It holds nothing out, and is never scored."""
    split = job.split(X, np.zeros(X.shape[0], dtype=bool))
    with job.running():
        fits_panels = isinstance(job.method, StackedRidges)
        model = job.method if fits_panels else job.fit(split)
        return select(model, split, extras.sizes, extras.chooser)


def groups_on_all(X: Any, team: list[Job]) -> dict[str, pd.DataFrame]:
    """Each method's factors or blocks. It holds nothing out, and is never scored."""
    split, groups = team[0].split(X, np.zeros(X.shape[0], dtype=bool)), {}
    with sharing_blocks():
        for job in team:
            with job.running():
                groups[job.name] = feature_groups(job.fit(split))
    return groups


def predict_from_fewer(
    X: Any, job: Job, test: Mask, left_out: Mask
) -> NDArray[Any] | None:
    """None if the method cannot be fitted to so few rows."""
    with suppress(ValueError), job.running():
        split = job.split(X, left_out)
        return job.predict(job.fit(split), take_rows(split.whole, test))
    return None


def train_on_one(X: Any, job: Job, source: int) -> dict[int, FoldAnswers]:
    """Test on each other study; on none, if this one cannot train the method."""
    studies, answers = job.design.folds(job.design.samples.outcome)[0], {}
    if job.design.samples.can_train_on(job.design.trains_with(studies != source)):
        with suppress(ValueError), job.running():
            split = job.split(X, studies != source)
            model = job.fit(split)
            for target in set(range(job.design.n_folds)) - {source}:
                with suppress(ValueError):  # such as logs, for a model of counts
                    answers[target] = job.answer(
                        model, take_rows(split.whole, studies == target)
                    )
    return answers


def permuted_headline(X: Any, job: Job, number: int) -> float:
    """Rerun the whole cross-validation with a shuffled outcome."""
    outcome, folds = job.design.shuffled(number)
    splits = (job.split(X, folds[r] == fold, outcome) for r, fold in each_fold(folds))
    with job.running():
        predicted = [job.predict(job.fit(split), split.test) for split in splits]
    return job.design.headline(in_sample_order(predicted, folds), folds, outcome)
