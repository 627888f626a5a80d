"""The tasks that fit methods on training folds, and may run on another machine."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hdlss._core.feature_groups import feature_groups
from hdlss._core.state import covariates_of
from hdlss._core.study import Study
from hdlss._utils.arrays import Mask
from hdlss.evaluation.measuring._run import FoldAnswers, Selection
from hdlss.evaluation.running._answers import answers_of, predictions_of
from hdlss.evaluation.running._jobs import Job, train_team
from hdlss.evaluation.running._published import answers_of_signatures
from hdlss.evaluation.running._selection import select, selection_of
from hdlss.stack._base import StackedRidges


@dataclass(frozen=True)
class Extras:
    """What is asked of the first method alone: its signatures, and a threshold."""

    sizes: list[int]
    chooser: StackedRidges
    requirement: tuple[str, float] | None
    positive: object


def predict_fold(
    source: Any, team: list[Job], test: Mask, extras: Extras | None, is_timed: bool
) -> dict[str, FoldAnswers]:
    """Test each method of a team on one fold. The ``extras`` go to the first.

    In the fold that times the methods, each learns its own blocks.
    """
    train = team[0].design.trains_with(test)
    by_method: dict[str, FoldAnswers] = {}
    for trained in train_team(source, team, train, shares_work=not is_timed):
        job = trained.job
        with job.running():
            inputs = trained.inputs(test)
            answers = answers_of(trained, test, inputs)
            by_method |= answers_of_signatures(
                job.signatures, trained, answers, test, inputs
            )
            if extras and extras.sizes:
                selection = select(trained, test, inputs, extras.sizes, extras.chooser)
                answers = replace(answers, selection=selection)
            if extras and extras.requirement:
                measure, level = extras.requirement
                cut = trained.model.with_threshold(
                    **{measure: level}, positive=extras.positive
                )
                called = predictions_of(cut, inputs, job.design.samples.outcome)
                answers = replace(answers, called=(called, cut.threshold_.probability))
        by_method[job.name] = answers
        extras = None
    return by_method


def select_on_all(source: Any, job: Job, extras: Extras) -> Selection:
    """Choose the signature. It holds nothing out, and is never scored."""
    every_row = np.ones(len(job.design.samples.ids), dtype=bool)
    if isinstance(source, Study) and isinstance(job.method, StackedRidges):
        assert job.learner is not None
        with job.running():
            training = source.split(every_row, job.learner.rng())
            return selection_of(job.learner.fit_panels(training, extras.sizes), None)
    (trained,) = train_team(source, [job], every_row)
    with job.running():
        return select(trained, ~every_row, None, extras.sizes, extras.chooser)


def coefficients_on_all(
    source: Any, job: Job, features: "pd.Index[Any]"
) -> pd.DataFrame:
    """A default model's signed weights, with a column for each class if it has many."""
    every_row = np.ones(len(job.design.samples.ids), dtype=bool)
    (trained,) = train_team(source, [job], every_row)
    weights = np.atleast_2d(trained.model.feature_importances_)
    weights = np.delete(weights, list(covariates_of(trained.model)), axis=1)
    names = trained.model.classes_ if len(weights) > 1 else ["coefficient"]
    return pd.DataFrame(weights.T, features.to_flat_index().rename("channel"), names)


def groups_on_all(source: Any, team: list[Job]) -> dict[str, pd.DataFrame]:
    """Each method's factors or blocks. It holds nothing out, and is never scored."""
    every_row = np.ones(len(team[0].design.samples.ids), dtype=bool)
    groups = {}
    for trained in train_team(source, team, every_row):
        with trained.job.running():
            model = trained.learnt.described() if trained.learnt else trained.model
            groups[trained.job.name] = feature_groups(model)
    return groups


def predict_from_fewer(
    source: Any, job: Job, test: Mask, left_out: Mask
) -> NDArray[Any] | None:
    """None if the method cannot be fitted to so few rows."""
    with suppress(ValueError):
        (trained,) = train_team(source, [job], job.design.trains_with(left_out))
        with job.running():
            outcome = job.design.samples.outcome
            return predictions_of(trained.model, trained.inputs(test), outcome)
    return None


def train_on_one(source: Any, job: Job, study: int) -> dict[int, FoldAnswers]:
    """Test on each other study; on none, if this one cannot train the method."""
    design = job.design
    studies = design.folds(design.samples.outcome)[0]
    train = design.trains_with(studies != study)
    answers: dict[int, FoldAnswers] = {}
    if not design.samples.can_train_on(train):
        return answers
    with suppress(ValueError):
        (trained,) = train_team(source, [job], train)
        for target in set(range(design.n_folds)) - {study}:
            test = studies == target
            with suppress(ValueError), job.running():  # logs, for a model of counts
                answers[target] = answers_of(trained, test, trained.inputs(test))
    return answers
