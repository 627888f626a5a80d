"""The sentences and tables of a regression's result."""

import pandas as pd
from scipy.stats import spearmanr

from hdlss._core.outcomes.numbers import USUAL_LEVEL
from hdlss._utils.text import counted
from hdlss.evaluation.measuring._results import Results
from hdlss.evaluation.measuring._validation import ValidationResults
from hdlss.evaluation.wording._verdict import (
    Verdict,
)
from hdlss.evaluation.wording._wording import (
    NOT_SHOWN,
    AnyResults,
    OfOneScore,
)


class OfNumbers(OfOneScore):
    title = "Regression report"

    def meanings(self, result: AnyResults) -> dict[str, tuple[str, str]]:
        return {
            "r2": (
                "R squared",
                "The share of the variance predicted; guessing scores 0.",
            ),
            "mae": ("Mean error", "In the outcome's own units."),
        }

    def task(self, result: AnyResults) -> str:
        return "predict the outcome's value"

    def samples(self, result: AnyResults, truth: pd.DataFrame) -> str:
        return f"{counted(len(truth), 'sample')}."

    def what_was_done(self, result: Results) -> str:
        return f"predicted the outcome of {result.n_samples:,} samples"

    def evaluation_methods(self, result: Results) -> list[str]:
        typed = result.descriptions[result.methods[0]]
        may_be_logged = typed.startswith("HDLSSRegressor") and "log_scale=" not in typed
        if not may_be_logged or result.labels.min() <= 0:
            return []
        return [
            "Each training fold chose whether to fit the outcome's logs. All measures "
            "are in the outcome's units."
        ]

    def validation_heading(self, result: ValidationResults) -> str:
        return f"{result.method} on {len(result.predictions):,} samples."

    def validation_verdict(
        self, result: ValidationResults, provisos: list[str]
    ) -> Verdict:
        _, low, high, chance = result.summary.to_numpy()[0]
        coverage = filter(None, [coverage_of(result.intervals)])
        sentences = [self.scored(result), *coverage, *provisos]
        if low > chance:
            return self.works(result, sentences)
        if _correlates(result):
            if result.match.adaptation is None:
                sentences.append("Adapting it may put the values right.")
            return Verdict("The ranking transfers, but the values do not.", sentences)
        if high < chance:
            sentences.append("It does clearly worse than guessing the mean.")
        return Verdict(NOT_SHOWN, sentences)


def coverage_of(intervals: pd.DataFrame) -> str:
    if intervals.empty:
        return ""
    share, low, high = intervals.to_numpy()[0]
    return (
        f"The {USUAL_LEVEL:.0%} prediction intervals held {share:.0%} of the values "
        f"({low:.0%} to {high:.0%}), and were {intervals['estimate']['width']:.3g} "
        "wide."
    )


def _correlates(result: ValidationResults) -> bool:
    """Whether the predictions clearly rise with the numbers, though they miss them."""
    table = result.predictions
    if table["prediction"].nunique() < 3 or result.summary["high"]["r2"] > 0:
        return False
    test = spearmanr(table["label"], table["prediction"], alternative="greater")
    return bool(test.pvalue < (1 - result.confidence) / 2)
