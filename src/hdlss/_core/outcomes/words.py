"""The words in which results speak of each kind of outcome."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Words:
    """Phrases and sentences. ``score`` has fields for an estimate and its interval.

    ``form`` is the format of the headline metric, and ``ranking`` is the metric that
    no shift of all predictions changes. ``target`` is what a model predicts.
    """

    noun: str
    can_be_predicted: str
    has_signal: str
    score: str
    form: str
    ranking: str
    effect: str
    validated_effect: str
    feature_test: str
    stratum: str
    target: str
    y_holds: str
    too_few_to_train: str

    def headline(self, estimate: float, low: float, high: float) -> str:
        """What a model scored; it follows the model's name."""
        return self.score.format(estimate=estimate, low=low, high=high)

    def figure(self, estimate: float, low: float, high: float) -> str:
        form = self.form
        return f"{estimate:{form}} ({low:{form}} to {high:{form}})"


_MODERATED = (
    "a linear model with moderated variances (Smyth 2004), whose p-values were checked "
    "against permutations (after Tusher et al. 2001)"
)
_TOO_FEW = "the others have too few events, or too few different outcomes, to train on."
_INTERVAL = "{estimate:.2f} ({low:.2f} to {high:.2f})"
OF_CLASSES = Words(
    noun="class",
    stratum="class",
    target="a class",
    y_holds="a class for each sample",
    too_few_to_train="study and class are confounded, or a class has under two "
    "samples, so it cannot be left out. Two studies must hold each class beside "
    "another.",
    can_be_predicted="the classes can be told apart",
    has_signal="The classes differ",
    score="was right {estimate:.0%} of the time, counting every class equally.",
    form=".0%",
    ranking="roc_auc",
    validated_effect="The effect is the difference between the classes, in standard "
    "deviations.",
    feature_test=_MODERATED,
    effect="The effect is the difference between the classes, or the trend in grades.",
)
OF_NUMBERS = Words(
    stratum="stratum",
    target="a number",
    y_holds="a number for each sample",
    too_few_to_train=_TOO_FEW,
    noun="outcome",
    can_be_predicted="the outcome can be predicted",
    has_signal="There is a signal",
    score=f"had an R squared of {_INTERVAL}. Guessing the mean scores 0.",
    form=".2f",
    ranking="r2",
    validated_effect="The effect is the correlation with the outcome.",
    feature_test=_MODERATED,
    effect="The effect is the feature's slope on the outcome.",
)
OF_SURVIVAL = Words(
    stratum="stratum",
    target="the time to an event",
    y_holds="events and times",
    too_few_to_train=_TOO_FEW,
    noun="outcome",
    can_be_predicted="the outcome can be predicted",
    has_signal="There is a signal",
    score=f"had a concordance of {_INTERVAL}: of two samples, that is how often it "
    "told which would have the event first. Guessing scores 0.5.",
    form=".2f",
    ranking="concordance",
    feature_test="a proportional-hazards model (Cox 1972)",
    effect="A positive effect means an earlier event.",
    validated_effect="The effect is the log hazard ratio for one standard deviation, "
    "so up means an earlier event.",
)
WORDS = {"class": OF_CLASSES, "number": OF_NUMBERS, "survival": OF_SURVIVAL}


def at_time(time: float | None, unit: str | None) -> str:
    """A time, as it follows "at" or "by"."""
    if unit is None:
        return f"a time of {time:g}"
    return f"{time:g} {unit.removesuffix('s') if time == 1 else unit}"


def the_event(name: str | None) -> str:
    """The event, as a sentence names it. A heading need not be a noun."""
    return "the event" if name is None else f"the event ({name})"
