"""The forms in which the transformers give the factors."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp, softmax

from hdlss._utils.arrays import Floats

OUTPUTS = ("log_odds", "probabilities", "states")


def columns_per_factor(output: str, n_states: int) -> int:
    return 1 if output == "states" or n_states == 2 else n_states


def represent(logits: Floats, output: str) -> NDArray[Any]:
    """From [state, factor, sample] to a row for each sample."""
    if output == "states":
        return np.ascontiguousarray(logits.argmax(axis=0).T)
    if output == "probabilities":
        values = softmax(logits, axis=0)
    else:
        others = [np.delete(logits, state, axis=0) for state in range(len(logits))]
        values = logits - logsumexp(others, axis=1)
    kept = values[-columns_per_factor(output, len(logits)) :]
    return kept.transpose(2, 1, 0).reshape(logits.shape[2], -1)
