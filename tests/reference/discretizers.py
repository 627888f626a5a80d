"""The discretisers and information selectors by brute force, a feature at a time."""

import itertools

import numpy as np
from scipy.special import log_softmax
from scipy.stats import chi2, entropy
from sklearn.metrics import mutual_info_score

TIE = 1e-9


def _halfway(x):
    distinct = np.unique(x)
    return (distinct[1:] + distinct[:-1]) / 2


def mdl(x, y):
    def bits(labels):
        return entropy(np.bincount(labels), base=2)

    def remaining(cut):
        return sum(side.mean() * bits(y[side]) for side in (x < cut, x > cut))

    if not len(cuts := _halfway(x)):
        return []
    left_over = np.array([remaining(cut) for cut in cuts])
    cut = cuts[np.argmax(left_over <= left_over.min() + TIE)]
    low, high = x < cut, x > cut
    k, k_low, k_high = (len(set(labels)) for labels in (y, y[low], y[high]))
    delta = (
        np.log2(3**k - 2) - k * bits(y) + k_low * bits(y[low]) + k_high * bits(y[high])
    )
    if bits(y) - remaining(cut) <= (np.log2(len(x) - 1) + delta) / len(x) + TIE:
        return []
    return [*mdl(x[low], y[low]), cut, *mdl(x[high], y[high])]


def chi_merge(x, y, significance):
    def pearson(table):
        table = table[:, table.any(axis=0)]
        expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
        return ((table - expected) ** 2 / expected).sum()

    cuts = list(_halfway(x))
    while cuts:
        table = np.zeros((len(cuts) + 1, y.max() + 1))
        np.add.at(table, (np.searchsorted(cuts, x), y), 1)
        statistics = np.array([pearson(table[i : i + 2]) for i in range(len(cuts))])
        if statistics.min() >= chi2.isf(significance, y.max()):
            break
        del cuts[np.argmax(statistics <= statistics.min() + TIE)]
    return cuts


def one_r(x, y, least):
    buckets = []
    for value in np.unique(x):
        counts = np.bincount(y[x == value], minlength=y.max() + 1)
        if buckets and (
            buckets[-1][1].max() < least
            or counts[buckets[-1][1].argmax()] == counts.sum()
        ):
            buckets[-1][1] += counts
        else:
            buckets.append([value, counts])
    return [
        (x[x < start].max() + start) / 2
        for (_, before), (start, counts) in itertools.pairwise(buckets)
        if before.argmax() != counts.argmax()
    ]


def held_out_error(bins, y, significance, rounds):
    """Naive Bayes, and the test of each feature, fitted anew without each round."""
    classes = np.arange(y.max() + 1)
    wrong = [[] for _ in classes]
    for held_out in rounds:
        rest = ~np.isin(np.arange(len(y)), held_out)
        sizes = np.bincount(y[rest])
        for i in held_out:
            scores = np.log(sizes)
            for x in bins.T:
                n_bins = len(set(x))
                g = 2 * rest.sum() * mutual_info_score(x[rest], y[rest])
                dof = max(n_bins - 1, 1) * y.max()
                if significance == 1 or chi2.sf(g, dof) < significance:
                    alike = np.bincount(y[rest & (x == x[i])], minlength=len(classes))
                    scores += np.log((alike + 1) / (sizes + n_bins))
            wrong[y[i]].append(log_softmax(scores).round(8).argmax() != y[i])
    return np.mean([np.mean(calls) for calls in wrong])


def greedy_selection(bins, y, n_features, conditional):
    """The chosen columns and their scores: CIFE if ``conditional``, else MRMR."""

    def penalty(x, s):
        if not conditional:
            return mutual_info_score(x, s) / len(chosen)
        within = sum(
            np.mean(y == c) * mutual_info_score(x[y == c], s[y == c]) for c in set(y)
        )
        return mutual_info_score(x, s) - within

    chosen, best_scores = [], []
    for _ in range(n_features):
        scores = np.array(
            [
                mutual_info_score(x, y) - sum(penalty(x, bins[:, s]) for s in chosen)
                if j not in chosen and len(set(x)) > 1
                else -np.inf
                for j, x in enumerate(bins.T)
            ]
        )
        chosen.append(int(np.argmax(scores >= scores.max() - TIE)))
        best_scores.append(scores.max())
    return chosen, best_scores
