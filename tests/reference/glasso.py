"""The graphical lasso by another algorithm, ADMM, and its optimality conditions."""

import numpy as np


def penalty_matrix(alpha, size, penalize_diagonal=False):
    penalty = np.array(np.broadcast_to(alpha, (size, size)), dtype=float)
    if not penalize_diagonal:
        np.fill_diagonal(penalty, 0.0)
    return penalty


def objective(S, penalty, T):
    return -np.linalg.slogdet(T)[1] + (S * T).sum() + (penalty * np.abs(T)).sum()


def violation(S, penalty, T):
    """The largest breach, on the scale of correlations. T must be definite."""
    scale = np.sqrt(S.diagonal() + penalty.diagonal())
    scale = np.outer(scale, scale)
    np.linalg.cholesky(T * scale)
    gap = np.linalg.inv(T * scale) - S / scale
    bound = penalty / scale
    return np.where(T == 0, np.abs(gap) - bound, np.abs(gap - bound * np.sign(T))).max()


def solve(S, penalty, n_iter=3000):
    sparse, dual = np.eye(len(S)), np.zeros_like(S)
    for _ in range(n_iter):
        values, vectors = np.linalg.eigh(sparse - dual - S)
        smooth = (vectors * (values + np.sqrt(values**2 + 4)) / 2) @ vectors.T
        target = smooth + dual
        sparse = np.sign(target) * np.maximum(np.abs(target) - penalty, 0)
        dual = target - sparse
    return sparse
