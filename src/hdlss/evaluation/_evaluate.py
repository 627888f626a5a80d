"""Checks a request to cross-validate, then has it run and measured."""

from collections.abc import Callable
from dataclasses import replace
from numbers import Integral

import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state

from hdlss._core.levels import Covariates
from hdlss._core.outcomes.classes import Classes
from hdlss._core.threshold import requirement
from hdlss._utils.arrays import Seed
from hdlss._utils.choices import MOST_REPEATS
from hdlss._utils.threads import count_threads, worker_threads
from hdlss._utils.validation import check_count
from hdlss._utils.warnings import warn_of
from hdlss.classification import HDLSSClassifier
from hdlss.evaluation._data import Data, other_facts, read_data
from hdlss.evaluation._design import Design, make_design
from hdlss.evaluation._overview import overview_of
from hdlss.evaluation._questions import Questions
from hdlss.evaluation._result import SECTIONS, Evaluation
from hdlss.evaluation.measuring._hazards import hazards_of
from hdlss.evaluation.measuring._run import Plan
from hdlss.evaluation.measuring._signature import sizes_to_try
from hdlss.evaluation.running._methods import (
    Estimators,
    named_methods,
    own_covariates,
    with_covariates,
)
from hdlss.evaluation.running._tasks import cross_validate


def evaluate(
    X: ArrayLike,
    y: ArrayLike,
    estimators: Estimators = None,
    *,
    outcome: str = "class",
    groups: ArrayLike | None = None,
    cohorts: ArrayLike | None = None,
    covariates: Covariates = None,
    sample_info: pd.DataFrame | None = None,
    positive: object = None,
    prevalence: float | None = None,
    sensitivity: float | None = None,
    specificity: float | None = None,
    learning_curve: bool = False,
    normalize: str | None = "auto",
    n_folds: int = 5,
    n_repeats: int = 3,
    n_permutations: int = 0,
    signature_size: int | None = 20,
    confidence: float = 0.95,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    verbose: bool = True,
    on_score: Callable[[str, float], object] | None = None,
) -> Evaluation:
    """Cross-validate models on the same folds, and find a signature.

    Everything is fitted again in each training fold. Any step that sees the labels,
    such as a choice of features, must therefore be inside the estimator.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        Raw features. A DataFrame names the samples and features in the result.
    y : array-like of shape (n_samples,)
        The outcome. Each class needs three samples.
    estimators : estimator, or list or dict of them, default=None
        Any scikit-learn classifiers, or regressors; a dict names them. None is
        ``HDLSSClassifier()`` or ``HDLSSRegressor()``. A ``random_state`` of None inside
        them is seeded.
    outcome : {"class", "number"}, default="class"
        What y is. A number gets the scores, their comparisons and the permutations.
    groups : array-like of shape (n_samples,), default=None
        The patient, batch or site. A group is never split between training and test,
        and the groups go on to every estimator that asks for them by metadata routing,
        as this package's classifiers do.
    cohorts : array-like of shape (n_samples,), default=None
        The study or laboratory. Each is left out in turn, in place of the folds and
        repeats, and the others go on to the estimators as the groups do. The main
        classifiers are scored both on each sample alone and adapted to the study.
    covariates : list of column names, default=None
        Columns of X such as age and sex. The first ``HDLSSClassifier`` gets them, and
        is set beside the covariates alone and the features alone, for ``added_value``.
        Other methods get the features alone.
    sample_info : DataFrame, default=None
        Other facts, with a row for each sample, to screen for confounders.
    positive : label, default=None
        The class that sensitivity is about. Labels of 0 and 1, or Boolean ones, imply
        it. Without one, each class is reported by name.
    prevalence : float in (0, 1), default=None
        Its share where the test would be used. None is its share of y.
    sensitivity, specificity : float in (0, 1), default=None
        Require one. The first method then also gets a threshold in each training fold,
        from its ``with_threshold``.
    learning_curve : bool, default=False
        Whether to fit the first method to parts of each training fold too.
    normalize : str or None, default="auto"
        As in ``HDLSSClassifier``, for the signature and the checks of the data. Any
        other value than "auto" is also set in each estimator, or step of one, that has
        this parameter. To normalise for another estimator, put a
        :class:`~hdlss.preprocessing.SampleNormalizer` before it.
    n_folds : int, default=5
        Adjusted to fit the class with the fewest samples, or groups.
    n_repeats : int, default=3
        Repeats of the cross-validation, on other folds.
    n_permutations : int, default=0
        Reruns of the whole cross-validation with shuffled labels, for a p-value.
        Ctrl-C during them keeps those that have finished.
    signature_size : int or None, default=20
        Features in the signature, which are the first method's heaviest. None skips
        it, as does an X that is not dense and numeric.
    confidence : float in (0, 1), default=0.95
        The level of the intervals.
    random_state : int, RandomState or None, default=0
        Draws the folds, the permutations and the bootstrap.
    n_jobs : int, default=None
        Fits to run at once, through joblib. Results do not depend on it.
    verbose : bool, default=True
        Whether to show a progress bar.
    on_score : callable, default=None
        Called with each method's name and headline score, as soon as that is known.

    Returns
    -------
    Evaluation

    Warns
    -----
    DataWarning
        If samples are duplicated, nearly empty or far from all others; or if the
        groups, depth, total intensity, the share of gaps or a column of
        ``sample_info`` follow the label; or if a feature looks like a copy of it.

    Examples
    --------
    >>> from hdlss import evaluate
    >>> from hdlss.datasets import make_latent_classification
    >>> X, y = make_latent_classification(60, 500, random_state=0)
    >>> result = evaluate(X, y, verbose=False)
    >>> scores = result.summary.loc["HDLSSClassifier", "balanced_accuracy"]
    >>> bool(scores["low"] > scores["chance"]), len(result.signature)
    (True, 20)
    """
    check_count(n_folds, "n_folds", 2)
    check_count(n_repeats, "n_repeats", 1, MOST_REPEATS)
    count_threads(n_jobs)
    drawn = check_random_state(random_state).randint(2**31)
    seed = int(random_state if isinstance(random_state, Integral) else drawn)
    methods = named_methods(estimators, outcome, seed, normalize)
    covariates = own_covariates(methods) if covariates is None else covariates
    data = read_data(X, y, outcome, groups, cohorts, covariates)
    questions = Questions(
        normalize,
        signature_size,
        n_permutations,
        confidence,
        positive,
        prevalence,
        requirement(sensitivity, specificity),
        learning_curve,
        other_facts(data, sample_info, [y, groups, cohorts]),
    )
    design = make_design(data.samples, n_folds, n_repeats, seed)
    with worker_threads(None):
        plan, methods = _plan(data, design, questions, methods)
        warn_of(hazards := hazards_of(plan))
    run = cross_validate(plan, methods, n_jobs, verbose, on_score)
    with worker_threads(None):
        sections = [kind.measure(run) for kind in SECTIONS[type(data.samples.outcome)]]
    warn_of(later := [text for section in sections for text in section.warnings(run)])
    return Evaluation(sections, hazards + later, run.held_out, design)


def _plan(
    data: Data, design: Design, questions: Questions, methods: dict[str, BaseEstimator]
) -> tuple[Plan, dict[str, BaseEstimator]]:
    """Settle the folds and the signature's sizes, and add the covariates' methods."""
    positive, outcome = questions.positive_in(data), data.samples.outcome
    methods, joint = with_covariates(methods, data, questions.normalize)
    first, size = next(iter(methods.values())), questions.signature_size
    if questions.requirement and not hasattr(first, "with_threshold"):
        raise ValueError(
            "A threshold needs one of this package's main classifiers as first method."
        )
    if size and isinstance(first, HDLSSClassifier) and first.max_features is not None:
        check_count(first.max_features, "max_features")
        questions = replace(questions, signature_size=min(size, first.max_features))
    folds, overview = design.folds(outcome), overview_of(data, questions.normalize)
    sizes = (
        sizes_to_try(questions.signature_size, overview)
        if isinstance(outcome, Classes)
        else []
    )
    plan = Plan(data, design, folds, overview, questions, positive, sizes, joint)
    return plan, methods
