"""Rules that turn the factors of a sample into class scores."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import log_softmax, logsumexp

from hdlss._utils.arrays import Floats, Indices
from hdlss.corex._inputs import Inputs
from hdlss.corex._model import Model
from hdlss.stats._separation import class_means

_SHRINKAGE = 0.2
# Evidence is in nats, so this has a meaning: it silences empty factors.
_VARIANCE_RIDGE = 1e-3


@dataclass(frozen=True)
class Discriminant:
    """Linear discriminant analysis on the factors' log-odds."""

    model: Model
    weights: Floats  # [state and factor, class]
    intercept: Floats

    @classmethod
    def fit(
        cls, model: Model, inputs: Inputs, codes: Indices, relevance: Floats
    ) -> "Discriminant":
        """Each term counts by its input's ``relevance``, and a continuous one only by
        its slope at the mean: its curvature is mostly noise."""
        coefficients = model.coefficients.copy()
        quadratics = model.first_rows[model.inputs < inputs.n_continuous]
        coefficients[quadratics] = coefficients[quadratics + 2] = 0.0
        alpha = model.alpha * (relevance / (relevance.mean() or 1))[model.inputs]
        model = replace(model, alpha=alpha, coefficients=coefficients)

        evidence = _evidence(model, inputs)
        means, _ = class_means(evidence, codes)
        residuals = evidence - means[codes]
        covariance = residuals.T @ residuals / max(len(codes) - len(means), 1)
        variances = covariance.diagonal() + _VARIANCE_RIDGE
        covariance *= 1 - _SHRINKAGE
        np.fill_diagonal(covariance, variances)
        centre = evidence.mean(axis=0)
        weights = np.linalg.solve(covariance, (means - centre).T).astype(np.float64)
        return cls(model, weights, -0.5 * (weights * (means + centre).T).sum(axis=0))

    def scores(self, inputs: Inputs) -> Floats:
        return _evidence(self.model, inputs) @ self.weights + self.intercept


@dataclass(frozen=True)
class StateVote:
    """``prod_j sum_s q(y_j = s | x) * table[j, s, c] ** label_alpha[j]``.

    With ``p(c | y_j = s)`` as the table, this is the thesis's equation 3.14, whose sum
    over all joint states factorises.
    """

    model: Model
    table: Floats

    def scores(self, inputs: Inputs) -> Floats:
        tied = self.model.label_alpha > 0
        log_posterior = log_softmax(self.model.logits(inputs)[:, tied], axis=0)
        votes = self.model.label_alpha[tied, None, None] * np.log(self.table[tied])
        joint = log_posterior[..., None] + votes.transpose(1, 0, 2)[:, :, None]
        return logsumexp(joint, axis=0).sum(axis=0)


def class_table(posterior: Floats, codes: Indices, pseudo_count: float) -> Floats:
    """p(c | y_j = s) as [factor, state, class], shrunk toward the classes' shares."""
    members = np.eye(codes.max() + 1)[codes]
    counts = posterior.transpose(1, 0, 2) @ members + pseudo_count * members.mean(
        axis=0
    )
    return counts / counts.sum(axis=2, keepdims=True)


def _evidence(model: Model, inputs: Inputs) -> Floats:
    return model.evidence(inputs)[1:].reshape(-1, inputs.n_samples).T
