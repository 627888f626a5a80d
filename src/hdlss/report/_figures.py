"""An evaluation's plots, as images that a page can hold."""

import base64
import io
import warnings
from collections.abc import Callable

import numpy as np

import hdlss.plot as plot
from hdlss._utils.extras import require
from hdlss.evaluation import Evaluation, Validation

# The browser sets the text, so it can show any script. The salt fixes the SVG's ids.
_STYLE = {"svg.fonttype": "none", "svg.hashsalt": "hdlss"}
_HEAT_MAP_ROWS = 40


def figures(result: Evaluation) -> dict[str, str]:
    """The data URI of each plot that this result allows, by its function's name."""
    held_out = result.held_out()
    sizes: dict[Callable[..., object], tuple[float, float]] = {
        plot.method_comparison: (6, 1 + 0.33 * len(result.methods)),
        plot.confusion_matrix: (3.8, 3.6),
    }
    if not np.isnan(held_out.scores).any():
        sizes[plot.roc_curve] = (3.8, 3.6)
    if held_out.has_probabilities:
        sizes[plot.calibration_curve] = (3.8, 3.6)
    if n_features := min(len(result.signature), _HEAT_MAP_ROWS):
        sizes[plot.signature_heatmap] = (5.5, max(0.6 + 0.18 * n_features, 2.4))
        sizes[plot.size_curve] = (5.5, 4.2)
    if result.n_cohorts:
        sizes[plot.cohort_forest] = (5.5, 1.6 + 0.4 * result.n_cohorts)
        sizes[plot.transfer_matrix] = (4.4, 4.0)
    return _images(result, sizes)


def validation_figures(result: Validation) -> dict[str, str]:
    drawn: list[Callable[..., object]] = [
        plot.validation_roc,
        plot.validation_calibration,
    ]
    return _images(result, dict.fromkeys(drawn, (3.8, 3.6)))


def _images(
    result: Evaluation | Validation,
    sizes: dict[Callable[..., object], tuple[float, float]],
) -> dict[str, str]:
    new_figure = require("matplotlib.figure", "plot", "The report").Figure
    style = require("matplotlib.style", "plot", "The report")
    images = {}
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings(
            "ignore", "Glyph .* missing|Matplotlib currently does not"
        )
        for draw, size in sizes.items():
            figure, image = new_figure(size, layout="constrained"), io.BytesIO()
            draw(result, ax=figure.add_subplot())
            figure.savefig(image, format="svg", metadata={"Date": None})
            encoded = base64.b64encode(image.getvalue()).decode()
            images[draw.__name__] = f"data:image/svg+xml;base64,{encoded}"
    return images
