"""Iterates CorEx-C to a fixed point."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hdlss._ext import _corex
from hdlss._utils.arrays import Floats
from hdlss._utils.progress import with_progress
from hdlss._utils.threads import Workers, split_range

VARIANCE_FLOOR = 0.25
# Samples' worth of prior in each state. It also defines the marginals of an empty one.
PSEUDO_COUNT = 0.5
_CHUNK = 512
# The hit rule is noisy, so convergence compares means over this many iterations.
_WINDOW = 5


@dataclass(frozen=True)
class Iteration:
    """The model fitted to one posterior, and the posterior that it gives in turn.

    ``pairs`` lists the (feature, factor) pairs with alpha > 0. ``terms`` has each
    pair's alpha, then the coefficients of ``x ** 2``, x and 1 in
    ``log p(x | y = 1) - log p(x | y = 0)``.
    """

    pairs: NDArray[np.int32]
    terms: Floats
    prior_logit: Floats
    label_alpha: Floats
    posterior: Floats
    total_correlation: Floats

    def alpha(self, n_features: int) -> sparse.csr_array:
        """Alpha, as [factor, feature]."""
        return self._by_factor(self.terms[:, 0], n_features)

    def evidence(self, X: Floats) -> Floats:
        """What the features add to each factor's log-odds. The label plays no part."""
        present = ~np.isnan(X.T)
        x = np.where(present, X.T, 0.0)
        square, linear, constant = (
            self._by_factor(self.terms[:, 0] * coefficient, len(x))
            for coefficient in self.terms[:, 1:].T
        )
        return (square @ x**2 + linear @ x + constant @ present).T

    def _by_factor(self, entries: Floats, n_features: int) -> sparse.csr_array:
        feature, factor = self.pairs.T
        shape = (len(self.prior_logit), n_features)
        return sparse.csr_array((entries, (factor, feature)), shape=shape)


def iterate(
    features: Floats,
    labels: NDArray[np.int32],
    posterior: Floats,
    least_label_alpha: Floats,
    workers: Workers,
) -> Iteration:
    """One iteration from ``posterior``, which is p(y_j = 1) as [factor, sample].

    ``features`` is standardised, as [feature, sample], with NaN for a gap.
    """
    factors = _corex.Factors(posterior, PSEUDO_COUNT)

    def explain(chunk: slice) -> tuple[Floats, Floats, NDArray[np.int32], Floats]:
        evidence, baseline = np.zeros_like(posterior), np.zeros(len(posterior))
        pairs, terms = _corex.explain_features(
            factors, features[chunk], VARIANCE_FLOOR, evidence, baseline
        )
        pairs[:, 0] += chunk.start
        return evidence, baseline, pairs, terms

    evidence, baseline = np.zeros_like(posterior), np.zeros(len(posterior))
    label_alpha = _corex.explain_label(
        factors, labels, least_label_alpha, evidence, baseline
    )
    pairs, terms = [], []
    for part in workers.map(explain, split_range(len(features), _CHUNK)):
        evidence += part[0]
        baseline += part[1]
        pairs.append(part[2])
        terms.append(part[3])
    return Iteration(
        np.concatenate(pairs),
        np.concatenate(terms),
        factors.prior_logit,
        label_alpha,
        *_corex.update_posterior(factors, evidence, baseline),
    )


def solve(
    features: Floats,
    labels: NDArray[np.int32],
    posterior: Floats,
    least_label_alpha: Floats,
    *,
    max_iter: int,
    tol: float,
    workers: Workers,
    verbose: bool = False,
) -> tuple[Iteration, int]:
    """Iterate until the total correlation stops rising by a share ``tol``.

    Returns the last iteration and its number.
    """
    history: list[float] = []
    for _ in with_progress(range(max_iter), "CorEx", total=max_iter, show=verbose):
        step = iterate(features, labels, posterior, least_label_alpha, workers)
        posterior = step.posterior
        history.append(step.total_correlation.sum())
        if _has_settled(history, tol):
            break
    return step, len(history)


def _has_settled(history: list[float], tol: float) -> bool:
    if len(history) < 2 * _WINDOW:
        return False
    earlier, recent = sum(history[-2 * _WINDOW : -_WINDOW]), sum(history[-_WINDOW:])
    return recent - earlier <= tol * abs(earlier)
