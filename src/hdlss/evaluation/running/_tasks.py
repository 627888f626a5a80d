"""Lists every fit of an evaluation, and runs them through joblib."""

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from sklearn.base import BaseEstimator

from hdlss._core.study import SETTLED
from hdlss._utils.progress import with_progress
from hdlss.evaluation._design import each_fold, in_sample_order
from hdlss.evaluation._questions import COVARIATES_ALONE, TRAINING_SHARES
from hdlss.evaluation.measuring._run import FoldAnswers, HeldOut, Plan, Run
from hdlss.evaluation.running import _fitting
from hdlss.evaluation.running._fitting import Job
from hdlss.evaluation.running._listing import with_listing
from hdlss.evaluation.running._methods import (
    chooser_for,
    described,
    fitted_together,
    input_of,
    overruling,
)

Tasks = dict[tuple[str, object], list[Any]]


def cross_validate(
    plan: Plan,
    methods: dict[str, BaseEstimator],
    n_jobs: int | None,
    verbose: bool,
    on_score: Callable[[str, float], object] | None,
) -> Run:
    """Run every fit. Ctrl-C during the permutations keeps those that have finished."""
    tasks, training_sizes = _tasks(plan, methods)
    done = Tasks()
    by_fold: dict[str, list[FoldAnswers]] = {}
    try:
        with closing(run_all(tasks, n_jobs, verbose)) as running:
            for key, results in running:
                done[key] = results
                for name in results[0] if key[0] == "folds" else ():
                    by_fold[name] = [answers[name] for answers in results]
                    if on_score is not None:
                        held_out = HeldOut.join(by_fold[name], plan.design, plan.folds)
                        on_score(
                            name, plan.design.headline(held_out.predicted, plan.folds)
                        )
    except KeyboardInterrupt:
        if not all(key in done for key in tasks if key[0] != "null"):
            raise
    null = [results for key, results in done.items() if key[0] == "null"]
    return Run(
        **vars(plan),
        by_fold={name: by_fold[name] for name in methods},
        descriptions={name: described(method) for name, method in methods.items()},
        groups={n: own for team in done["groups", ""] for n, own in team.items()},
        selection=next(iter(done["signature", ""]), None),
        null_scores={
            name: [row[at] for row in null] for at, name in enumerate(methods)
        },
        transfer=done["transfer", ""],
        from_fewer={
            size: in_sample_order(done["fewer", share], plan.folds)
            for share, size in training_sizes.items()
            if all(part is not None for part in done["fewer", share])
        },
    )


def _tasks(
    plan: Plan, methods: dict[str, BaseEstimator]
) -> tuple[Tasks, dict[float, int]]:
    """List the tasks, the permutations last; and the learning curve's sizes."""
    design, questions, first = plan.design, plan.questions, next(iter(methods))
    inputs = {
        name: input_of(name, method, plan.data) for name, method in methods.items()
    }
    jobs = {
        name: Job(name, overruling(method, SETTLED), design)
        for name, method in methods.items()
    }
    chooser = chooser_for(plan.data, questions.normalize)
    if plan.background and (table := plan.background.table):
        kinds = {own.kind for own in plan.overview.normalizations.values()}
        for name in jobs.keys() - {COVARIATES_ALONE}:
            method, listing = with_listing(jobs[name].method, table, kinds)
            jobs[name] = replace(jobs[name], method=method, listing=listing)
        if jobs[first].listing:
            chooser.set_params(normalize=None)
    if plan.combiner is not None:
        assays = tuple(plan.data.assays or ())
        jobs[plan.combiner] = replace(jobs[plan.combiner], assays=assays)
    tests = [plan.folds[repeat] == fold for repeat, fold in each_fold(plan.folds)]
    extras = _fitting.Extras(
        plan.sizes,
        chooser,
        questions.requirement,
        questions.positive,
    )
    tasks, training_sizes = Tasks(), {}
    for team in fitted_together(methods):
        own, asked = [jobs[name] for name in team], extras if team[0] == first else None
        tasks["folds", team[0]] = [
            delayed(_fitting.predict_fold)(
                inputs[team[0]], own, test, asked, number == 0
            )
            for number, test in enumerate(tests)
        ]
    X, job = inputs[first], jobs[first]
    tasks["signature", ""] = (
        [delayed(_fitting.select_on_all)(X, job, extras)] if plan.sizes else []
    )
    tasks["groups", ""] = [
        delayed(_fitting.groups_on_all)(inputs[team[0]], [jobs[name] for name in team])
        for team in fitted_together(methods)
        if plan.sizes and {"factor_table", "block_table"} & set(dir(methods[team[0]]))
    ]
    for share in TRAINING_SHARES if questions.learning_curve else ():
        left_out = [design.left_out(test, share, n) for n, test in enumerate(tests)]
        training_sizes[share] = round((~np.array(left_out)).sum(axis=1).mean())
        tasks["fewer", share] = [
            delayed(_fitting.predict_from_fewer)(X, job, *masks)
            for masks in zip(tests, left_out, strict=True)
        ]
    studies = range(len(design.cohort_names))
    tasks["transfer", ""] = [delayed(_fitting.train_on_one)(X, job, s) for s in studies]
    for number in range(questions.n_permutations):
        tasks["null", number] = [
            delayed(_fitting.permuted_headline)(inputs[name], jobs[name], number)
            for name in methods
        ]
    return tasks, training_sizes


def run_all(
    tasks: Tasks, n_jobs: int | None, verbose: bool
) -> Generator[tuple[tuple[str, object], list[Any]], None, None]:
    """Yield each list's results, as soon as they are all there."""
    # One call for all of them: Dask sends the data once for each call.
    flat = [task for listed in tasks.values() for task in listed]
    with closing(Parallel(n_jobs, return_as="generator")(flat)) as running:
        bar = with_progress(running, "Cross-validating", total=len(flat), show=verbose)
        results = iter(bar)
        for key, listed in tasks.items():
            yield key, [next(results) for _ in listed]
        next(results, None)  # which ends the progress bar
