"""Takes every measure of a finished cross-validation."""

from dataclasses import dataclass
from typing import TypeVar

import pandas as pd

from hdlss._utils.arrays import Indices
from hdlss.evaluation._design import Design
from hdlss.evaluation._overview import Overview
from hdlss.evaluation._study import Study
from hdlss.evaluation.measuring._across import (
    cohort_table,
    ranking_pvalue,
    transfer_table,
)
from hdlss.evaluation.measuring._findings import Findings
from hdlss.evaluation.measuring._held_out import FoldAnswers, HeldOut
from hdlss.evaluation.measuring._signature import Selection, Signature, gather_signature
from hdlss.evaluation.measuring._uncertainty import Bootstrap

Result = TypeVar("Result", bound=Findings)


@dataclass(frozen=True)
class Answers:
    """What the fits gave, by method."""

    folds: Indices
    held_out: dict[str, HeldOut]
    selections: list[Selection]
    null_scores: dict[str, list[float]]
    normalized: list[str]
    by_fold: dict[str, list[FoldAnswers]]
    transfer: list[dict[int, FoldAnswers]]


def measure(
    kind: type[Result],
    study: Study,
    design: Design,
    answers: Answers,
    overview: Overview,
    signature_size: int | None,
    confidence: float,
    warnings: list[str],
) -> Result:
    bootstrap = Bootstrap(design, study.codes, answers.folds, confidence)
    draws = {name: bootstrap.draws(found) for name, found in answers.held_out.items()}
    signature = Signature()
    if signature_size is not None and overview.prepared is not None:
        signature = gather_signature(
            study,
            overview.prepared,
            answers.selections,
            signature_size,
            answers.folds,
            bootstrap,
        )
    return kind(
        summary=pd.concat(
            {name: bootstrap.summary(found) for name, found in draws.items()},
            names=["method", "metric"],
        ),
        comparisons=bootstrap.comparisons(
            {name: found["balanced_accuracy"] for name, found in draws.items()}
        ),
        null_scores=pd.DataFrame(answers.null_scores, dtype=float),
        signature=signature.table,
        signature_values=signature.values,
        stability=signature.stability,
        size_curve=signature.size_curve,
        warnings=warnings,
        normalization=overview.normalization,
        normalized_methods=answers.normalized,
        cohorts=cohort_table(study, answers.by_fold, confidence),
        transfer=transfer_table(study, answers.transfer),
        ranking_pvalue=ranking_pvalue(next(iter(answers.held_out.values())), design),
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
