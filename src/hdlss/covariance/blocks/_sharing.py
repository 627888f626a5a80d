"""Lets classifiers that are fitted in turn to the same rows learn their blocks once."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

import joblib
import numpy as np

Learnt = TypeVar("Learnt")

_learnt: ContextVar[dict[str, tuple[Any, Any]] | None] = ContextVar(
    "learnt", default=None
)


@contextmanager
def sharing_blocks() -> Iterator[None]:
    token = _learnt.set({})
    try:
        yield
    finally:
        _learnt.reset(token)


def shared(
    learn: Callable[[], Learnt], inputs: object, rng: np.random.RandomState
) -> Learnt:
    """What ``learn`` gives, with ``rng`` as it leaves it. It reads those two alone."""
    if (learnt := _learnt.get()) is None:
        return learn()
    key = joblib.hash((inputs, rng.get_state(legacy=False)))
    if key not in learnt:
        learnt[key] = learn(), rng.get_state(legacy=False)
    found, state = learnt[key]
    rng.set_state(state)
    return found
