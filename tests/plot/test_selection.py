import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from hdlss import BlockLDA, plot
from hdlss.datasets import make_block_gaussian, make_sparse_weak
from hdlss.feature_selection import HigherCriticismSelector
from hdlss.stats import higher_criticism


def test_curve_peaks_at_the_threshold(ax):
    selector = HigherCriticismSelector(share=0.2).fit(*make_sparse_weak(random_state=0))
    curve, threshold = plot.higher_criticism_curve(selector, ax=ax).lines
    assert len(curve.get_xdata()) == 200
    peak = curve.get_xdata()[np.argmax(curve.get_ydata())]
    assert peak == threshold.get_xdata()[0] == selector.get_support().sum()


def test_curve_of_a_result(ax):
    result = higher_criticism([0.01, 0.2, 0.5], share=1)
    curve, _ = plot.higher_criticism_curve(result, ax=ax).lines
    assert_array_equal(curve.get_ydata(), result.curve)


def test_strengths_are_named_and_strongest_first(ax):
    pathways = {rf"$\way^{i}$": range(10 * i, 10 * i + 10) for i in range(8)}
    model = BlockLDA(blocks=pathways).fit(*make_block_gaussian(80, 82, random_state=0))
    plot.block_strengths(model, ax=ax)
    bars = sorted(ax.patches, key=lambda bar: bar.get_y())
    assert_allclose(
        [bar.get_width() for bar in bars], np.sort(model.block_strengths_)[::-1]
    )
    assert (
        ax.get_yticklabels()[0].get_text()
        == list(pathways)[model.block_strengths_.argmax()]
    )


def test_phase_diagram_draws_the_boundary(ax):
    (line,) = plot.phase_diagram(ax=ax).lines
    assert_allclose(line.get_xydata()[[0, 100, 200]], [[0.5, 0], [0.75, 0.25], [1, 1]])


def test_phase_diagram_draws_values_beneath(ax):
    power = np.arange(6.0).reshape(3, 2)
    plot.phase_diagram([0.6, 0.8], [0.1, 0.5, 0.9], power, label=r"$\a^$", ax=ax)
    assert_array_equal(ax.collections[0].get_array(), power)
    with pytest.raises(ValueError, match="row for each strength"):
        plot.phase_diagram([0.6, 0.8], [0.1, 0.5, 0.9], power.T)
