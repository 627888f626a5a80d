"""Panels repeat between samples, and the recommended one can be built."""

import numpy as np

import hdlss
from hdlss import HDLSSClassifier


def test_a_panel_passes_over_repeats_for_a_weaker_marker():
    rng = np.random.default_rng(0)
    y, X = np.arange(200) % 2, rng.normal(size=(200, 300))
    X[:, :20] = (1.5 * y + rng.normal(size=200))[:, None] + 0.2 * X[:, :20]
    X[:, 20] += 1.1 * y
    assert HDLSSClassifier(max_features=5).fit(X, y).support_[20]


def test_of_equal_markers_the_wider_are_chosen():
    rng = np.random.default_rng(0)
    y, X = np.arange(60) % 2, rng.normal(size=(60, 400))
    X[:, :40] += 1.5 * y[:, None]
    X *= np.tile([1, 4], 200)
    chosen = np.flatnonzero(HDLSSClassifier(max_features=10).fit(X, y).support_)
    assert np.sum(chosen % 2) >= 9


def test_the_recommended_panel_is_practical_and_states_its_cost():
    rng = np.random.default_rng(0)
    y = np.arange(200) % 2
    X = rng.normal(size=(200, 526)) + 0.22 * y[:, None] * rng.choice([-1, 1], 526)
    result = hdlss.evaluate(X, y, n_repeats=1, verbose=False)
    panel, scores = result.panel, result.size_curve["balanced_accuracy"]
    assert panel.size <= 50 < panel.unlimited_size
    assert np.isclose(panel.cost, scores[panel.unlimited_size] - scores[panel.size])
    assert panel.cost_low < panel.cost < panel.cost_high
    assert f"Measuring {panel.unlimited_size} features" in " ".join(str(result).split())

    X = rng.normal(size=X.shape)
    X[:, :5] += 1.2 * y[:, None]
    panel = hdlss.evaluate(X, y, n_repeats=1, verbose=False).panel
    assert (panel.unlimited_size, panel.cost) == (panel.size, 0)
