"""What an evaluation found, in plain words."""

from dataclasses import dataclass

from hdlss._utils.text import listed
from hdlss.evaluation import Evaluation
from hdlss.evaluation.wording._text import signature_scores

# Of the way from chance to perfection, for the interval's lower end.
_WELL = 0.5
_STABLE, _UNSTABLE = 0.75, 0.4


@dataclass(frozen=True)
class Verdict:
    headline: str
    sentences: list[str]
    is_positive: bool


def verdict(result: Evaluation) -> Verdict:
    """It speaks of the first method, as the best of several would be too good."""
    method = result.methods[0]
    estimate, low, high, chance = result.summary.xs(method).iloc[0]
    sentences = [
        f"On samples that it had not seen, {method} was right {estimate:.0%} of the "
        "time, counting every class equally.",
        f"The {100 * result.confidence:g}% interval runs from {low:.0%} to {high:.0%}. "
        f"Guessing would score {chance:.0%}.",
    ]
    if len(result.permutation):
        pvalue = result.permutation["pvalue"].iloc[0]
        sentences.append(
            f"Against {len(result.null_scores):,} runs with shuffled labels, "
            f"p = {pvalue:.2g}."
        )
    if low <= chance:
        sentences.append(
            "The interval does not rule out guessing, so the features listed below may "
            "be noise. More samples could settle it."
        )
        return Verdict(
            "These data do not show that the classes can be told apart.",
            sentences,
            False,
        )
    if result.warnings:
        sentences.append("Read the warnings: they may make this figure too good.")
    how = "well" if low >= chance + _WELL * (1 - chance) else "better than by guessing"
    return Verdict(f"The classes can be told apart {how}.", sentences, True)


def comparison(result: Evaluation) -> str:
    first = result.methods[0]
    pairs = result.comparisons[result.comparisons["method"] == first]
    if pairs.empty:
        return ""
    clear = pairs[pairs["adjusted_pvalue"] < 1 - result.confidence]
    sides = {"better": clear["difference"] > 0, "worse": clear["difference"] < 0}
    found = [
        f"{first} did {side} than {listed(clear['against'][rows].tolist(), show=str)}."
        for side, rows in sides.items()
        if rows.any()
    ]
    if len(clear) < len(pairs):
        which = (
            "Its other differences are"
            if found
            else f"The differences from {first} are"
        )
        found.append(f"{which} small enough to be luck.")
    return " ".join(found)


def signature(result: Evaluation) -> str:
    if result.signature.empty:
        return ""
    scores = signature_scores(result)
    text = (
        f"A model of {len(result.signature):,} feature(s), chosen afresh in each fold, "
        f"was right {scores['balanced_accuracy']:.0%} of the time "
        f"({scores['low']:.0%} to {scores['high']:.0%})."
    )
    if result.stability >= _STABLE:
        text += " The folds chose nearly the same features"
    elif result.stability >= _UNSTABLE:
        text += " The folds chose partly the same features"
    elif result.stability < _UNSTABLE:
        text += " The folds chose largely different features, and so would a new study"
    else:
        return text
    return f"{text} (stability {result.stability:.2f}, from 0 to 1)."
