"""Checks a request to cross-validate, then has it run and measured."""

from collections.abc import Callable
from numbers import Integral

import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from hdlss._core.levels import Covariates
from hdlss._core.threshold import requirement
from hdlss._utils.arrays import Seed
from hdlss._utils.choices import LONGEST_SIGNATURE, MOST_PERMUTATIONS, MOST_REPEATS
from hdlss._utils.labels import positive_code, refuse_other_order, require_positive
from hdlss._utils.threads import count_threads, worker_threads
from hdlss._utils.validation import check_count, check_flag, check_number
from hdlss._utils.warnings import warn_of
from hdlss.classification import HDLSSClassifier
from hdlss.evaluation._design import make_design
from hdlss.evaluation._overview import overview_of
from hdlss.evaluation._questions import Questions
from hdlss.evaluation._result import Evaluation
from hdlss.evaluation._study import Study, describe_study
from hdlss.evaluation.measuring._confounders import MOST_COLUMNS
from hdlss.evaluation.measuring._hazards import hazards_of
from hdlss.evaluation.measuring._signature import count_varying, sizes_to_try
from hdlss.evaluation.measuring._summary import measure
from hdlss.evaluation.running._methods import (
    Estimators,
    named_methods,
    own_covariates,
    with_covariates,
)
from hdlss.evaluation.running._tasks import cross_validate
from hdlss.preprocessing.normalizing._kinds import check_normalize

MOST_SAMPLES = 20_000


def evaluate(
    X: ArrayLike,
    y: ArrayLike,
    estimators: Estimators = None,
    *,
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
    """Cross-validate classifiers on the same folds, and find a signature.

    Everything is fitted again in each training fold. Any step that sees the labels,
    such as a choice of features, must therefore be inside the estimator.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        Raw features. A DataFrame names the samples and features in the result.
    y : array-like of shape (n_samples,)
        Labels. Each class needs three samples.
    estimators : classifier, or list or dict of them, default=None
        Any scikit-learn classifiers; a dict names them. None is ``HDLSSClassifier()``.
        A ``random_state`` of None inside them is seeded.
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
        Called with each method's name and balanced accuracy, as soon as that is known.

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
    check_count(n_permutations, "n_permutations", 0, MOST_PERMUTATIONS)
    if signature_size is not None:
        check_count(signature_size, "signature_size", 1, LONGEST_SIGNATURE)
    check_number(confidence, "confidence", 0, 1, "neither")
    check_flag(learning_curve, "learning_curve")
    if prevalence is not None:
        check_number(prevalence, "prevalence", 0, 1, "neither")
    required = requirement(sensitivity, specificity)
    count_threads(n_jobs)
    check_normalize(normalize)
    drawn = check_random_state(random_state).randint(2**31)
    seed = int(random_state if isinstance(random_state, Integral) else drawn)
    methods = named_methods(estimators, seed, normalize)
    covariates = own_covariates(methods) if covariates is None else covariates
    study = describe_study(X, y, groups, cohorts, covariates)
    methods, joint = with_covariates(methods, study, normalize)
    first = next(iter(methods.values()))
    if (n_samples := len(study.samples)) > MOST_SAMPLES:
        raise ValueError(
            f"evaluate takes up to {MOST_SAMPLES:,} samples; X has {n_samples:,}."
        )
    design = make_design(study, n_folds, n_repeats, seed)
    folds, code = design.folds(study.codes), positive_code(positive, study.classes)
    if required or prevalence:
        require_positive(positive, study.classes, "A threshold or a prevalence")
    if required and not hasattr(first, "with_threshold"):
        raise ValueError(
            "A threshold needs one of this package's main classifiers as the first "
            "method."
        )
    facts = _facts(study, sample_info, [y, groups, cohorts])
    with worker_threads(None):
        overview, sizes = overview_of(study, normalize), []
        hazards = hazards_of(study, overview, folds)
    if overview.prepared is not None and signature_size is not None:
        if isinstance(first, HDLSSClassifier) and first.max_features is not None:
            check_count(first.max_features, "max_features")
            signature_size = min(signature_size, first.max_features)
        sizes = sizes_to_try(signature_size, count_varying(overview.prepared))
    warn_of(hazards)
    questions = Questions(
        normalize,
        signature_size,
        sizes,
        n_permutations,
        confidence,
        code,
        prevalence,
        required,
        learning_curve,
        joint,
        facts,
    )
    answers = cross_validate(
        study, design, folds, methods, questions, n_jobs, verbose, on_score
    )
    n_warned = len(hazards)
    if (n_done := len(next(iter(answers.null_scores.values())))) < n_permutations:
        hazards.append(
            f"The run was interrupted after {n_done:,} of {n_permutations:,} "
            "permutations, and any p-value rests on those."
        )
    with worker_threads(None):
        result = measure(
            Evaluation, study, design, answers, overview, questions, hazards
        )
    warn_of(result.warnings[n_warned:])
    return result


def _facts(study: Study, info: pd.DataFrame | None, used: list[object]) -> pd.DataFrame:
    """The columns to screen: the covariates, and those that have no other use."""
    n_samples = len(study.samples)
    tables = [study.covariate_table] if study.covariates else []
    if info is not None:
        if not isinstance(info, pd.DataFrame) or len(info) != n_samples:
            raise ValueError(f"sample_info must be a DataFrame of {n_samples:,} rows.")
        if info.shape[1] > MOST_COLUMNS:
            raise ValueError(f"sample_info may have up to {MOST_COLUMNS:,} columns.")
        refuse_other_order(info, "sample_info", study.X)
        names = [given.name for given in used if isinstance(given, pd.Series)]
        tables.append(info.loc[:, ~info.columns.isin(names)])
    facts = pd.concat(
        [pd.DataFrame(index=range(n_samples))]
        + [t.reset_index(drop=True) for t in tables],
        axis=1,
    )
    return facts.loc[:, ~facts.columns.duplicated()]
