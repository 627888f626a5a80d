"""What a reader reads first: the question, the samples and the main figures."""

from dataclasses import dataclass

import pandas as pd

from hdlss._utils.text import counted, in_prose
from hdlss.evaluation.measuring._results import Results
from hdlss.evaluation.measuring._validation import ValidationResults
from hdlss.evaluation.wording._kinds import wording_of
from hdlss.evaluation.wording._wording import KeyFigure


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
    wording = wording_of(result)
    samples = wording.samples(result, truth)
    if result.n_cohorts:
        samples += f" They come from {result.n_cohorts} studies, each tested in turn."
    elif result.n_sets:
        samples += f" They form {result.n_sets:,} matched sets, each tested as a whole."
    elif result.n_groups:
        samples += f" They form {result.n_groups:,} groups, each tested as a whole."
    else:
        samples += " Each was tested by a model that had not seen it."
    question = f"Can {given} {wording.task(result)}{_within(result)}?"
    return FirstScreen(question, samples, wording.evaluated_figures(result))


def of_validation(result: ValidationResults) -> FirstScreen:
    wording = wording_of(result)
    task = wording.task(result)
    return FirstScreen(
        f"Can a model that was fitted beforehand {task}{_within(result)} in this "
        "cohort?",
        wording.samples(result, result.predictions),
        wording.validated_figures(result),
    )


def _within(result: Results | ValidationResults) -> str:
    return " within a matched set" if result.n_sets else ""
