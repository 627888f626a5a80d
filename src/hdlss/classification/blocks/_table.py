"""A fitted block classifier's blocks, as a table."""

from typing import Any, Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hdlss._utils.arrays import Floats, Indices, Mask


class FittedBlocks(Protocol):
    blocks_: list[Indices]
    block_names_: list[Any]
    block_pvalues_: Floats
    block_strengths_: Floats
    block_weights_: Floats
    block_stability_: Floats
    block_support_: Mask


def best_first(model: FittedBlocks) -> Indices:
    """The blocks that were kept and then the others, each by rising p-value."""
    return np.lexsort((model.block_pvalues_, ~model.block_support_))


def block_table(
    model: FittedBlocks, features: NDArray[Any], n_blocks: int
) -> pd.DataFrame:
    """A row for each feature of the best blocks."""
    shown = best_first(model)[:n_blocks]
    sizes = np.array([len(model.blocks_[number]) for number in shown])
    numbers = np.repeat(shown, sizes)
    table = pd.DataFrame(
        {
            "block": numbers,
            "name": pd.Series([model.block_names_[n] for n in numbers], dtype=object),
            "feature": features[np.concatenate([model.blocks_[n] for n in shown])],
            "size": np.repeat(sizes, sizes),
            "strength": model.block_strengths_[numbers],
            "pvalue": model.block_pvalues_[numbers],
            "weight": model.block_weights_[numbers],
            "stability": model.block_stability_[numbers],
            "selected": model.block_support_[numbers],
        }
    )
    has_names = any(name is not None for name in model.block_names_)
    return table if has_names else table.drop(columns="name")
