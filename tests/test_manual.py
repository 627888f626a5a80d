"""The examples of the README and the manual run as printed."""

import re
import shlex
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
        main(["demo", "--write", ".", "--two-labs"])
    matplotlib.use("agg")
    exec(EXAMPLES[page], {})
    pyplot.close("all")
    assert not [w for w in recwarn if not issubclass(w.category, DeprecationWarning)]


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md"])
def test_commands_run_as_printed(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    run_commands(page, monkeypatch)
    printed = " ".join(capsys.readouterr().out.split())
    assert "normalised as counts" in printed
    assert "The model tells the classes apart in this cohort" in printed
    if page != "README.md":
        assert "The ranking transfers, but the threshold does not" in printed


@pytest.mark.parametrize("page", ["survival", "numbers", "assays", "modules"])
def test_a_guides_commands_run_as_printed(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_commands(f"docs/{page}.md", monkeypatch)


def run_commands(page, monkeypatch):
    lines = re.findall(r"^(?:hdlss|cd) .*$", shell(page), re.M)
    assert lines
    for line in lines:
        program, *words = shlex.split(line, comments=True)
        if program == "cd":
            monkeypatch.chdir(*words)
        else:
            assert main(words) == 0, line


def shell(page):
    return "".join(
        re.findall(r"```sh\n(.*?)```", (ROOT / page).read_text("utf-8"), re.S)
    )


def test_the_readme_lists_every_page():
    listed = set(
        re.findall(r"\(docs/([\w-]+)\.md", (ROOT / "README.md").read_text("utf-8"))
    )
    assert listed == {page.stem for page in ROOT.glob("docs/*.md")} - {"api", "index"}
