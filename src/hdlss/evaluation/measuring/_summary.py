"""Takes every measure of a finished cross-validation."""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pandas as pd

from hdlss._utils.arrays import Floats, Indices
from hdlss.evaluation._design import Design, in_sample_order
from hdlss.evaluation._overview import Overview
from hdlss.evaluation._questions import COVARIATES_ALONE, Questions
from hdlss.evaluation._study import Study
from hdlss.evaluation.measuring._across import (
    cohort_table,
    ranking_pvalue,
    transfer_table,
)
from hdlss.evaluation.measuring._clinical import (
    ENDS,
    calibration_slope,
    diagnostic_table,
)
from hdlss.evaluation.measuring._confounders import (
    confounder_warnings,
    screen_confounders,
    subject_warnings,
    ungrouped_subjects,
)
from hdlss.evaluation.measuring._findings import Findings
from hdlss.evaluation.measuring._held_out import FoldAnswers, HeldOut, Selection
from hdlss.evaluation.measuring._signature import Signature, gather_signature
from hdlss.evaluation.measuring._uncertainty import Bootstrap

Result = TypeVar("Result", bound=Findings)


@dataclass(frozen=True)
class Answers:
    """What the fits gave, by method."""

    folds: Indices
    held_out: dict[str, HeldOut]
    selection: Selection | None  # on all the rows
    null_scores: dict[str, list[float]]
    normalized: list[str]
    by_fold: dict[str, list[FoldAnswers]]
    transfer: list[dict[int, FoldAnswers]]
    from_fewer: dict[int, Indices]  # the first method's calls, by training size
    described: dict[str, str]


def measure(
    kind: type[Result],
    study: Study,
    design: Design,
    answers: Answers,
    overview: Overview,
    questions: Questions,
    warnings: list[str],
) -> Result:
    confidence, (name, first) = (
        questions.confidence,
        next(iter(answers.held_out.items())),
    )
    bootstrap = Bootstrap(design, study.codes, answers.folds, confidence)
    draws = {name: bootstrap.draws(found) for name, found in answers.held_out.items()}
    signature, by_fold = Signature(), answers.by_fold[name]
    if answers.selection is not None and questions.signature_size is not None:
        signature = gather_signature(
            study,
            design,
            overview,
            [part.selection for part in by_fold if part.selection]
            + [answers.selection],
            questions.signature_size,
            questions.positive,
            answers.folds,
            bootstrap,
        )
    covariates = study.covariate_table.columns.tolist() if study.covariates else []
    confounders, levels = screen_confounders(
        study, questions.sample_info, first.predicted, bootstrap
    )
    shares = np.bincount(study.codes) / len(study.codes)
    prevalences = dict(enumerate(shares.tolist()))
    if (positive := questions.positive) is not None:
        prevalences = {positive: questions.prevalence or prevalences[positive]}
    is_grouped = study.groups is not None or study.cohorts is not None
    subjects = [] if is_grouped else ungrouped_subjects(confounders, levels)[:3]
    thresholded = [part.called for part in by_fold if part.called is not None]
    return kind(
        summary=pd.concat(
            {name: bootstrap.summary(found) for name, found in draws.items()},
            names=["method", "metric"],
        ),
        comparisons=bootstrap.comparisons(
            {name: found["balanced_accuracy"] for name, found in draws.items()}
        ),
        auc_comparisons=bootstrap.comparisons(
            {name: found["roc_auc"] for name, found in draws.items()}
        ),
        added_value=_added_value(draws, questions.joint, bootstrap),
        covariates=covariates,
        joint_method=questions.joint,
        confounders=confounders,
        confounder_levels=levels,
        positive=None if positive is None else study.classes.tolist()[positive],
        clinical=_clinical(study, first, prevalences, bootstrap),
        requirement=questions.required,
        at_threshold=_at_threshold(
            study, thresholded, answers.folds, prevalences, bootstrap
        ),
        threshold=float(np.median([cut for _, cut in thresholded] or np.nan)),
        learning_curve=_learning_curve(answers, first, bootstrap),
        panel=signature.panel,
        signature_method=name if signature.is_own else "HDLSSClassifier",
        descriptions=answers.described,
        _prevalences=prevalences,
        _design=design,
        null_scores=pd.DataFrame(answers.null_scores, dtype=float),
        signature=signature.table,
        signature_values=signature.values,
        stability=signature.stability,
        size_curve=signature.size_curve,
        warnings=warnings
        + subject_warnings(subjects)
        + confounder_warnings(confounders.drop(subjects), covariates),
        normalization=overview.normalization,
        normalized_methods=answers.normalized,
        cohorts=cohort_table(study, answers.by_fold, confidence),
        transfer=transfer_table(study, answers.transfer),
        ranking_pvalue=ranking_pvalue(first, design),
        classes=study.classes,
        samples=study.samples,
        n_features=len(study.features),
        n_groups=len(study.group_names),
        n_folds=int(design.n_folds),
        n_repeats=int(design.n_repeats),
        confidence=float(confidence),
        seed=design.seed,
        _held_out=answers.held_out,
    )


def _added_value(
    draws: dict[str, dict[str, Floats]], joint: str | None, bootstrap: Bootstrap
) -> pd.DataFrame:
    rows = {
        metric: bootstrap.difference(
            draws[joint][metric], draws[COVARIATES_ALONE][metric]
        )
        for metric in ("roc_auc", "balanced_accuracy", "log_loss")
        if joint is not None
    }
    return pd.DataFrame(rows, [*ENDS, "pvalue"]).T.rename_axis("metric")


def _clinical(
    study: Study, held_out: HeldOut, prevalences: dict[int, float], bootstrap: Bootstrap
) -> pd.DataFrame:
    tables = {}
    for code, prevalence in prevalences.items():
        table = diagnostic_table(
            held_out.predicted, study.codes == code, code, prevalence, bootstrap
        )
        table.loc["calibration_slope"] = calibration_slope(held_out, code, bootstrap)
        tables[study.classes.tolist()[code]] = table
    return pd.concat(tables, names=["class"])


def _at_threshold(
    study: Study,
    by_fold: list[tuple[Indices, float]],
    folds: Indices,
    prevalences: dict[int, float],
    bootstrap: Bootstrap,
) -> pd.DataFrame:
    if not by_fold:
        return pd.DataFrame(columns=ENDS)
    ((code, prevalence),) = prevalences.items()
    called = in_sample_order([calls for calls, _ in by_fold], folds)
    return diagnostic_table(called, study.codes == code, code, prevalence, bootstrap)


def _learning_curve(
    answers: Answers, whole: HeldOut, bootstrap: Bootstrap
) -> pd.DataFrame:
    """With what the whole training folds gain over each size, and its p-value."""
    n_samples, n_folds = answers.folds.shape[1], answers.folds.max() + 1
    full = {round(n_samples - n_samples / n_folds): whole.predicted}
    best, rows = bootstrap.accuracy_draws(whole.predicted), {}
    for size, predicted in (
        answers.from_fewer | full if answers.from_fewer else {}
    ).items():
        gain, _, _, pvalue = bootstrap.difference(
            best, bootstrap.accuracy_draws(predicted)
        )
        rows[size] = *bootstrap.balanced_accuracy(predicted), gain, pvalue
    columns = ["balanced_accuracy", "low", "high", "gain", "pvalue"]
    return pd.DataFrame(rows, columns).T.rename_axis("n_training")
