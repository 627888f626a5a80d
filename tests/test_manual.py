"""The Python examples of the README and the manual run as printed."""

import re
from pathlib import Path

import matplotlib
import pytest
from matplotlib import pyplot

from hdlss.cli import main

ROOT = Path(__file__).parents[1]
EXAMPLES = {
    page.name: "\n".join(blocks)
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if (blocks := re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S))
}


def test_examples_are_found():
    assert {"README.md", "corex.md"} <= EXAMPLES.keys()


@pytest.mark.parametrize("page", EXAMPLES)
def test_example_runs_without_a_warning(page, recwarn, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if page == "tutorial.md":
        main(["demo", "--write", "."])
    matplotlib.use("agg")
    exec(EXAMPLES[page], {})
    pyplot.close("all")
    assert not [w for w in recwarn if not issubclass(w.category, DeprecationWarning)]
