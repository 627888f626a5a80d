import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist, pdist
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import rbf_kernel

from hdlss.decomposition import HDLSSPCA, KECA, MMI, InfomaxICA

shapes = st.tuples(st.integers(8, 30), st.integers(3, 60), st.integers(0, 99))


def noise(n, p, seed):
    return np.random.default_rng(seed).standard_normal((n, p))


@given(shapes)
def test_noise_reduction_corrects_ordinary_pca(shape):
    X = noise(*shape)
    plain, model = PCA().fit(X), HDLSSPCA(3).fit(X)
    values = plain.explained_variance_
    expected = [values[j - 1] - values[j:].sum() / (len(X) - 1 - j) for j in (1, 2, 3)]
    assert_allclose(model.explained_variance_, expected)
    assert_allclose(model.transform(X), plain.transform(X)[:, :3], atol=1e-7)


@given(shapes)
def test_cross_data_matrix_follows_its_formula(shape):
    X = noise(*shape)
    halves = [h - h.mean(axis=0) for h in np.array_split(X, 2)]
    first, second = (h / np.sqrt(len(h) - 1) for h in halves)
    left, values, right = np.linalg.svd(first @ second.T)
    direction = left[:, 0] @ first + right[0] @ second
    model = HDLSSPCA(method="cross_data_matrix", shuffle=False).fit(X)
    assert_allclose(model.explained_variance_, values[:2])
    assert_allclose(abs(model.components_[0] @ direction), np.linalg.norm(direction))


@pytest.mark.parametrize("method", ["noise_reduction", "cross_data_matrix"])
def test_planted_eigenvalue_is_not_inflated(method):
    ours, plain = [], []
    for seed in range(20):
        X = noise(40, 3000, seed)
        X[:, 0] *= np.sqrt(150)
        ours.append(HDLSSPCA(1, method=method).fit(X).explained_variance_[0])
        plain.append(np.linalg.norm(X - X.mean(axis=0), 2) ** 2 / 39)
    assert np.mean(ours) == pytest.approx(150, rel=0.15)
    assert np.mean(plain) > 210


@given(shapes)
def test_keca_ranks_by_entropy(shape):
    X = noise(*shape)
    model = KECA(3, standardize=False).fit(X)
    kernel = rbf_kernel(X, gamma=1 / np.median(pdist(X, "sqeuclidean")))
    values, vectors = np.linalg.eigh(kernel)
    roots = vectors * np.sqrt(values.clip(0))
    best = np.argsort(-(roots.sum(axis=0) ** 2))[:3]
    expected = roots[:, best] * np.sign(roots[:, best].sum(axis=0))
    assert_allclose(model.transform(X), expected, atol=1e-6)
    assert_allclose(model.entropy_ratio_, expected.sum(axis=0) ** 2 / kernel.sum())


def torkkola(Y, y, bandwidth):
    window = np.exp(-cdist(Y, Y, "sqeuclidean") / (4 * bandwidth**2))
    shares = np.bincount(y) / len(y)
    inside = window[y[:, None] == y].sum()
    between = shares[y] @ window.sum(axis=1)
    return (inside + shares @ shares * window.sum() - 2 * between) / len(y) ** 2


@pytest.mark.parametrize(("p", "n_components"), [(6, 1), (6, 3), (80, 2)])
def test_mmi_reaches_a_maximum_of_the_three_sums(p, n_components):
    y = np.repeat([0, 1, 2], [10, 12, 18])
    X = noise(40, p, 0) + np.eye(3, p)[y]
    model = MMI(n_components, standardize=False, tol=1e-12).fit(X, y)
    W = model.components_.T
    assert_allclose(W.T @ W, np.eye(n_components), atol=1e-10)
    reached = torkkola(X @ W, y, model.bandwidth_)
    assert model.information_ == pytest.approx(reached)
    for seed in range(30):
        nearby = np.linalg.qr(W + 1e-3 * noise(*W.shape, seed))[0]
        assert torkkola(X @ nearby, y, model.bandwidth_) < reached


def test_mmi_finds_classes_that_differ_in_spread_only():
    y, X = np.arange(300) % 2, noise(300, 4, 0)
    X[:, 2] *= np.where(y, 2, 0.2)
    assert abs(MMI().fit(X, y).components_[0, 2]) > 0.97
    with pytest.warns(ConvergenceWarning):
        MMI(max_iter=1).fit(X, y)


@pytest.mark.parametrize("extended", [False, True])
def test_ica_unmixes_planted_sources(extended):
    rng = np.random.default_rng(0)
    sources = rng.laplace(size=(400, 3))
    if extended:
        sources[:, 0] = rng.uniform(-2, 2, 400)
    X = sources @ noise(3, 600, 1) + 0.1 * noise(400, 600, 2)
    model = InfomaxICA(3, extended=extended).fit(X)
    found = model.transform(X)
    assert np.abs(np.corrcoef(sources.T, found.T)[:3, 3:]).max(axis=1).min() > 0.98
    rebuilt = found @ model.mixing_.T * model.scale_ + model.mean_
    assert np.std(rebuilt - X) < 0.12


@pytest.mark.parametrize("extractor", [HDLSSPCA, KECA, MMI, InfomaxICA])
def test_too_many_components_are_refused(extractor):
    with pytest.raises(ValueError, match=r"n_components is 11, but .* only"):
        extractor(11).fit(noise(10, 50, 0), np.arange(10) % 2)


@pytest.mark.parametrize("extractor", [KECA, MMI])
def test_too_many_samples_are_refused(extractor):
    with pytest.raises(ValueError, match="up to 5,000"):
        extractor().fit(noise(5001, 2, 0), np.arange(5001) % 2)
