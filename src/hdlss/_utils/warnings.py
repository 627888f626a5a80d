"""Warnings about a user's data."""

import warnings
from collections.abc import Sequence


class DataWarning(UserWarning):
    """Something in the data may make the result misleading."""


def warn_of(messages: Sequence[str]) -> None:
    """Point each message at whoever called the public function that calls this."""
    for message in messages:
        warnings.warn(message, DataWarning, stacklevel=3)
