"""One CorEx-C iteration, with the n x p x m x k array that the kernel avoids."""

import numpy as np
from scipy.special import logsumexp


def gaussian_log_likelihood(x, q, pseudo_count, variance_floor):
    """log p(x_l | y_j = s) as [l, j, s], NaN at a gap. The prior is N(0, 1)."""
    seen = ~np.isnan(x)
    count = q[seen].sum(axis=0) + pseudo_count
    mean = np.einsum("l,ljs->js", x[seen], q[seen]) / count
    power = (np.einsum("l,ljs->js", x[seen] ** 2, q[seen]) + pseudo_count) / count
    variance = np.maximum(power - mean**2, variance_floor)
    squares = (x[:, None, None] - mean) ** 2 / variance
    return -0.5 * (squares + np.log(2 * np.pi * variance))


def discrete_log_likelihood(levels, q, pseudo_count):
    """The same for level numbers, which are negative at a gap."""
    members = levels[:, None] == np.arange(max(levels.max() + 1, 1))
    counts = np.einsum("lc,ljs->cjs", members, q) + pseudo_count
    table = np.log(counts / counts.sum(axis=0))
    return np.where(levels[:, None, None] < 0, np.nan, table[levels])


def hit_alpha(log_likelihood, q):
    seen = ~np.isnan(log_likelihood[:, 0, 0])
    favoured = log_likelihood[seen, :, 1] >= log_likelihood[seen, :, 0]
    hits = favoured == (q[seen, :, 1] > 0.5)
    counts = hits.sum(axis=0)
    alpha, taken = np.zeros(len(counts)), np.zeros(len(hits), dtype=bool)
    for j in np.argsort(-counts, kind="stable"):
        alpha[j] = (hits[:, j] & ~taken).sum() / max(counts[j], 1)
        taken |= hits[:, j]
    return alpha


def iterate(X, labels, q, least_label_alpha, pseudo_count=0.5, variance_floor=0.25):
    """Alpha as [input, j] with the label last, the next q, and total correlations."""
    prior = q.sum(axis=0) + pseudo_count
    log_prior = np.log(prior / prior.sum(axis=1, keepdims=True))
    inputs = [gaussian_log_likelihood(x, q, pseudo_count, variance_floor) for x in X.T]
    inputs = np.array([*inputs, discrete_log_likelihood(labels, q, pseudo_count)])
    alpha = np.array([hit_alpha(log_likelihood, q) for log_likelihood in inputs])
    alpha[-1] = np.maximum(alpha[-1], least_label_alpha)
    inputs = np.nan_to_num(inputs)
    ratio = inputs - logsumexp(inputs + log_prior, axis=3, keepdims=True)
    joint = log_prior + np.einsum("ij,iljs->ljs", alpha, ratio)
    log_z = logsumexp(joint, axis=2)
    return alpha, np.exp(joint - log_z[..., None]), log_z.mean(axis=0)
