"""Reads times to an event, and tells which of a column's two values is the event."""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hdlss._utils.arrays import Floats, Mask
from hdlss._utils.labels import one_per_sample, refuse_other_order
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
_REVERSING = re.compile(r"cens|cnsr|alive|living|free|^(no|non|not|without)\b")
_NAMED = re.compile("event|death|dead|died")
_NEGATION = re.compile(r"^((no|not|non)[ _-]|un)")
# One event leaves an inner fold with none to learn from.
_LEAST_EVENTS = 3


def find_events(
    values: NDArray[Any], name: str, event_value: object = None
) -> tuple[Mask, str]:
    """Mark the events in the column of this name; also give their value, if any."""
    keys = np.array([_key(value) for value in values.tolist()], dtype=object)
    shown = dict(zip(keys, map(str, values.tolist()), strict=True))
    if len(shown) > 2:
        raise ValueError(
            f"The event column {name!r} must have two values, for an event and for "
            f"none, but it has {listed(sorted(shown.values()))}. Recode the others: a "
            "competing event usually counts as none."
        )
    key = _event_key(set(shown), name) if event_value is None else _key(event_value)
    if key is None:
        raise ValueError(
            f"The event column {name!r} has {listed(sorted(shown.values()))}, and "
            "either could be the event. Name the event's value with `event_value=`."
        )
    if key == "":
        return np.zeros(len(keys), dtype=bool), ""
    if key not in shown:
        raise ValueError(
            f"There are no events: the column {name!r} has only "
            f"{listed(sorted(shown.values()))}."
        )
    return keys == key, shown[key]


def _key(value: object) -> str:
    return re.sub(r"(?<=^\d)[.,]0+$", "", label_key(str(value)))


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
    heading = " ".join(words_of(heading))
    if _REVERSING.search(heading) or (
        "surviv" in heading and not _NAMED.search(heading)
    ):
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


def validate_survival(
    y: Any,  # noqa: ANN401
    X: object,
    shape: tuple[int, ...],
    least_events: int = _LEAST_EVENTS,
) -> tuple[Mask, Floats]:
    """Each row's event and time, for an X of this shape."""
    if not is_survival(y):
        raise ValueError(
            "y must be a structured array, or a DataFrame, of two fields: the event, "
            "and then the time."
        )
    refuse_other_order(y, "y", X)
    names = list(y.columns if isinstance(y, pd.DataFrame) else y.dtype.names)
    flags, given = (one_per_sample(y[name], f"y[{name!r}]", X, shape) for name in names)
    is_swapped = len(set(flags.tolist())) > 2 >= len(set(given.tolist()))
    if is_swapped or given.dtype == bool:
        raise ValueError(
            f"y must have the event first and the time second, not {names}."
        )
    # NumPy would read a duration as nanoseconds, and a date as time since 1970.
    numbers = given.astype(str) if given.dtype.kind in "mM" else given
    time = np.asarray(pd.to_numeric(numbers, errors="coerce"), dtype=np.float64)
    if (bad := np.flatnonzero(~(np.isfinite(time) & (time >= 0)))).size:
        raise ValueError(
            f"A time must be a finite number, and not negative, but row {bad[0]} has "
            f"{given[bad[0]]}."
        )
    event = flags if flags.dtype == bool else find_events(flags, str(names[0]))[0]
    if event.sum() < least_events:
        raise ValueError(
            f"y has {event.sum() or 'no'} events; it takes at least {least_events}."
        )
    if not np.ptp(time) and event.all():
        raise ValueError(f"Every event is at the same time, {time[0]:g}.")
    return event, time
