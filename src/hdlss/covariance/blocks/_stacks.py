"""Class means and scatter of blocks, stacked by size for NumPy to batch."""

from dataclasses import dataclass

import numpy as np

from hdlss._utils.arrays import Floats, Indices, Mask, groups_of
from hdlss.stats._separation import class_means

# Added to each standardised variance, for features that are constant within classes.
VARIANCE_RIDGE = 1e-3
# Below this, half the digits of an inverse would be rounding error.
_LEAST_EIGENVALUE = 1e-8


@dataclass(frozen=True)
class Stack:
    """Blocks of one size k."""

    numbers: Indices  # [block]
    columns: Indices  # [block, k]
    means: Floats  # [block, class, k]
    residuals: Floats  # [block, k, sample]
    scatter: Floats  # [block, k, k], pooled over the classes

    def take(self, chosen: Mask) -> "Stack":
        return Stack(*(field[chosen] for field in vars(self).values()))

    def covariance(self, shrinkage: float, ridge: float) -> Floats:
        """The pooled covariance, shrunk toward its diagonal, plus ``ridge * I``."""
        identity = np.eye(self.columns.shape[1])
        dof = max(self.residuals.shape[2] - self.means.shape[1], 1)
        kept = (1 - shrinkage) + shrinkage * identity
        covariance = self.scatter * (kept / dof) + ridge * identity
        if ridge < VARIANCE_RIDGE:
            is_singular = np.linalg.eigvalsh(covariance)[:, 0] < _LEAST_EIGENVALUE
            covariance[is_singular] += VARIANCE_RIDGE * identity
        return covariance


def by_size(blocks: list[Indices]) -> list[tuple[Indices, Indices]]:
    """For each size, the blocks' numbers and their [block, k] columns."""
    groups = groups_of(np.array([len(block) for block in blocks]))
    return [(same, np.array([blocks[number] for number in same])) for same in groups]


def stack_blocks(
    X: Floats, codes: Indices, layout: list[tuple[Indices, Indices]]
) -> list[Stack]:
    by_feature = np.ascontiguousarray(X.T)
    stacks = []
    for numbers, columns in layout:
        rows = by_feature[columns.ravel()]
        if np.isnan(rows).any():
            # A gap takes the overall mean: a class mean would exaggerate separation.
            np.nan_to_num(rows, copy=False)
        means = np.ascontiguousarray(class_means(rows.T, codes)[0].T)
        rows -= means.take(codes, axis=1)
        rows = rows.reshape(*columns.shape, -1)
        centres = means.reshape(*columns.shape, -1).transpose(0, 2, 1)
        stacks.append(
            Stack(numbers, columns, centres, rows, rows @ rows.transpose(0, 2, 1))
        )
    return stacks
