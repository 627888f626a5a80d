"""Which blocks differ between the classes in any way, by the model's own evidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import expit, logit

from hdlss._utils.arrays import Floats, Indices
from hdlss.classification.blocks._posterior import ClassMoments, NormalInverseWishart

_SHARES = np.geomspace(1e-4, 0.98, 25)
# The strengths are chosen on about this many features, evenly spread over the blocks of
# the sizes that hold the most. Each size is a batch, whose overhead is most of the
# time.
_MOST_FEATURES, _MOST_SIZES = 1000, 3


@dataclass(frozen=True)
class BlockData:
    """Blocks of one size: their rows' moments, and the prior's centre."""

    columns: Indices
    moments: ClassMoments
    mean: Floats
    covariance: Floats

    def prior(
        self, groups: Indices, strengths: tuple[float, float]
    ) -> NormalInverseWishart:
        """``strengths`` are the rows that the mean and the covariance are worth."""
        return NormalInverseWishart.prior(
            self.columns, groups, self.mean, strengths[0], self.covariance, strengths[1]
        )

    def every(self, step: int) -> "BlockData":
        return BlockData(
            self.columns[::step],
            self.moments.every(step),
            self.mean[::step],
            self.covariance[::step],
        )

    def log_bayes_factors(
        self, groups: Indices, strengths: tuple[float, float]
    ) -> Floats:
        """Of a law for each class, against one law for all."""
        apart, alike = (
            prior.updated(rows).log_normalisers() - prior.log_normalisers()
            for prior, rows in [
                (self.prior(groups, strengths), self.moments),
                (self.prior(groups[:1], strengths), self.moments.pooled),
            ]
        )
        return apart - alike


def weigh_evidence(
    blocks: list[BlockData],
    groups: Indices,
    mean_strengths: Sequence[float],
    prior_strengths: Sequence[float],
) -> tuple[list[Floats], tuple[float, float]]:
    """Each block's posterior probability of differing, and the strengths behind that.

    The strengths, and the share of blocks that differ, are the likeliest.
    """
    commonest = sorted(blocks, key=lambda data: -data.columns.size)[:_MOST_SIZES]
    step = -(-sum(data.columns.size for data in commonest) // _MOST_FEATURES)
    few = [data.every(step) for data in commonest]

    @cache
    def likelihood(strengths: tuple[float, float]) -> float:
        found = [data.log_bayes_factors(groups, strengths) for data in few]
        return float(_mixture(np.concatenate(found)).max())

    middle = mean_strengths[len(mean_strengths) // 2]
    _, strength = max(((middle, s) for s in prior_strengths), key=likelihood)
    best = max(((kappa, strength) for kappa in mean_strengths), key=likelihood)
    factors = [data.log_bayes_factors(groups, best) for data in blocks]
    share = _SHARES[_mixture(np.concatenate(factors)).argmax()]
    return [expit(found + logit(share)) for found in factors], best


def _mixture(log_factors: Floats) -> Floats:
    """The log likelihood of each share of differing blocks."""
    shares = _SHARES[:, None]
    return np.logaddexp(np.log(shares) + log_factors, np.log1p(-shares)).sum(axis=1)
