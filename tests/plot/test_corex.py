import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError

from hdlss import BlockLDA, plot
from hdlss.corex import CorEx, CorExC
from hdlss.datasets import make_latent_classification

X, y = make_latent_classification(80, 36, n_factors=3, shuffle=True, random_state=0)
# Matplotlib would fail to render these as mathematics.
FRAME = pd.DataFrame(X, columns=[rf"$\gene_{i}^$" for i in range(36)])
MODEL = CorExC(3).fit(FRAME, np.array([r"$\a^$", r"$\b^$"])[y])


def columns_named(labels):
    return FRAME.columns.get_indexer([label.get_text() for label in labels])


def test_heatmap_shows_alpha_by_cluster_and_the_label(ax):
    assert plot.alpha_heatmap(MODEL, max_features=12, ax=ax) is ax
    shown = columns_named(ax.get_xticklabels())
    assert_array_equal(ax.images[0].get_array(), MODEL.alpha_[:, shown])
    assert_array_equal(MODEL.clusters_[shown], np.repeat([0, 1, 2], 4))
    assert_array_equal(ax.child_axes[0].images[0].get_array()[:, 0], MODEL.label_alpha_)


def test_heatmap_without_a_label(ax):
    plot.alpha_heatmap(CorEx(3).fit(np.tile(X, 2)), max_features=None, ax=ax)
    assert ax.images[0].get_array().shape == (3, 72)
    assert not any(child.images for child in ax.child_axes)


def test_convergence_draws_the_history(ax):
    (line,) = plot.convergence(MODEL, ax=ax).lines
    assert_array_equal(line.get_ydata(), MODEL.total_correlation_history_)


def test_top_features_are_the_strongest_first(ax):
    plot.top_features(MODEL, 1, n_features=5, ax=ax)
    strength = MODEL.alpha_[1] * MODEL.mutual_information_[1]
    best = np.argsort(-strength)[:5]
    assert_array_equal(columns_named(ax.get_yticklabels()), best)
    assert_allclose([abs(bar.get_width()) for bar in ax.patches], strength[best])


def test_empty_factor_says_so(ax):
    assert "no features" in plot.top_features(CorEx(9).fit(X), 8, ax=ax).get_title()


def test_bad_arguments_are_named():
    with pytest.raises(NotFittedError):
        plot.convergence(CorEx())
    with pytest.raises(TypeError, match="not BlockLDA"):
        plot.convergence(BlockLDA())
    with pytest.raises(ValueError, match="factor == 3"):
        plot.top_features(MODEL, 3)


def test_missing_matplotlib_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(ImportError, match="pip install"):
        plot.convergence(MODEL)
