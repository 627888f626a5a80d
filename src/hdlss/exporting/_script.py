"""Writes a description as a script in base R."""

import math
import textwrap
from importlib import resources
from typing import Any

from hdlss._utils.tables import FORMULA
from hdlss._utils.text import ENSEMBL_VERSION, GENOTYPE, printable
from hdlss.exporting._description import Description
from hdlss.io._names import MISSING

_USAGE = """\
# From a shell:  Rscript model.R in.csv out.csv [horizon]
# In R:          source("model.R"); hdlss_predict(samples)
#
# The table has a row for each sample, and a column of raw values for each name in
# hdlss_model$inputs$name. A file may also have a row for each input."""
# How text is read and written, as in hdlss.
_TEXT = {
    "missing": sorted(MISSING),
    "genotype": f"(?i)^{GENOTYPE.pattern}$",
    "ensembl_version": ENSEMBL_VERSION.pattern,
    "formula": f"(?s)^(?:{FORMULA.pattern})",
}
_WIDTH = 88


def r_script(description: Description) -> str:
    """A heading, the constants, and then the functions that read them."""
    paragraphs = [
        description.title,
        description.origin,
        description.terms,
        *description.accuracy,
        *description.limits,
    ]
    constants = _literal(description.constants | {"text": _TEXT}, "")
    parts = [
        "\n#\n".join(
            ["# A model exported by hdlss", *map(_comment, paragraphs), _USAGE]
        ),
        f"hdlss_model <- {constants}",
        *(
            (resources.files("hdlss.exporting") / name).read_text("utf-8").strip()
            for name in ("predict.R", "tables.R")
        ),
    ]
    return "\n\n".join(parts) + "\n"


def _comment(text: str) -> str:
    """In ASCII, which R reads in any locale."""
    plain = printable(text).encode("ascii", "backslashreplace").decode()
    return textwrap.fill(plain, _WIDTH, initial_indent="# ", subsequent_indent="# ")


def _literal(value: Any, indent: str) -> str:
    """A dict is a named list, a list of values a vector, and one of rows a matrix."""
    if isinstance(value, dict):
        items = [f"{n} = {_literal(own, indent + '  ')}" for n, own in value.items()]
        return _call("list", items, indent, one_a_line=True)
    if not isinstance(value, list):
        return _scalar(value)
    items = [_literal(own, indent + "  ") for own in value]
    if not any(isinstance(own, dict | list) for own in value):
        return _call("c", items, indent) if items else "logical(0)"
    is_matrix = all(
        isinstance(own, list) and own and not isinstance(own[0], str) for own in value
    )
    return _call("rbind" if is_matrix else "list", items, indent, one_a_line=True)


def _call(name: str, items: list[str], indent: str, one_a_line: bool = False) -> str:
    if sum(len(item) + 2 for item in items) < _WIDTH - 30:
        return f"{name}({', '.join(items)})"
    lines: list[str] = []
    for item in items:
        if lines and not one_a_line and len(indent + lines[-1] + item) < _WIDTH - 5:
            lines[-1] += f", {item}"
        else:
            lines.append(item)
    inside = ",\n".join(f"{indent}  {line}" for line in lines)
    return f"{name}(\n{inside}\n{indent})"


def _scalar(value: Any) -> str:
    if value is None:
        return "NULL"
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, str):
        return f'"{"".join(map(_letter, value))}"'
    if math.isfinite(value):
        return repr(value)
    return "NA_real_" if math.isnan(value) else "Inf" if value > 0 else "-Inf"


def _letter(letter: str) -> str:
    if letter in '"\\':
        return f"\\{letter}"
    if " " <= letter <= "~":
        return letter
    # R's text cannot hold a NUL.
    return f"\\U{{{ord(letter) or 0xFFFD:x}}}"
