"""Posterior-predictive densities of Gaussian blocks (Tillander 2013, paper IV)."""

from dataclasses import dataclass

import numpy as np

from hdlss._ext._predictive import TILE_ROWS, BlockScorer, RowTile
from hdlss._utils.arrays import Floats, Indices
from hdlss._utils.threads import Workers, split_range


@dataclass(frozen=True)
class StudentBlocks:
    """A multivariate Student t law for each class and each block of one size k."""

    columns: Indices  # [block, k]
    centres: Floats  # [block, class, k]
    factors: Floats  # [block, class, k, k], the scales' lower Cholesky factors
    dof: Floats  # [class]

    def scorer(self, tile_columns: Indices) -> BlockScorer:
        return BlockScorer(
            np.searchsorted(tile_columns, self.columns).astype(np.int32, order="C"),
            np.ascontiguousarray(self.centres),
            np.ascontiguousarray(self.factors),
            self.dof,
        )


@dataclass(frozen=True)
class PredictiveRule:
    """The marginal rule: each row's density is a product over the blocks."""

    stacks: list[StudentBlocks]

    def scores(self, X: Floats, workers: Workers) -> Floats:
        rows = np.ascontiguousarray(X)
        scores = np.zeros((len(rows), len(self.stacks[0].dof)))
        used = np.sort(np.concatenate([stack.columns.ravel() for stack in self.stacks]))
        scorers = [stack.scorer(used) for stack in self.stacks]
        parts = split_range(len(rows), TILE_ROWS)

        def score(thread: int) -> None:
            tile = RowTile(used.astype(np.int32))
            for part in parts[thread :: workers.count]:
                if workers.stopping.is_set():
                    return
                tile.load(rows[part])
                for scorer in scorers:
                    scorer.add_scores(tile, scores[part])

        list(workers.map(score, range(min(workers.count, len(parts)))))
        return scores


def posterior_predictive(
    columns: Indices,
    counts: Indices,
    means: Floats,
    scatters: Floats,
    prior_covariance: Floats,
    prior_strength: float,
    mean_strength: float,
) -> StudentBlocks:
    """Update normal-inverse-Wishart priors with each class's rows.

    The prior has ``m0 = 0``, ``kappa0 = mean_strength``,
    ``nu0 = k + 1 + prior_strength`` and ``L0 = prior_strength * prior_covariance``,
    which makes ``prior_covariance``, [block, k, k], the expected covariance.
    ``scatters`` is [block, class, k, k].
    """
    kappa = mean_strength + counts
    dof = prior_strength + counts + 2.0  # nu - k + 1
    pull = (mean_strength * counts / kappa)[:, None, None]
    scale = scatters + pull * (means[..., :, None] * means[..., None, :])
    scale += prior_strength * prior_covariance[:, None]
    scale *= ((kappa + 1) / (kappa * dof))[:, None, None]
    centres = means * (counts / kappa)[:, None]
    factors = np.linalg.cholesky(scale).astype(np.float64, copy=False)
    return StudentBlocks(columns, centres, factors, dof)
