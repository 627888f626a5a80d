"""Posterior-predictive densities of Gaussian blocks (Tillander 2013, paper IV)."""

from dataclasses import dataclass

import numpy as np

from hdlss._ext._predictive import BlockScorer
from hdlss._utils.arrays import Floats, Indices
from hdlss._utils.threads import Workers, split_range

_ROWS_PER_TASK = 64
# Numbers in one pass's parameters: they stay in the second-level cache for every row.
_PARAMETERS_PER_PASS = 30_000


@dataclass(frozen=True)
class StudentBlocks:
    """A multivariate Student t law for each class and each block of one size k."""

    columns: Indices  # [block, k]
    centres: Floats  # [block, class, k]
    factors: Floats  # [block, class, k, k], the scales' lower Cholesky factors
    dof: Floats  # [class]

    def scorers(self) -> list[BlockScorer]:
        step = max(_PARAMETERS_PER_PASS // self.factors[0].size, 1)
        return [
            BlockScorer(
                np.ascontiguousarray(self.columns[part], dtype=np.int32),
                np.ascontiguousarray(self.centres[part]),
                np.ascontiguousarray(self.factors[part]),
                self.dof,
            )
            for part in split_range(len(self.columns), step)
        ]


@dataclass(frozen=True)
class PredictiveRule:
    """The marginal rule: each row's density is a product over the blocks."""

    stacks: list[StudentBlocks]

    def scores(self, X: Floats, workers: Workers) -> Floats:
        rows = np.ascontiguousarray(X)
        scores = np.zeros((len(rows), len(self.stacks[0].dof)))
        scorers = [scorer for stack in self.stacks for scorer in stack.scorers()]

        def score(part: slice) -> None:
            for scorer in scorers:
                scorer.add_scores(rows[part], scores[part])

        list(workers.map(score, split_range(len(rows), _ROWS_PER_TASK)))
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
