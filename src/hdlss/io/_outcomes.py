"""Reads an outcome that is a number, or the time to an event."""

from typing import Any

import numpy as np
import pandas as pd

from hdlss._utils.events import find_events
from hdlss._utils.text import listed
from hdlss.io._covariates import GROUPED
from hdlss.io._request import DataFileError, Request


def read_numbers(texts: "pd.Series[str]", request: Request) -> "pd.Series[float]":
    """A column's finite numbers, with either decimal mark."""
    cells = texts.astype(str).str.strip()
    with_comma = cells[cells.str.contains(",")]
    if request.decimal is not None:
        cells = cells.str.replace("," if request.decimal == "." else ".", "")
    elif len(with_comma) and all(map(GROUPED.fullmatch, with_comma)):
        raise DataFileError(
            f"in the column {texts.name!r}, the comma of {with_comma.iloc[0]!r} could "
            "mark decimals or thousands. Name the decimal mark with `decimal=`."
        )
    numbers = pd.to_numeric(cells.str.replace(",", "."), errors="coerce").astype(float)
    if len(wrong := texts[~np.isfinite(numbers)]):
        raise DataFileError(
            f"the column {texts.name!r} must hold numbers, but has {wrong.iloc[0]!r} "
            f"for sample {wrong.index[0]!r}. Write a plain number, or name it with "
            "`missing=`."
        )
    return numbers


def read_survival(
    times: "pd.Series[str]",
    events: "pd.Series[str]",
    request: Request,
    notices: list[str],
) -> pd.DataFrame:
    """The events and then the times, under their own headings."""
    time = read_numbers(times, request)
    if (time < 0).any():
        raise DataFileError(
            f"the column {times.name!r} has a negative time for "
            f"{listed(time.index[time < 0].tolist())}. If it is a code for an unknown "
            "one, name it with `missing=`."
        )
    try:
        is_event, value = find_events(
            events.to_numpy(), str(events.name), request.event_value
        )
    except ValueError as error:
        raise DataFileError(str(error)) from None
    if value:
        notices.append(
            f"Took {value.strip()!r} in the column {events.name!r} for the event."
        )
    return pd.DataFrame({events.name: is_event, times.name: time}, times.index)


def describe_outcome(y: Any) -> str:
    if isinstance(y, pd.DataFrame):
        event, time = y.iloc[:, 0], y.iloc[:, 1]
        return f"Events: {event.sum():,}, in a follow-up of up to {time.max():.3g}"
    if y.dtype.kind == "f":
        return f"Outcome: from {y.min():.3g} to {y.max():.3g}, median {y.median():.3g}"
    sizes = [f"{name!r} ({n})" for name, n in y.value_counts().sort_index().items()]
    return f"Classes: {listed(sizes, 20, str)}"
