"""Seeds drawn in advance, so that results do not depend on the order of tasks."""

import numpy as np

_BOUND = 2**31 - 1  # the most that a 32-bit C long holds, as on Windows


def draw_seeds(rng: np.random.RandomState, count: int) -> list[int]:
    return rng.randint(_BOUND, size=count).tolist()


def draw_generator(rng: np.random.RandomState) -> np.random.Generator:
    """A ``Generator``, which can shuffle each row on its own."""
    return np.random.default_rng(rng.randint(_BOUND))
