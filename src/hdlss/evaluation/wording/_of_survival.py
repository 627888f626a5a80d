"""The sentences and tables of a result about survival."""

from typing import ClassVar

import pandas as pd

from hdlss._utils.text import counted
from hdlss.evaluation.measuring._results import Results
from hdlss.evaluation.measuring._validation import ValidationResults
from hdlss.evaluation.wording._tables import Cells, with_interval
from hdlss.evaluation.wording._verdict import (
    Verdict,
)
from hdlss.evaluation.wording._wording import (
    NOT_SHOWN,
    AnyResults,
    OfOneScore,
    backwards,
)

# A calibrated model that ranks at all does better than one curve, but for chance.
_WORSE_BRIER = 1.1


class OfSurvival(OfOneScore):
    title = "Survival report"
    meanings: ClassVar[dict[str, tuple[str, str]]] = {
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

    def task(self, result: AnyResults) -> str:
        return "predict the time to an event"

    def samples(self, result: AnyResults, truth: pd.DataFrame) -> str:
        n_events = truth["event"].sum()
        return f"{counted(len(truth), 'sample')}, of which {n_events:,} had the event."

    def what_was_done(self, result: Results) -> str:
        return (
            f"predicted the time to an event in {result.n_samples:,} samples "
            f"({result.n_events:,} events)"
        )

    def evaluation_methods(self, result: Results) -> list[str]:
        return [
            "The concordance (Harrell et al. 1982) compares samples within a test "
            f"fold. {_at_horizon(result)} Risk groups were cut within each training "
            "fold."
        ]

    def validation_heading(self, result: ValidationResults) -> str:
        n_events = result.predictions["event"].sum()
        return (
            f"{result.method} on {len(result.predictions):,} samples, with "
            f"{n_events:,} events. {horizon_of(result.horizon)}"
        )

    def validation_methods(self, result: ValidationResults) -> list[str]:
        return [
            *super().validation_methods(result),
            f"We report the concordance (Harrell et al. 1982). {_at_horizon(result)}",
        ]

    def group_cells(self, result: ValidationResults) -> Cells:
        return risk_group_cells(result.risk_groups, result.horizon)

    def validation_verdict(
        self, result: ValidationResults, provisos: list[str]
    ) -> Verdict:
        _, low, high, chance = result.summary.to_numpy()[0]
        sentences = [self.scored(result), *provisos]
        if high < chance:
            return backwards(sentences, "the event is coded as in training")
        if not low > chance:
            return Verdict(NOT_SHOWN, sentences)
        if result.only_ranks:
            sentences.append(
                "Its training samples showed no signal, so it gives everyone nearly "
                "the same survival. Fit it again to more samples."
            )
            headline = "The model ranks the samples, but predicts no more."
            return Verdict(headline, sentences)
        brier, _, _, of_one_curve = result.summary.to_numpy()[-1]
        if brier > _WORSE_BRIER * of_one_curve:
            sentences.append(
                f"Its Brier score is {brier:.2f}, and one curve for everyone would "
                f"have {of_one_curve:.2f}. Check that the times are in the units of "
                "training. If they are, this cohort's outlook differs, or its "
                "features have shifted."
            )
            headline = "The ranking transfers, but the predicted survival is off."
            return Verdict(headline, sentences)
        return self.works(result, sentences)


def _at_horizon(result: AnyResults) -> str:
    return (
        "Its corrected form (Uno et al. 2011), the AUC and the Brier score, at "
        f"{result.time_name} = {result.horizon:g}, weight samples by the inverse "
        "chance of censoring."
    )


def horizon_of(horizon: float | None) -> str:
    return f"Uno's C, the AUC and the Brier score are at a time of {horizon:g}."


def risk_group_cells(risk_groups: pd.DataFrame, horizon: float | None) -> Cells:
    """Each group's size, and how it fared by the horizon."""
    rows = [["Predicted risk", "Samples", f"Without an event at {horizon:g}"]]
    for name, curve in risk_groups.groupby("risk_group", sort=False):
        then = curve.loc[
            curve["time"] == horizon, ["survival", "low", "high"]
        ].to_numpy()
        observed = with_interval(*then[0]) if len(then) else "-"
        rows.append([str(name), f"{curve['at_risk'].iloc[0]:,}", observed])
    return rows
