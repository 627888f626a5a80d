"""The statistic of the permutation test: the headline of one cross-validation.

The test is exact for any statistic, if the observed one is computed as the shuffled
ones are. So for a model of ours, all that sees no label is done once, on all samples:
the preparation, and the Gram matrix that its ridges share.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hdlss._core.outcomes.base import Outcome
from hdlss._core.study import Study
from hdlss._core.training import Training
from hdlss._utils.arrays import Mask
from hdlss.evaluation._design import in_sample_order
from hdlss.evaluation.running._answers import predictions_of
from hdlss.evaluation.running._jobs import Job, train_foreign


def ready_to_permute(source: Any, job: Job) -> tuple[Any, Job]:
    """What ``headline_under`` takes: for a model of ours, all the rows prepared."""
    job = replace(job, design=replace(job.design, n_repeats=1))
    if not job.is_own:
        return source, job
    with job.running():
        if not isinstance(source, Study):
            every_row = np.ones(len(job.design.samples.ids), dtype=bool)
            job, source = job.read(job.table_for(source, every_row), every_row)
        assert job.learner is not None
        nuisance = job.design.processing_terms
        whole = source.without_labels(job.learner.rng(), nuisance=nuisance)
        return whole, replace(job, listing=None)


def headline_under(source: Any, job: Job, number: int | None) -> float:
    """Cross-validate under the shuffle of this number; for None, the real outcome."""
    design = job.design
    if number is None:
        outcome = design.samples.outcome
        folds = design.folds(outcome)
    else:
        outcome, folds = design.shuffled(number)
    predicted = []
    with job.running():
        for fold in range(folds.max() + 1):
            test = folds[0] == fold
            if isinstance(source, Training):
                predicted.append(_predict_prepared(source, job, test, outcome))
            else:
                trained = train_foreign(source, job, design.trains_with(test), outcome)
                inputs = trained.inputs(test)
                predicted.append(predictions_of(trained.model, inputs, outcome))
    return design.headline(in_sample_order(predicted, folds), folds, outcome)


def _predict_prepared(
    whole: Training, job: Job, test: Mask, outcome: Outcome
) -> NDArray[Any]:
    assert job.learner is not None
    train = job.design.trains_with(test)
    samples = replace(whole.samples, outcome=outcome).for_training(train)
    training = whole.take(np.flatnonzero(train), samples)
    fit = job.learner.fit_rule(replace(training, rng=job.learner.rng()))
    rows = whole.rows_as_seen_by(fit.training, test)
    return fit.predictions(fit.rule.scores(rows, training.workers))
