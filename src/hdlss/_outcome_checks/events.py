"""The form of a survival outcome, and which of a column's two values is the event."""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hdlss._utils.arrays import Floats, Mask
from hdlss._utils.text import label_key, listed, words_of

# Values that say by themselves what happened.
_EVENT = re.compile(
    r"dead|deceased|died|death|expired|event|fail(ed|ure)|relapsed?|recur(red|rence)"
    r"|progress(ed|ion)|metastasis|recurred/progressed"
)
_NO_EVENT = re.compile(r"alive|living|censor(ed)?|(no|not)[ _-].+|.+[ _-]?free")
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


def find_events(
    values: NDArray[Any], name: str, event_value: object = None
) -> tuple[Mask, str]:
    """Mark the events in the column of this name; also give their value, if any."""
    codes, distinct = pd.factorize(values)
    spellings = list(map(str, distinct.tolist()))
    keys = np.array(list(map(_key, spellings)), dtype=object)
    shown = dict(zip(keys, spellings, strict=True))
    if len(shown) > 2:
        raise ValueError(
            f"The event column {name!r} must have two values, for an event and for "
            f"none, but it has {listed(sorted(shown.values()))}. Recode the others: a "
            "competing event usually counts as none, and the reader's `missing=` "
            "leaves out a status that is unknown."
        )
    key = _event_key(set(shown), name) if event_value is None else _key(event_value)
    if key is None:
        raise ValueError(
            f"The event column {name!r} has {listed(sorted(shown.values()))}, and "
            "either could be the event. Name the event's value with the reader's "
            "`event_value=`, or recode it as a column 'event' that is 1 for an event."
        )
    if key == "":
        return np.zeros(len(codes), dtype=bool), ""
    if key not in shown:
        raise ValueError(
            f"There are no events: the column {name!r} has only "
            f"{listed(sorted(shown.values()))}."
        )
    return (keys == key)[codes], shown[key]


def may_mark_no_event(heading: str) -> bool:
    """Whether 1, "yes" or True under this heading may well mean that none came."""
    words = " ".join(words_of(heading))
    is_of_survival = "surviv" in words and not _NAMED.search(words)
    return is_of_survival or bool(_REVERSING.search(words))


def _key(value: object) -> str:
    return re.sub(r"(?<=^\d)([.,]0+)?(e\+?0+)?$", "", label_key(str(value)))


def _event_key(keys: set[str], heading: str) -> str | None:
    """The event's value, which may be absent; None if nothing tells."""
    # cBioPortal writes both a code and a word, as in "1:DECEASED".
    words = {key: re.sub(r"^[01] ?: ?", "", key) for key in keys}
    events = [key for key, word in words.items() if _EVENT.fullmatch(word)]
    others = [key for key, word in words.items() if _NO_EVENT.fullmatch(word)]
    if len(events) == 1:
        return events[0]
    for key, word in words.items():  # "not alive" beside "alive"
        if (rest := _NEGATION.sub("", word)) != word and rest in words.values():
            return key if _NO_EVENT.fullmatch(rest) else (keys - {key}).pop()
    if others:
        return "" if len(others) == len(keys) else None
    if may_mark_no_event(heading):
        return None
    codes = {key.partition(":")[0].strip(): key for key in keys}
    return next((codes.get(p[1], "") for p in _CODES if codes.keys() <= set(p)), None)


def survival_array(event: Mask, time: Floats) -> NDArray[Any]:
    """The outcome in scikit-survival's form."""
    y = np.empty(len(time), dtype=[("event", bool), ("time", np.float64)])
    y["event"], y["time"] = event, time
    return y


def is_survival(y: object) -> bool:
    """Whether y has two named fields, or columns."""
    fields = y.columns if isinstance(y, pd.DataFrame) else None
    fields = getattr(getattr(y, "dtype", None), "names", fields)
    return fields is not None and len(fields) == 2


def time_heading(y: Any) -> str:  # noqa: ANN401
    """The name of a survival outcome's times, which as a rule tells their unit."""
    name = (y.columns if isinstance(y, pd.DataFrame) else y.dtype.names)[1]
    return name if isinstance(name, str) else "time"
