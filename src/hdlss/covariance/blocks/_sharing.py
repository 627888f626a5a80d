"""Lets classifiers that are fitted in turn to the same rows learn their blocks once."""

from collections.abc import Callable
from typing import Any, TypeVar

import joblib
import numpy as np

Learnt = TypeVar("Learnt")


def shared(
    learnt: dict[str, Any] | None,
    learn: Callable[[], Learnt],
    inputs: object,
    rng: np.random.RandomState,
) -> Learnt:
    """What ``learn`` gives, with ``rng`` as it leaves it. It reads those two alone.

    The result is taken from ``learnt`` or kept there, unless that is None.
    """
    if learnt is None:
        return learn()
    key = joblib.hash((inputs, rng.get_state(legacy=False)))
    if key not in learnt:
        learnt[key] = learn(), rng.get_state(legacy=False)
    found, state = learnt[key]
    rng.set_state(state)
    return found
