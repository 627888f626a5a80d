import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from hdlss._utils.threads import Workers
from hdlss.covariance._blocks import cut_graph, learn_blocks, noise_penalty
from hdlss.datasets import make_block_gaussian


def test_recovers_shuffled_planted_blocks():
    X, _, truth = make_block_gaussian(
        100, 500, separation=0.0, shuffle=True, return_truth=True, random_state=0
    )
    blocks = learn_blocks(X - X.mean(0), noise_penalty(500, 99), 10, Workers(), False)
    assert sorted(np.concatenate(blocks)) == list(range(500))
    labels = np.empty(500)
    for number, block in enumerate(blocks):
        labels[block] = number
    assert adjusted_rand_score(truth.clusters, labels) > 0.95


def test_noise_penalty_pairs_one_feature_in_twenty():
    S = np.corrcoef(np.random.default_rng(0).standard_normal((3000, 40)))
    paired = (np.abs(S - np.eye(3000)) > noise_penalty(3000, 39)).any(axis=1)
    assert paired.mean() == pytest.approx(0.05, abs=0.015)


def test_chain_is_cut_at_its_weakest_link():
    links = np.array([0.4, 0.4, 0.05, 0.4, 0.4, 0.4])
    precision = np.eye(7) + np.diag(links, 1) + np.diag(links, -1)
    parts = sorted(sorted(part) for part in cut_graph(precision, 5))
    assert parts == [[0, 1, 2], [3, 4, 5, 6]]
