import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import trapezoid
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.svm import SVC

from hdlss import evaluate, plot

NAMES = np.array(["$\\a$", "_b", "c"])
METHODS = {"$\\lda$": LinearDiscriminantAnalysis(), "svm": SVC()}


@pytest.fixture(scope="module", params=[2, 3])
def result(request):
    codes = np.arange(600) % request.param
    X = np.random.default_rng(0).standard_normal((600, 4))
    X[:, 0] += 1.5 * codes
    X = pd.DataFrame(X, columns=["$\\x$", "y", "z", "w"])
    return evaluate(
        X, NAMES[codes], METHODS, n_repeats=1, signature_size=2, verbose=False
    )


def test_comparison_shows_the_summary(result, ax):
    plot.method_comparison(result, "mcc", ax=ax)
    expected = result.summary.xs("mcc", level="metric")
    assert_allclose(ax.lines[0].get_xdata(), expected["estimate"])
    bars = np.array(ax.collections[0].get_segments())[..., 0]
    assert_allclose(bars, expected[["low", "high"]])
    assert [tick.get_text() for tick in ax.get_yticklabels()] == list(METHODS)


def test_area_under_the_roc_curves_is_the_reported_auc(result, ax):
    _, *curves = plot.roc_curve(result, "svm", ax=ax).lines
    area = np.mean([trapezoid(c.get_ydata(), c.get_xdata()) for c in curves])
    reported = result.summary.loc[("svm", "roc_auc"), "estimate"]
    assert area == pytest.approx(reported, abs=2e-3)
    assert ax.get_legend().get_texts()[1].get_text().startswith("_b against the rest")


def test_the_true_model_is_calibrated(result, ax):
    curve = plot.calibration_curve(result, ax=ax).lines[1]
    assert_allclose(curve.get_ydata(), curve.get_xdata(), atol=0.08)
    with pytest.raises(ValueError, match="no probabilities"):
        plot.calibration_curve(result, "svm", ax=ax)


def test_confusion_counts_every_sample(result, ax):
    plot.confusion_matrix(result, ax=ax)
    assert sum(int(text.get_text().split()[0]) for text in ax.texts) == 600


def test_heat_map_sorts_samples_by_class(result, ax):
    plot.signature_heatmap(result, ax=ax)
    row = [tick.get_text() for tick in ax.get_yticklabels()].index("$\\x$")
    means = ax.images[0].get_array()[row].reshape(len(result.classes), -1).mean(axis=1)
    assert np.diff(means).min() > 0.7


def test_size_curve(result, ax):
    line = plot.size_curve(result, ax=ax).lines[0]
    assert line.get_xdata().tolist() == [1, 2, 4]
    assert_allclose(line.get_ydata(), result.size_curve["balanced_accuracy"])
