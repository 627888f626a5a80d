"""Sphinx settings. The build needs no network."""

from docutils.nodes import Element, Node
from sphinx.application import Sphinx

import hdlss

project = "hdlss"
release = hdlss.__version__
html_show_copyright = False
html_theme = "furo"
smartquotes = False  # docstrings quote values that users copy
templates_path = ["_templates"]
extensions = [
    "myst_parser",
    "numpydoc",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx_gallery.gen_gallery",
]

myst_heading_anchors = 3

autodoc_typehints = "none"
autosummary_ignore_module_all = False
autosummary_context = {
    # The same in every estimator, and documented by scikit-learn.
    "plumbing": "get_metadata_routing, get_params, set_params, set_output, "
    "set_fit_request, set_partial_fit_request, set_score_request, "
    "set_predict_request, set_predict_proba_request, set_predict_log_proba_request, "
    "set_decision_function_request"
}
numpydoc_show_class_members = False

sphinx_gallery_conf = {
    "examples_dirs": "../examples",
    "gallery_dirs": "gallery",
    "download_all_examples": False,
    "write_computation_times": False,
    "abort_on_example_error": True,
    "within_subsection_order": "FileNameSortKey",
    "filename_pattern": r"\.py$",
}


def unlink_scikit_learn(
    _: Sphinx, __: object, link: Element, text: Node
) -> Node | None:
    """The inherited ``score`` points into scikit-learn's own manual."""
    return text if link["reftarget"] in ("accuracy_score", "r2_score") else None


def setup(app: Sphinx) -> None:
    app.connect("missing-reference", unlink_scikit_learn)
