"""Fits a method to a training fold: on the engine if it is ours, else by its ``fit``.

A job's data are an argument of their own, its ``source``, so that joblib can share one
copy. That is the table X, or a ``Study`` of it that has been read once for all folds.
"""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.base import BaseEstimator, clone

from hdlss._core.engine import Learner, Learnt, is_own_model
from hdlss._core.matching import centred_within
from hdlss._core.outcomes.base import Outcome
from hdlss._core.state import fitted_of
from hdlss._core.study import Study
from hdlss._core.training import Training
from hdlss._utils.arrays import Mask
from hdlss._utils.findings import OF_WHOLE_STUDY
from hdlss._utils.threads import worker_threads
from hdlss._utils.warnings import without_data_warnings
from hdlss.evaluation._data import as_floats, take_rows
from hdlss.evaluation._design import Design
from hdlss.evaluation._published import Published
from hdlss.evaluation.running._listing import Listing
from hdlss.evaluation.running._methods import overruling, values_for


@dataclass(frozen=True)
class Job:
    """A named method, the design that it is tested under, and any assays to judge.

    A method of ours has a ``learner`` once it has read X, whose ``columns`` these are.
    """

    name: str
    method: BaseEstimator
    design: Design
    assays: tuple[str, ...] = ()
    listing: Listing | None = None
    learner: Learner | None = None
    columns: "pd.Index[Any] | None" = None
    signatures: Sequence[Published] = ()  # that are tested on its prepared folds

    @property
    def is_own(self) -> bool:
        return is_own_model(self.method)

    @contextmanager
    def running(self) -> Iterator[None]:
        """Name the method in an error. The data are warned of once, not by fold."""
        try:
            with without_data_warnings(), worker_threads(None):
                yield
        except ValueError as error:
            message = f"{self.name} failed on a training fold: {error}"
            raise ValueError(message) from error

    def read(self, X: Any, rows: Mask) -> tuple[Self, Study]:
        """Have a method of ours read and check these rows, which are all or a fold."""
        samples = self.design.samples
        if not rows.all():
            X = take_rows(X, rows)
            samples = samples.for_training(rows)
        learner, study = Learner.read(self.method, X, samples)
        return replace(
            self, learner=learner, columns=getattr(X, "columns", None)
        ), study

    def table_for(self, X: Any, train: Mask, outcome: Outcome | None = None) -> Any:
        """X, with any listed features normalised as these training rows teach.

        Another library's method gets matched samples less their sets' means.
        """
        samples = self.design.samples
        if self.listing is not None:
            samples = replace(samples, outcome=outcome or samples.outcome)
            X = self.listing.normalized(X, samples, train, self.design.seed)
        if self.is_own or samples.matched is None:
            return X
        centred = centred_within(as_floats(X), samples.matched)
        return (
            pd.DataFrame(centred, X.index, X.columns)
            if isinstance(X, pd.DataFrame)
            else centred
        )


@dataclass(frozen=True)
class Trained:
    """A job's method as fitted to the ``train`` rows of a source, and how long it took.

    ``learnt`` and the ``prepared`` rows are None for another library's method.
    """

    job: Job
    model: BaseEstimator
    learnt: Learnt | None
    source: Any
    train: Mask
    seconds: float
    prepared: Training | None = None

    def table(self, rows: Mask | slice = slice(None)) -> Any:
        """These rows as a user would pass them."""
        if not isinstance(self.source, Study):
            return take_rows(self.source, rows)
        raw = self.source.measurements.raw[rows]
        if self.job.columns is None:
            return raw
        return pd.DataFrame(raw, columns=self.job.columns, copy=False)

    def inputs(self, rows: Mask) -> Any:
        """These rows for any number of questions: a model of ours checks them once."""
        if self.learnt is None:
            return self.table(rows)
        sets = self.job.design.samples.sets_of(rows)
        if not isinstance(self.source, Study):
            return self.learnt.admit(self.table(rows), sets)
        values = self.source.measurements.raw[rows].astype(np.float64, copy=False)
        return fitted_of(self.model).within(sets).admit(values, values).reported()


def train_team(
    source: Any, team: Sequence[Job], train: Mask, shares_work: bool = True
) -> Iterator[Trained]:
    """Fit each job's method in turn. A team of several prepares the fold once.

    If it ``shares_work``, block classifiers also learn their blocks once.
    """
    first = team[0]
    if not first.is_own:
        with first.running():
            trained = train_foreign(source, first, train)
        yield trained
        return
    start = time.perf_counter()
    with first.running():
        if isinstance(source, Study):
            training = _prepared(first, source, train)
        else:
            source = first.table_for(source, train)
            first, study = first.read(source, train)
            team = [first]
            training = _prepared(first, study, np.ones(train.sum(), dtype=bool))
    preparing = time.perf_counter() - start
    if shares_work and len(team) > 1:
        training = replace(training, learnt={})
    for job in team:
        assert job.learner is not None
        start = time.perf_counter()
        rng = training.rng if job is team[-1] else deepcopy(training.rng)
        with job.running():
            learnt = job.learner.learn(replace(training, rng=rng))
        seconds = preparing + time.perf_counter() - start
        yield Trained(job, learnt.model, learnt, source, train, seconds, training)


def _prepared(job: Job, study: Study, train: Mask) -> Training:
    assert job.learner is not None
    may_adapt = job.design.cohorts is not None
    return study.split(train, job.learner.rng(), with_profile=may_adapt)


def train_foreign(
    X: Any, job: Job, train: Mask, outcome: Outcome | None = None
) -> Trained:
    """Call the method's own ``fit``, with what it asks for by metadata routing.

    A model of ours may be a part of it. Its parameters are the only way to tell it
    that the study has been checked.
    """
    outcome = outcome or job.design.samples.outcome
    X = job.table_for(X, train, outcome)
    given = take_rows(X, train), values_for(job.method, outcome)[train]
    metadata = job.design.for_fit(outcome, train)
    model = clone(overruling(job.method, OF_WHOLE_STUDY))
    asked: set[str] = set()
    start = time.perf_counter()
    with config_context(enable_metadata_routing=True):
        # A meta-estimator such as AdaBoost has no routing.
        with suppress(NotImplementedError):
            if metadata:
                asked = model.get_metadata_routing().consumes("fit", metadata)
        if asked:
            model = model.fit(*given, **{name: metadata[name] for name in asked})
    if not asked:
        model = model.fit(*given)
    return Trained(job, model, None, X, train, time.perf_counter() - start)
