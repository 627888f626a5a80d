"""How an export turns scores into an answer. Each kind of outcome is one class."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from hdlss._core.outcomes.numbers import LARGEST_LOG, USUAL_LEVEL
from hdlss._core.outcomes.survival import RISK_GROUPS
from hdlss._core.outcomes.words import WORDS
from hdlss._core.state import AnyModel, fitted_of, outcome_of
from hdlss._utils.text import in_prose


@dataclass(frozen=True)
class ExportedLink(ABC):
    """A model's link, as constants and as formulas.

    The calculator puts the ``separator`` between the details of an answer. ``rules``
    are what the equation adds for an unusual sample.
    """

    model: Any

    separator: ClassVar[str] = "; "
    rules: ClassVar[tuple[str, ...]] = ()

    @property
    def link(self) -> Any:
        return fitted_of(self.model).link

    def title(self) -> str:
        return f"A model of {WORDS[outcome_of(self.model)].target}"

    @abstractmethod
    def constants(self) -> dict[str, Any]:
        """What the R script and the calculator read."""

    @abstractmethod
    def predictors(self, terms: pd.DataFrame) -> dict[str, "pd.Series[float]"]:
        """Each linear predictor's intercept and slopes, from those of the scores."""

    @abstractmethod
    def answer(self) -> str:
        """The formula from the linear predictors to the answer."""

    def baseline(self) -> dict[str, float]:
        """The values of any function that the formula names."""
        return {}

    def _fields(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self.link, name) for name in names}

    def _on_the_line(self, terms: pd.DataFrame) -> "pd.Series[float]":
        predictor = terms[0] * self.link.slope
        predictor.iloc[0] += self.link.intercept
        return predictor


class _OfClasses(ExportedLink):
    @property
    def classes(self) -> list[str]:
        return list(map(str, pd.Index(self.model.classes_)))

    def title(self) -> str:
        return f"A model that tells {in_prose(self.model.classes_.tolist())} apart"

    def constants(self) -> dict[str, Any]:
        constants = self._fields("temperature", "bias", "offsets", "lean")
        constants["classes"] = self.classes
        threshold = self.model.threshold_
        if threshold is not None:
            constants["positive"] = threshold.positive + 1
            constants["least_log_odds"] = threshold.log_odds
        return constants

    def predictors(self, terms: pd.DataFrame) -> dict[str, "pd.Series[float]"]:
        logits = terms / self.link.temperature
        logits.iloc[0] += self.link.bias + self.link.lean
        if len(self.classes) == 2:
            return {f"log-odds of {self.classes[1]}": logits[1] - logits[0]}
        return {f"logit of {name}": logits[c] for c, name in enumerate(self.classes)}

    def answer(self) -> str:
        if len(self.classes) == 2:
            return "probability = 1 / (1 + exp(-log-odds))"
        return "probability = exp(logit) / sum(exp(logit)) over the classes"


class _OfNumbers(ExportedLink):
    separator = " "
    rules = (
        "A low trust widens the interval. It moves the prediction itself only when it "
        "is under least_whole_trust.",
    )

    def constants(self) -> dict[str, Any]:
        usual, unexplained = self.link.half_widths(USUAL_LEVEL)
        return {
            "temperature": 1.0,
            **self._fields("slope", "intercept", "knots", "bends"),
            "is_logged": self.link.smearing is not None,
            "smearing": self.link.smearing or 1.0,
            "largest_log": LARGEST_LOG,
            "level": USUAL_LEVEL,
            "half_width": usual,
            "widest": unexplained,
        }

    def predictors(self, terms: pd.DataFrame) -> dict[str, "pd.Series[float]"]:
        if self.link.bends.any():
            return {"score": terms[0]}
        return {self._line_name: self._on_the_line(terms)}

    @property
    def _line_name(self) -> str:
        return "prediction" if self.link.smearing is None else "log_median"

    def answer(self) -> str:
        link = self.link
        formulas = []
        if link.bends.any():
            bends = "".join(
                f" {bend:+.6g} * max(score {-knot:+g}, 0)"
                for knot, bend in zip(link.knots, link.bends, strict=True)
            )
            line = f"{link.intercept:.6g} {link.slope:+.6g} * score{bends}"
            formulas.append(f"{self._line_name} = {line}")
        interval = f"{self._line_name} +/- {link.half_width(USUAL_LEVEL):.6g}"
        if link.smearing is not None:
            formulas.append(f"prediction = {link.smearing:.6g} * exp(log_median)")
            interval = f"exp({interval})"
        return "; ".join([*formulas, f"{USUAL_LEVEL:.0%} interval = {interval}"])


class _OfSurvival(ExportedLink):
    def constants(self) -> dict[str, Any]:
        return {
            "temperature": 1.0,
            **self._fields("slope", "intercept", "times", "hazards", "cuts", "horizon"),
            "groups": RISK_GROUPS,
        }

    def predictors(self, terms: pd.DataFrame) -> dict[str, "pd.Series[float]"]:
        return {"risk": self._on_the_line(terms)}

    def answer(self) -> str:
        return (
            "survival(t) = exp(-H(t) * exp(risk)), where H is linear between the "
            "baseline's times"
        )

    def baseline(self) -> dict[str, float]:
        link = self.link
        return {
            f"H({time:.12g})": np.interp(time, link.times, link.hazards)
            for time in np.union1d(link.times, link.horizon)
        }


_LINKS: dict[str, type[ExportedLink]] = {
    "class": _OfClasses,
    "number": _OfNumbers,
    "survival": _OfSurvival,
}


def exported_link(model: AnyModel) -> ExportedLink:
    return _LINKS[outcome_of(model)](model)
