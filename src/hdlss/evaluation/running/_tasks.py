"""Lists every fit of an evaluation, and runs them through joblib."""

from contextlib import closing
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from sklearn.base import BaseEstimator

from hdlss._utils.arrays import Indices
from hdlss._utils.progress import with_progress
from hdlss.evaluation._design import Design, each_fold
from hdlss.evaluation._study import Study
from hdlss.evaluation.measuring._summary import Answers
from hdlss.evaluation.running._fitting import (
    join_folds,
    permuted_accuracy,
    predict_fold,
    train_on_one,
)
from hdlss.evaluation.running._methods import follows
from hdlss.evaluation.running._selection import select_in_fold


def cross_validate(
    study: Study,
    design: Design,
    folds: Indices,
    methods: dict[str, BaseEstimator],
    sizes: list[int],
    normalize: str | None,
    n_permutations: int,
    n_jobs: int | None,
    verbose: bool,
) -> Answers:
    """``sizes`` are those of the signatures to choose, if any."""
    X, codes = study.X, study.codes
    tests = [folds[repeat] == fold for repeat, fold in each_fold(folds)]
    tasks: dict[tuple[str, str], list[Any]] = {}
    for name, method in methods.items():
        tasks["folds", name] = [
            delayed(predict_fold)(X, name, method, design, codes, test)
            for test in tests
        ]
    # The last holds nothing out: it gives the signature, and is never scored.
    tasks["signature", ""] = [
        delayed(select_in_fold)(X, design, codes, test, sizes, normalize)
        for test in [*tests, np.zeros(len(codes), dtype=bool)]
        if sizes
    ]
    for name, method in methods.items():
        tasks["null", name] = [
            delayed(permuted_accuracy)(X, name, method, design, codes, number)
            for number in range(n_permutations)
        ]
    first = next(iter(methods))
    tasks["transfer", ""] = [
        delayed(train_on_one)(X, first, methods[first], design, codes, source)
        for source in range(len(study.cohort_names))
    ]
    done = run_all(tasks, n_jobs, verbose)
    return Answers(
        folds,
        {name: join_folds(done["folds", name], codes, folds) for name in methods},
        done["signature", ""],
        {name: done["null", name] for name in methods},
        [name for name, method in methods.items() if follows(method, normalize)],
        {name: done["folds", name] for name in methods},
        done["transfer", ""],
    )


def run_all(
    tasks: dict[tuple[str, str], list[Any]], n_jobs: int | None, verbose: bool
) -> dict[tuple[str, str], list[Any]]:
    # One call for all of them: Dask sends the data once for each call.
    flat = [task for listed in tasks.values() for task in listed]
    with closing(Parallel(n_jobs, return_as="generator")(flat)) as running:
        shown = with_progress(
            running, "Cross-validating", total=len(flat), show=verbose
        )
        results = iter(list(shown))
    return {key: [next(results) for _ in listed] for key, listed in tasks.items()}
