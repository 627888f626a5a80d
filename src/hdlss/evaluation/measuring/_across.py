"""How the methods did on each study that was left out."""

import itertools

import numpy as np
import pandas as pd
from scipy.stats import norm

from hdlss._utils.arrays import Floats, Indices, groups_of
from hdlss.evaluation._design import Design
from hdlss.evaluation._study import Study
from hdlss.evaluation.measuring import _intervals as intervals
from hdlss.evaluation.measuring._held_out import FoldAnswers, HeldOut
from hdlss.evaluation.measuring._metrics import roc_auc, sample_losses
from hdlss.stats._folds import independent_counts

_MEASURES = [
    f"{measure}{end}"
    for measure in ("balanced_accuracy", "roc_auc")
    for end in ("", "_low", "_high")
]


def cohort_table(
    study: Study, answers: dict[str, list[FoldAnswers]], confidence: float
) -> pd.DataFrame:
    if study.cohorts is None:
        return pd.DataFrame()
    rows = []
    for method, by_study in answers.items():
        for number, found in enumerate(by_study):
            codes = study.codes[study.cohorts == number]
            for adapted, (predicted, scores) in enumerate(_versions(found)):
                loss = (
                    sample_losses(codes, scores).mean()
                    if found.has_probabilities
                    else np.nan
                )
                key = method, study.cohort_names[number], bool(adapted)
                rows.append(
                    (
                        *key,
                        len(codes),
                        *_measured(codes, predicted, scores, confidence),
                        loss,
                    )
                )
    keys = ["method", "cohort", "adapted"]
    return pd.DataFrame(rows, columns=[*keys, "n", *_MEASURES, "log_loss"]).set_index(
        keys
    )


def transfer_table(study: Study, answers: list[dict[int, FoldAnswers]]) -> pd.DataFrame:
    if study.cohorts is None:
        return pd.DataFrame()
    rows, names = [], study.cohort_names
    for source, target in itertools.permutations(range(len(names)), 2):
        measured = np.full((2, len(_MEASURES)), np.nan)
        if target in answers[source]:
            codes = study.codes[study.cohorts == target]
            for at, version in enumerate(_versions(answers[source][target])):
                measured[at] = _measured(codes, *version, 0.95)
        rows.append((names[source], names[target], measured[0, 3], *measured[:, 0]))
    keys = ["trained_on", "tested_on"]
    columns = [*keys, "roc_auc", "balanced_accuracy", "adapted_balanced_accuracy"]
    return pd.DataFrame(rows, columns=columns).set_index(keys)


def ranking_pvalue(held_out: HeldOut, design: Design) -> float:
    """Van Elteren's rank test within the folds, widened for their overlap."""
    codes, areas, variances = held_out.codes, [], []
    for scores, fold_of in zip(held_out.scores, held_out.folds, strict=True):
        areas.append(roc_auc(np.ones((1, len(codes))), codes, scores, fold_of)[0])
        own = np.array(
            [
                np.bincount(codes[rows], minlength=scores.shape[1])
                for rows in groups_of(fold_of)
            ]
        )
        sizes = own.sum(axis=1, keepdims=True)
        pairs = own * (sizes - own)
        by_class = (
            (pairs * (sizes + 1)).sum(axis=0)
            / 12
            / np.maximum(pairs.sum(axis=0), 1) ** 2
        )
        variances.append(by_class.mean() / (scores.shape[1] - 1))
    replication = len(codes) / independent_counts(codes, design.groups).sum()
    overlap = 1 + design.n_folds / (design.n_folds - 1)
    error = np.sqrt(np.mean(variances) * replication * overlap)
    return float(norm.sf((np.mean(areas) - 0.5) / (error or np.nan)))


def _versions(found: FoldAnswers) -> list[tuple[Indices, Floats]]:
    adapted = (
        [] if found.adapted is None else [(found.adapted.argmax(axis=1), found.adapted)]
    )
    return [(found.predicted, found.scores), *adapted]


def _measured(
    codes: Indices, predicted: Indices, scores: Floats, confidence: float
) -> tuple[float, ...]:
    """A study of one class has that class's accuracy, and no area."""
    return (
        *intervals.balanced_accuracy(codes, predicted, confidence),
        *intervals.mean_auc(codes, scores, confidence),
    )
