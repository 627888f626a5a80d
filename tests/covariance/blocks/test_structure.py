import joblib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

from hdlss.covariance import BlockStructure, graphical_lasso
from hdlss.covariance.blocks._cuts import ordered_blocks
from hdlss.datasets import make_block_gaussian

X, y, TRUTH = make_block_gaussian(
    100, 300, shuffle=True, return_truth=True, random_state=0
)


@pytest.mark.parametrize("options", [{}, {"max_block_size": 40}, {"block_size": 10}])
def test_recovers_shuffled_planted_blocks(options):
    structure = BlockStructure(**options).fit(X * np.geomspace(1e-12, 1e12, 300), y)
    assert adjusted_rand_score(TRUTH.clusters, structure.labels_) > 0.95
    assert structure.bandwidth_ < 20


def test_blocks_of_varying_sizes():
    kept = np.random.default_rng(0).random(300) < 0.6
    structure = BlockStructure().fit(X[:, kept], y)
    assert adjusted_rand_score(TRUTH.clusters[kept], structure.labels_) > 0.95


@given(
    n=st.integers(2, 30),
    p=st.integers(2, 60),
    size=st.integers(1, 12),
    fixed=st.booleans(),
    seed=st.integers(0, 2**31),
)
def test_attributes_describe_one_partition(n, p, size, fixed, seed):
    rng = np.random.default_rng(seed)
    data = X[:n, :40][:, rng.integers(40, size=p)]
    options = {"block_size" if fixed else "max_block_size": size}
    structure = BlockStructure(n_bootstraps=3, **options).fit(
        data, rng.integers(2, size=n)
    )
    assert sorted(structure.order_) == list(range(p))
    sizes = [len(block) for block in structure.blocks_]
    assert max(sizes) <= size
    assert not fixed or set(sizes[:-1]) <= {size}
    for number, block in enumerate(structure.blocks_):
        assert_array_equal(structure.labels_[block], number)
    edges = structure.edge_frequencies_.toarray() >= 0.7
    assert_array_equal(structure.skeleton_.toarray(), edges & edges.T)
    left, right = np.nonzero(edges[np.ix_(structure.order_, structure.order_)])
    assert structure.bandwidth_ == max(left - right, default=0)


def test_without_bootstraps_the_skeleton_is_the_graphical_lassos():
    data, _ = make_block_gaussian(100, 60, block_size=5, separation=0, random_state=0)
    # The skeleton is solved to a looser tolerance, so borderline edges may differ.
    fewer, more = (
        graphical_lasso(np.corrcoef(data.T), alpha).precision.toarray() != 0
        for alpha in (0.46, 0.44)
    )
    found = BlockStructure(0.45, n_bootstraps=0).fit(data).skeleton_.toarray()
    found |= np.eye(60, dtype=bool)
    assert (fewer <= found).all()
    assert (found <= more).all()


def test_bootstraps_drop_an_edge_that_one_row_makes():
    data = np.random.default_rng(0).standard_normal((60, 2))
    data[0] = 15
    assert BlockStructure(0.5, n_bootstraps=0).fit(data).skeleton_[0, 1]
    structure = BlockStructure(0.5, n_bootstraps=400).fit(data)
    assert structure.edge_frequencies_[0, 1] == pytest.approx(1 - np.exp(-1), abs=0.06)
    assert not structure.skeleton_[0, 1]


def test_class_means_join_no_features():
    data = np.random.default_rng(0).standard_normal((100, 8)) + 5 * y[:, None]
    assert len(BlockStructure().fit(data).blocks_) == 1
    assert len(BlockStructure(0.4).fit(data, y).blocks_) == 8


def test_penalty_pairs_one_gaussian_feature_in_twenty_and_rises_for_heavy_tails():
    noise = np.random.default_rng(0).standard_normal((40, 3000))
    alpha = BlockStructure().fit(noise).alpha_
    paired = (np.abs(np.corrcoef(noise.T) - np.eye(3000)) > alpha).any(axis=1)
    assert paired.mean() == pytest.approx(0.05, abs=0.015)
    assert BlockStructure().fit(noise[:, :500] ** 5).alpha_ > alpha + 0.1


def test_constant_features_stand_alone_and_last():
    structure = BlockStructure(block_size=7).fit(np.column_stack([np.ones(100), X]), y)
    assert (structure.n_constant_features_, structure.blocks_[-1].tolist()) == (1, [0])


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_workers_change_nothing(backend):
    expected = BlockStructure().fit(X, y)
    with joblib.parallel_config(backend):
        assert_array_equal(BlockStructure(n_jobs=2).fit(X, y).order_, expected.order_)


def test_shuffled_chain_is_ordered_and_cut_at_its_weakest_link():
    names = np.array([4, 0, 6, 2, 5, 1, 3])
    weights = sparse.csr_array(([4, 4, 0.5, 4, 4, 4], (names[:-1], names[1:])), (7, 7))
    blocks = ordered_blocks(weights + weights.T, 5)
    assert sorted(map(sorted, blocks)) == [[0, 4, 6], [1, 2, 3, 5]]
    assert np.concatenate(blocks).tolist() in (names.tolist(), names[::-1].tolist())


def test_every_parameter_is_checked():
    for name in BlockStructure().get_params().keys() - {"verbose", "random_state"}:
        with pytest.raises((ValueError, TypeError), match=name):
            BlockStructure(**{name: "nonsense"}).fit(X, y)
