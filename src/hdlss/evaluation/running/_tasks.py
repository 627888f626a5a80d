"""Lists every fit of an evaluation, and runs them through joblib."""

from collections.abc import Callable, Generator
from contextlib import closing
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from sklearn.base import BaseEstimator

from hdlss._utils.arrays import Indices, Mask
from hdlss._utils.progress import with_progress
from hdlss.evaluation._design import Design, each_fold, in_sample_order
from hdlss.evaluation._questions import TRAINING_SHARES, Questions
from hdlss.evaluation._study import Study
from hdlss.evaluation.measuring._held_out import FoldAnswers
from hdlss.evaluation.measuring._metrics import balanced_accuracy
from hdlss.evaluation.measuring._summary import Answers
from hdlss.evaluation.running._fitting import (
    join_folds,
    permuted_accuracy,
    predict_fold_by_each,
    predict_from_fewer,
    select_on_all,
    train_on_one,
)
from hdlss.evaluation.running._methods import (
    described,
    fitted_together,
    follows,
    input_of,
)


def cross_validate(
    study: Study,
    design: Design,
    folds: Indices,
    methods: dict[str, BaseEstimator],
    questions: Questions,
    n_jobs: int | None,
    verbose: bool,
    on_score: Callable[[str, float], object] | None,
) -> Answers:
    codes, first = study.codes, next(iter(methods))
    fits = {
        name: (input_of(method, study), name, method, design, codes)
        for name, method in methods.items()
    }
    tests = [folds[repeat] == fold for repeat, fold in each_fold(folds)]
    tasks: dict[tuple[str, object], list[Any]] = {}
    for team in fitted_together(methods):
        leader = next(iter(team))
        X, asked = fits[leader][0], questions if leader == first else None
        tasks["folds", leader] = [
            delayed(predict_fold_by_each)(
                X, team, design, codes, test, asked, number == 0
            )
            for number, test in enumerate(tests)
        ]
    tasks["signature", ""] = [delayed(select_on_all)(*fits[first], questions)] * bool(
        questions.sizes
    )
    left_out = {
        share: [design.thinned(codes, test, share, n) for n, test in enumerate(tests)]
        for share in (TRAINING_SHARES if questions.learning_curve else ())
    }
    for share, masks in left_out.items():
        tasks["fewer", share] = [
            delayed(predict_from_fewer)(*fits[first], *pair)
            for pair in zip(tests, masks, strict=True)
        ]
    tasks["transfer", ""] = [
        delayed(train_on_one)(*fits[first], source)
        for source in range(len(study.cohort_names))
    ]
    for number in range(questions.n_permutations):
        tasks["null", number] = [
            delayed(permuted_accuracy)(*fit, number) for fit in fits.values()
        ]

    done: dict[tuple[str, object], list[Any]] = {}
    by_fold: dict[str, list[FoldAnswers]] = {}
    try:
        with closing(run_all(tasks, n_jobs, verbose)) as running:
            for key, results in running:
                done[key] = results
                for name in results[0] if key[0] == "folds" else ():
                    by_fold[name] = [found[name] for found in results]
                    if on_score is not None:
                        calls = join_folds(by_fold[name], codes, folds).predicted
                        on_score(name, balanced_accuracy(codes, calls))
    except KeyboardInterrupt:
        # The permutations come last, and those that have finished are worth keeping.
        if not all(key in done for key in tasks if key[0] != "null"):
            raise
    null = [results for key, results in done.items() if key[0] == "null"]
    return Answers(
        folds,
        {name: join_folds(by_fold[name], codes, folds) for name in methods},
        next(iter(done["signature", ""]), None),
        {name: [scores[at] for scores in null] for at, name in enumerate(methods)},
        [name for name, m in methods.items() if follows(m, questions.normalize)],
        {name: by_fold[name] for name in methods},
        done["transfer", ""],
        _by_training_size(left_out, done, folds),
        {name: described(method) for name, method in methods.items()},
    )


def _by_training_size(
    left_out: dict[float, list[Mask]],
    done: dict[tuple[str, object], list[Any]],
    folds: Indices,
) -> dict[int, Indices]:
    return {
        round((~np.array(masks)).sum(axis=1).mean()): in_sample_order(
            done["fewer", share], folds
        )
        for share, masks in left_out.items()
        if all(part is not None for part in done["fewer", share])
    }


def run_all(
    tasks: dict[tuple[str, object], list[Any]], n_jobs: int | None, verbose: bool
) -> Generator[tuple[tuple[str, object], list[Any]], None, None]:
    """Each list's results, as soon as they are all there."""
    # One call for all of them: Dask sends the data once for each call.
    flat = [task for listed in tasks.values() for task in listed]
    with closing(Parallel(n_jobs, return_as="generator")(flat)) as running:
        results = iter(
            with_progress(running, "Cross-validating", total=len(flat), show=verbose)
        )
        for key, listed in tasks.items():
            yield key, [next(results) for _ in listed]
        next(results, None)  # which ends the progress bar
