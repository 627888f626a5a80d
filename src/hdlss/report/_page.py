"""Fills in the report's template."""

import platform
from collections.abc import Sequence
from importlib import resources
from importlib.metadata import version
from os import PathLike

from hdlss._utils.extras import require
from hdlss._utils.files import replacing
from hdlss.evaluation import Evaluation
from hdlss.evaluation.wording._text import (
    design_of,
    direction_of,
    normalization_of,
    score_cells,
)
from hdlss.report import _verdict
from hdlss.report._figures import figures

_PACKAGES = ("hdlss", "numpy", "scipy", "scikit-learn", "pandas")


def check_report_extra() -> None:
    """Fail before the work whose result is to be reported."""
    for module in ("jinja2", "matplotlib"):
        require(module, "plot", "The report")


def write_report(
    result: Evaluation,
    path: str | PathLike[str],
    *,
    title: str = "Classification report",
    notes: Sequence[str] = (),
) -> None:
    """Write an evaluation as one HTML file, which needs no network and no script.

    Parameters
    ----------
    result : Evaluation
        From :func:`hdlss.evaluate`. The verdict and the plots are its first method's.
    path : path
        An existing file is replaced only once the new one is complete.
    title : str, default="Classification report"
    notes : sequence of str, default=()
        Remarks on the data, such as a ``Dataset``'s ``notices``.
    """
    jinja2 = require("jinja2", "plot", "The report")
    source = resources.files("hdlss.report").joinpath("report.html.jinja")
    template = jinja2.Template(
        source.read_text("utf-8"), autoescape=True, undefined=jinja2.StrictUndefined
    )
    wrong = result.misclassified
    versions = [f"{name} {version(name)}" for name in _PACKAGES]
    page = template.render(
        title=title,
        notes=[notes] if isinstance(notes, str) else notes,
        result=result,
        method=result.methods[0],
        class_sizes=list(result.labels.value_counts().sort_index().items()),
        verdict=_verdict.verdict(result),
        comparison=_verdict.comparison(result),
        signature_summary=_verdict.signature(result),
        scores=score_cells(result),
        signature=result.signature.to_dict("records"),
        doubtful=wrong[wrong["method"] == result.methods[0]].to_dict("records"),
        figures=figures(result),
        normalization=normalization_of(result),
        direction_of=direction_of,
        design=design_of(result),
        versions=[*versions, f"Python {platform.python_version()}"],
    )
    with replacing(path) as file:
        file.write(page.encode(errors="replace"))
