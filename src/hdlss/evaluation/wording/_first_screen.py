"""What a reader reads first: the question, the samples and the main figures."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hdlss._utils.text import counted, in_prose
from hdlss.evaluation.measuring._results import Results
from hdlss.evaluation.measuring._validation import ValidationResults

_MOST_CLASSES = 6
_MEANINGS = {
    "r2": ("R squared", "The share of the variance predicted; guessing scores 0."),
    "mae": ("Mean error", "In the outcome's own units."),
    "concordance": (
        "Concordance",
        "How often it told which of two would have the event first; guessing "
        "scores 0.5.",
    ),
    "auc": (
        "AUC at a time of {horizon:g}",
        "How well it set apart those with an event by then; guessing scores 0.5.",
    ),
}


@dataclass(frozen=True)
class KeyFigure:
    name: str
    estimate: str
    interval: str
    meaning: str


@dataclass(frozen=True)
class FirstScreen:
    question: str
    samples: str
    figures: list[KeyFigure]


def of_evaluation(result: Results) -> FirstScreen:
    """The figures are the first method's."""
    given = counted(result.n_features, "measured feature")
    if result.joint_method == result.methods[0]:
        given += f", with {in_prose(result.covariates)},"
    truth = pd.DataFrame(result.labels)
    samples = _samples(result, truth)
    if result.n_cohorts:
        samples += f" They come from {result.n_cohorts} studies, each tested in turn."
    elif result.n_groups:
        samples += f" They form {result.n_groups:,} groups, each tested as a whole."
    else:
        samples += " Each was tested by a model that had not seen it."
    is_class = result.outcome == "class"
    table = result.clinical if is_class else result.summary.xs(result.methods[0])
    figures = _area(result.summary.xs(result.methods[0])) + _figures(result, table)
    return FirstScreen(f"Can {given} {_task(result)}?", samples, figures)


def of_validation(result: ValidationResults) -> FirstScreen:
    table = result.by_class if result.outcome == "class" else result.summary
    return FirstScreen(
        f"Can a model that was fitted beforehand {_task(result)} in this cohort?",
        _samples(result, result.predictions),
        _area(result.summary) + _figures(result, table),
    )


def _area(summary: pd.DataFrame) -> list[KeyFigure]:
    if "roc_auc" not in summary.index:
        return []
    meaning = "How well the samples are ranked; guessing scores 0.5."
    return [_figure("ROC AUC", summary, "roc_auc", meaning, ".2f")]


def _task(result: Results | ValidationResults) -> str:
    if result.outcome == "number":
        return "predict the outcome's value"
    if result.outcome == "survival":
        return "predict the time to an event"
    names = [_named(label) for label in result.confusion().index]
    if len(names) > _MOST_CLASSES:
        return f"tell {len(names)} classes apart"
    return f"tell {in_prose(names)} apart"


def _named(label: object) -> str:
    """A code such as 1 does not read as a name."""
    is_code = not any(map(str.isalpha, str(label))) or isinstance(label, bool)
    return f"class {label}" if is_code else str(label)


def _samples(result: Results | ValidationResults, truth: pd.DataFrame) -> str:
    samples = counted(len(truth), "sample")
    if result.outcome == "number":
        return f"{samples}."
    if result.outcome == "survival":
        return f"{samples}, of which {truth['event'].sum():,} had the event."
    sizes = result.confusion().sum(axis=1).items()
    return f"{samples}: {in_prose([f'{_named(name)} ({n:,})' for name, n in sizes])}."


def _figures(
    result: Results | ValidationResults, table: pd.DataFrame
) -> list[KeyFigure]:
    """From a table by metric; for classes, by class and metric."""
    horizon = getattr(result, "horizon", None)
    if result.outcome != "class":
        return [
            _figure(name.format(horizon=horizon), table, metric, meaning, ".2f")
            for metric, (name, meaning) in _MEANINGS.items()
            if metric in table.index
        ]
    if (positive := result.positive) is None:
        return [
            _figure(
                f"Sensitivity for {_named(label)}",
                table.xs(label),
                "sensitivity",
                "The share of them that was found.",
            )
            for label in result.confusion().index
            if len(result.classes) <= _MOST_CLASSES
        ]
    own, name = table.xs(positive), _named(positive)
    if getattr(result, "requirement", None) is not None:
        own = result.at_threshold  # type: ignore[union-attr]
    return [
        _figure("Sensitivity", own, "sensitivity", f"The share of {name} found."),
        _figure("Specificity", own, "specificity", "The share of the others cleared."),
    ]


def _figure(
    name: str, table: Any, metric: str, meaning: str, form: str = ".0%"
) -> KeyFigure:
    estimate, low, high = np.asarray(table.xs(metric))[:3]
    if np.isnan(estimate):
        return KeyFigure(name, "unknown", "", meaning)
    form = ".3g" if metric == "mae" else form
    return KeyFigure(
        name, f"{estimate:{form}}", f"{low:{form}} to {high:{form}}", meaning
    )
