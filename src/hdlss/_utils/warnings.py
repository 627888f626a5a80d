"""Warnings about a user's data."""

import warnings
from collections.abc import Sequence


class DataWarning(UserWarning):
    """Something in the data may make the result misleading."""


def warn_of(messages: Sequence[str], depth: int = 1) -> None:
    """Point each message at whoever called the public function, ``depth`` calls up."""
    for message in messages:
        warnings.warn(message, DataWarning, stacklevel=depth + 2)


def without_data_warnings() -> "warnings.catch_warnings[None]":
    """For a caller that reports them in its own way."""
    return warnings.catch_warnings(action="ignore", category=DataWarning)
