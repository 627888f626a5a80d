"""The form of a survival outcome, and which of a column's two values is the event."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hdlss._utils.arrays import Floats, Mask
from hdlss._utils.text import label_key, listed, words_of

COMPETING = "competing"
TIME_UNITS = ("hours", "days", "weeks", "months", "years")
_GENERIC = {"event", "events", "status", "cause", "outcome", "indicator", "e", "f", "0"}
# Values that say by themselves what happened.
_EVENT = re.compile(
    r"dead|deceased|died|death|expired|event|fail(ed|ure)|relapsed?|recur(red|rence)"
    r"|progress(ed|ion)|metastasis|recurred/progressed"
)
_OF_AN_EVENT = re.compile(rf"{_EVENT.pattern}|progress|recurr|metasta")
_NO_EVENT = re.compile(
    r"(still )?(alive|living)( with.+)?|censor(ed)?|(no|not)[ _-].+|.+[ _-]?free"
)
# A survivor may have had another event, so this tells only beside its negation.
_SURVIVED = re.compile(r"surviv(ors?|ed|ing|al)")
# Such a death may be of another cause, so it is the event only beside the living.
_DEATH_OF = re.compile(r"(dead|died|death) (of|from|with) .+")
# Among three statuses or more: those that surely mean censoring, and those that surely
# mean an event. Codes from 7 up often stand for "unknown".
_CENSORED = re.compile(
    r"0|none|alive|living|censor(ed)?|no[ _-]event|event[ _-]?free|lost.*|ltfu|withdr.+"
)
_COMPETING = re.compile(r"^[1-6]$|^(?!no|alive)(.*(dead|died|death|deceased|compet))")
# Pairs of codes, the event last. 1 and 2 are the coding of R's survival package.
_CODES = ("0", "1"), ("1", "2"), ("false", "true"), ("no", "yes"), ("n", "y")
# Under such a heading, "yes" may well mean that there was no event.
_REVERSING = re.compile(
    r"cens|cnsr|alive|living|free|remission|cured|healthy|ongoing|withdr|drop ?out"
    r"|\b(well|stable|ned|lost|ltfu|active|at risk|lives?)\b"
    r"|^(is )?(no|non|not|without)\b"
)
_NAMED = re.compile("event|death|dead|died")
_NEGATION = re.compile(r"^((no|not|non)[ _-]|un)")


@dataclass(frozen=True)
class Events:
    """Which samples had the event, and the value that marks it, if any has it.

    ``is_competing`` is None unless the column can mark another kind of event too.
    """

    is_event: Mask
    value: str
    is_competing: Mask | None = None
    competing_values: tuple[str, ...] = ()


def find_events(
    values: NDArray[Any],
    name: str,
    event_value: object = None,
    censored_values: Sequence[object] = (),
) -> Events:
    """Mark the events, and any competing ones, in the column of this name."""
    codes, distinct = pd.factorize(values)
    spellings = list(map(str, distinct.tolist()))
    keys = np.array(list(map(_key, spellings)), dtype=object)
    shown = dict(zip(keys, spellings, strict=True))
    if event_value is None and (len(shown) > 2 or censored_values):
        raise ValueError(
            f"The event column {name!r} has {listed(sorted(shown.values()))}. Name the "
            "event of interest with the reader's `event_value=`; any other kind of "
            "event then competes with it. The reader's `missing=` leaves out a status "
            "that is unknown. In Python, y takes a third, Boolean column 'competing'."
        )
    key = _event_key(set(shown), name) if event_value is None else _key(event_value)
    if key is None:
        raise ValueError(
            f"The event column {name!r} has {listed(sorted(shown.values()))}, and "
            "either could be the event. Name the event's value with the reader's "
            "`event_value=`, or recode it as a column 'event' that is 1 for an event."
        )
    if key == "":
        return Events(np.zeros(len(codes), dtype=bool), "")
    if key not in shown:
        raise ValueError(
            f"There are no events: the column {name!r} has only "
            f"{listed(sorted(shown.values()))}."
        )
    is_event = (keys == key)[codes]
    others = {
        other_key: spelling for other_key, spelling in shown.items() if other_key != key
    }
    censored = set(map(_key, censored_values))
    if len(others) > 1 and not censored:
        censored = _censored_keys(others, name)
    # Of "relapse" and "death", neither is censoring.
    are_two_events = len(shown) == 2 and all(map(_names_an_event, shown))
    if not (censored or are_two_events):
        return Events(is_event, shown[key])
    if key in censored or (len(others) > 1 and censored.isdisjoint(others)):
        raise ValueError(
            "`censored_value=` must name a value other than the event's, among "
            f"{listed(sorted(shown.values()))}."
        )
    competing = sorted(others.keys() - censored)
    is_competing = np.isin(keys, competing)[codes]
    return Events(
        is_event, shown[key], is_competing, tuple(map(shown.__getitem__, competing))
    )


def _censored_keys(others: dict[str, str], name: str) -> set[str]:
    """Of the values that are not the event, those that mean censoring.

    It refuses to guess if a value could be censoring, an event or unknown.
    """
    words = {key: _without_code(key) for key in others}
    censored = {key for key, word in words.items() if _CENSORED.fullmatch(word)}
    unclear = [
        key for key in others.keys() - censored if not _COMPETING.search(words[key])
    ]
    if "0" in censored and may_mark_no_event(name):
        censored = set()
    if unclear or not censored:
        raise ValueError(
            f"Besides the event, the column {name!r} has "
            f"{listed(sorted(others.values()))}. Name each value that means censoring "
            "with the reader's `censored_value=`; the others are competing events. Its "
            "`missing=` leaves out a status that is unknown."
        )
    return censored


def may_mark_no_event(heading: str) -> bool:
    """Whether 1, "yes" or True under this heading may well mean that none came."""
    words = " ".join(words_of(heading))
    is_of_survival = "surviv" in words and not _NAMED.search(words)
    return is_of_survival or bool(_REVERSING.search(words))


def _key(value: object) -> str:
    return re.sub(r"(?<=^\d)([.,]0+)?(e\+?0+)?$", "", label_key(str(value)))


def _without_code(key: str) -> str:
    """cBioPortal writes both a code and a word, as in "1:DECEASED"."""
    return re.sub(r"^\d ?: ?", "", key)


def _names_an_event(key: str) -> bool:
    word = _without_code(key)
    return bool(_EVENT.fullmatch(word) or _DEATH_OF.fullmatch(word))


def _event_key(keys: set[str], heading: str) -> str | None:
    """The event's value, which may be absent; None if nothing tells."""
    words = {key: _without_code(key) for key in keys}
    events = [key for key, word in words.items() if _EVENT.fullmatch(word)]
    others = [key for key, word in words.items() if _NO_EVENT.fullmatch(word)]
    deaths = [key for key in keys.difference(others) if _DEATH_OF.fullmatch(words[key])]
    if deaths:
        return deaths[0] if others else None
    if len(events) == 1:
        return events[0]
    for key, word in words.items():  # "not alive" beside "alive"
        rest = _NEGATION.sub("", word)
        if rest != word and rest in words.values():
            return _event_of_negated_pair(key, (keys - {key}).pop(), rest)
    if others:
        return "" if len(others) == len(keys) else None
    if may_mark_no_event(heading):
        return None
    # A number says nothing where it only counts off words, as in "1:yes" and "2:no".
    codes = {word: key for key, word in words.items()}
    return next((codes.get(p[1], "") for p in _CODES if codes.keys() <= set(p)), None)


def _event_of_negated_pair(negated: str, plain: str, word: str) -> str | None:
    """Of "not x" and "x", the event. It may be either, unless the word x tells."""
    if _NO_EVENT.fullmatch(word) or _SURVIVED.fullmatch(word):
        return negated
    if may_mark_no_event(word) or not _OF_AN_EVENT.search(word):
        return None
    return plain


def survival_array(
    event: Mask, time: Floats, competing: Mask | None = None
) -> NDArray[Any]:
    """The outcome in scikit-survival's form, and a field for any competing events."""
    fields = {"event": event, "time": time.astype(np.float64)}
    if competing is not None:
        fields[COMPETING] = competing
    types = [(name, np.float64 if name == "time" else bool) for name in fields]
    y = np.empty(len(time), dtype=types)
    for name, values in fields.items():
        y[name] = values
    return y


def headings_of(y: Any) -> list[Any]:  # noqa: ANN401
    """The names of y's fields, or columns."""
    if isinstance(y, pd.DataFrame):
        return list(y.columns)
    return list(getattr(getattr(y, "dtype", None), "names", None) or ())


def is_survival(y: object) -> bool:
    """Whether y has two named fields, or columns; or a third, of competing events."""
    return len(headings_of(y)) == 2 or headings_of(y)[2:] == [COMPETING]


def time_heading(y: object) -> str:
    """The name of a survival outcome's times, which as a rule tells their unit."""
    name = headings_of(y)[1]
    return name if isinstance(name, str) else "time"


def unit_in(heading: str) -> str | None:
    """The one unit of time that a heading names, such as "months" in OS_MONTHS."""
    words = {word.removesuffix("s") for word in words_of(heading)}
    units = [unit for unit in TIME_UNITS if unit.removesuffix("s") in words]
    return units[0] if len(units) == 1 else None


def event_heading(y: object) -> str | None:
    """The name of a survival outcome's events, unless it says nothing."""
    name = headings_of(y)[0]
    is_named = isinstance(name, str) and not set(words_of(name)) <= _GENERIC
    return name if is_named else None
