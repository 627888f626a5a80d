"""A result's plots, as images for a page or as files for a paper."""

import base64
import io
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

import hdlss.plot as plot
from hdlss._utils.extras import require
from hdlss._utils.outputs import OutputKind, check_output, replacing
from hdlss._utils.tables import csv_text
from hdlss._utils.validation import check_choice
from hdlss.evaluation import Evaluation, Validation
from hdlss.plot._outcomes import number_points
from hdlss.plot._signature import heat_map_order

FORMATS = ("svg", "pdf")
# Text stays text, so it can be edited and a browser can show any script. The salt
# fixes the SVG's ids.
_STYLE = {"svg.fonttype": "none", "svg.hashsalt": "hdlss", "pdf.fonttype": 42}
_HEAT_MAP_ROWS = 40
_SQUARE = 3.8, 3.6
_OF_EITHER = ["predicted_against_observed", "risk_group_curves", "survival_calibration"]

# Matplotlib dates a user's own figures; these are undated, so that reruns are equal.
_IMAGE = OutputKind(
    "one of these figures", rb"(?!.*(<dc:date>|/CreationDate))(<\?xml|%PDF).*Matplotlib"
)
# How the CSV file beside each figure starts, in any release.
_HEADERS = {
    "method_comparison": b"method,metric,estimate,",
    "confusion_matrix": b"label,.?called_",
    "roc_curve": b"class,false_positive_rate,",
    "precision_recall_curve": b"class,recall,precision",
    "calibration_curve": b"predicted,observed,low,",
    "decision_curve": b"class,threshold,net_benefit,",
    "signature_heatmap": b"(column|sample),label,feature,value",
    "size_curve": rb"size,\w+,low,",
    "learning_curve": rb"n_training,\w+,low,",
    "cohort_forest": b"method,cohort,adapted,",
    "transfer_matrix": b"trained_on,tested_on,",
    "predicted_against_observed": b"observed,predicted,low,",
    "risk_group_curves": b"risk_group,time,survival,",
    "survival_calibration": b"predicted,observed,low,",
    "validation_roc": b"class,false_positive_rate,|sample,label,prediction,",
    "validation_calibration": b"predicted,observed,low,",
}


@dataclass(frozen=True)
class _Figure:
    draw: Callable[..., object]
    size: tuple[float, float]
    numbers: Callable[[], pd.DataFrame]


def data_uris(result: Evaluation | Validation) -> dict[str, str]:
    """Of each plot that this result allows, by its function's name."""
    return {
        figure.draw.__name__: data_uri(partial(figure.draw, result), figure.size)
        for figure in _figures(result)
    }


def data_uri(draw: Callable[..., object], size: tuple[float, float]) -> str:
    """What ``draw(ax=)`` draws at this size in inches, as an image for a page."""
    image = base64.b64encode(_image(draw, size, "svg")).decode()
    return f"data:image/svg+xml;base64,{image}"


def write_figures(
    result: Evaluation | Validation, folder: str | PathLike[str], format: str = "svg"
) -> list[Path]:
    """Write each of the report's figures, and beside it its numbers as CSV.

    None names a sample. Earlier figures are replaced; any other file is refused.

    Parameters
    ----------
    result : Evaluation or Validation
    folder : path
        Made if need be. Files are named after the functions of :mod:`hdlss.plot`.
    format : {"svg", "pdf"}, default="svg"

    Returns
    -------
    list of Path
        The files written.
    """
    check_choice(format, "format", FORMATS)
    folder = Path(folder).expanduser()
    folder.mkdir(parents=True, exist_ok=True)
    outputs = {}
    for figure in _figures(result):
        image, table = _files(folder, figure.draw.__name__, format)
        outputs[image] = _image(partial(figure.draw, result), figure.size, format)
        outputs[table] = csv_text(figure.numbers()).encode(errors="replace")
    for path, kind in outputs:
        check_output(path, kind)
    for (path, kind), content in outputs.items():
        with replacing(path, kind) as file:
            file.write(content)
    return [path for path, _ in outputs]


def figure_files(
    folder: Path, format: str, is_validation: bool
) -> list[tuple[Path, OutputKind]]:
    """List the files that ``write_figures`` may write, before there is a result."""
    names = [n for n in _HEADERS if n.startswith("validation") == is_validation]
    names += _OF_EITHER if is_validation else []
    return [file for name in names for file in _files(folder, name, format)]


def _files(folder: Path, name: str, format: str) -> list[tuple[Path, OutputKind]]:
    numbers = OutputKind("this figure's numbers", _HEADERS[name])
    return [(folder / f"{name}.{format}", _IMAGE), (folder / f"{name}.csv", numbers)]


def _figures(result: Evaluation | Validation) -> list[_Figure]:
    if isinstance(result, Validation):
        return _of_one_score(result) or [
            _Figure(plot.validation_roc, _SQUARE, result.roc),
            _Figure(plot.validation_calibration, _SQUARE, result.calibration.copy),
        ]
    size = 6.0, 1 + 0.33 * len(result.methods)
    figures = [_Figure(plot.method_comparison, size, result.summary.reset_index)]
    n_classes = len(getattr(result, "classes", ()))
    extra = 0.25 * min(max(n_classes - 3, 0), 12)
    figures += _of_one_score(result) or _of_classes(result, extra)
    if n_features := min(len(result.signature), _HEAT_MAP_ROWS):
        size = 5.5, max(0.6 + 0.18 * n_features, 2.4) + extra
        figures.append(_Figure(plot.signature_heatmap, size, lambda: _heat_map(result)))
    if len(result.size_curve):
        figures.append(
            _Figure(plot.size_curve, (5.5, 4.2), result.size_curve.reset_index)
        )
    if len(curve := result.learning_curve):
        figures.append(_Figure(plot.learning_curve, _SQUARE, curve.reset_index))
    if result.n_cohorts:
        size = 5.5, 1.6 + 0.4 * result.n_cohorts
        figures.append(_Figure(plot.cohort_forest, size, result.cohorts.reset_index))
    if result.n_cohorts and n_classes:
        figures.append(
            _Figure(plot.transfer_matrix, (4.4, 4), result.transfer.reset_index)
        )
    return figures


def _of_classes(result: Evaluation, extra: float) -> list[_Figure]:
    held_out, counts = result.held_out(), result.confusion().add_prefix("called_")
    size = 3.8 + extra, 3.6 + extra
    figures = [_Figure(plot.confusion_matrix, size, counts.reset_index)]
    if not np.isnan(held_out.scores).any():
        figures.append(_Figure(plot.roc_curve, _SQUARE, result.roc))
        figures.append(
            _Figure(plot.precision_recall_curve, _SQUARE, result.precision_recall)
        )
    if held_out.has_probabilities:
        figures.append(_Figure(plot.calibration_curve, _SQUARE, result.calibration))
        figures.append(_Figure(plot.decision_curve, _SQUARE, result.net_benefit))
    return figures


def _of_one_score(result: Evaluation | Validation) -> list[_Figure]:
    """None for classes."""
    if result.outcome == "number":
        points = number_points(result)
        return [_Figure(plot.predicted_against_observed, (4.4, 4.2), points.copy)]
    if result.outcome == "class":
        return []
    figures = [_Figure(plot.risk_group_curves, (5.5, 4.8), result.risk_groups.copy)]
    table = (
        result.calibration() if isinstance(result, Evaluation) else result.calibration
    )
    if len(table):
        figures.append(_Figure(plot.survival_calibration, _SQUARE, table.copy))
    return figures


def _heat_map(result: Evaluation) -> pd.DataFrame:
    order = heat_map_order(result)
    # A patient's own number or time, beside the values, could tell who it is.
    is_class = result.outcome == "class"
    labels = result.labels.to_numpy() if is_class else np.full(len(order), "")
    values = result.signature_values.iloc[order, :_HEAT_MAP_ROWS]
    return pd.DataFrame(
        {
            "column": np.arange(1, len(values) + 1).repeat(values.shape[1]),
            "label": labels[order].repeat(values.shape[1]),
            "feature": values.columns.tolist() * len(values),
            "value": values.to_numpy().ravel(),
        }
    )


def _image(
    draw: Callable[..., object], size: tuple[float, float], format: str
) -> bytes:
    new_figure = require("matplotlib.figure", "plot", "The report").Figure
    style = require("matplotlib.style", "plot", "The report")
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        if format == "svg":
            warnings.filterwarnings(
                "ignore", "Glyph .* missing|Matplotlib currently does not"
            )
        canvas, image = new_figure(size, layout="constrained"), io.BytesIO()
        draw(ax=canvas.add_subplot())
        undated = {"Date" if format == "svg" else "CreationDate": None}
        canvas.savefig(image, format=format, metadata=undated)
    return image.getvalue()
