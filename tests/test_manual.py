"""The examples of the README and the manual run as printed."""

import ast
import itertools
import re
import shlex
import subprocess
from pathlib import Path

import matplotlib
import pytest
from matplotlib import pyplot

from exported import installed
from hdlss import plot
from hdlss.cli import main
from hdlss.cli._parser import parse

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLES = {
    page.name: "\n".join(blocks)
    for page in PAGES
    if (blocks := re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S))
}


def without_digits(text):
    """The last digits of a figure, and so a table's spacing, differ between CPUs."""
    return " ".join(re.sub(r"\d[\d.,e+-]*", "0", text).split())


def assert_shown_output_is_printed(page, language, printed):
    """A block of text that comes after one of this language quotes its output."""
    blocks = re.findall(r"```(\w+)\n(.*?)```", page.read_text("utf-8"), re.S)
    for (before, _), (kind, shown) in itertools.pairwise(blocks):
        if (before, kind) == (language, "text"):
            assert without_digits(shown) in without_digits(printed)


def test_examples_are_found():
    assert {"README.md", "corex.md"} <= EXAMPLES.keys()


@pytest.mark.parametrize("page", EXAMPLES)
def test_example_runs_without_a_warning(page, recwarn, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    if page == "tutorial.md":
        main(["demo", "--write", ".", "--two-labs"])
    matplotlib.use("agg")
    exec(EXAMPLES[page], {})
    pyplot.close("all")
    assert not [w for w in recwarn if not issubclass(w.category, DeprecationWarning)]
    (path,) = (path for path in PAGES if path.name == page)
    assert_shown_output_is_printed(path, "python", capsys.readouterr().out)


def commands(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text("utf-8"), re.S)
    lines = "".join(blocks).replace("\\\n", " ").replace("&&", "\n").splitlines()
    return [shlex.split(line, comments=True) for line in lines]


# The worked study needs a download. The others' commands build or time the package.
NOT_RUN = {"worked-study", "installing", "development", "benchmarks", "theses"}
SAYS = {
    "README": "The classes can be told apart well",
    "modules": "Module 0: 20 features",
    "tutorial": "The ranking transfers, but the threshold does not",
}


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if commands(page) and page.stem not in NOT_RUN],
    ids=lambda page: page.stem,
)
def test_commands_run_as_printed(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for program, *words in commands(page):
        if program == "cd":
            monkeypatch.chdir(*words)
        elif program == "Rscript":
            subprocess.run([installed("R", program), *words], check=True)
        elif program != "pip":
            assert (program, main(words)) == ("hdlss", 0), words
    printed = capsys.readouterr().out
    assert SAYS.get(page.stem, "Wrote") in " ".join(printed.split())
    assert_shown_output_is_printed(page, "sh", printed)


@pytest.mark.parametrize("name", sorted(NOT_RUN))
def test_the_other_commands_name_real_scripts_and_options(name):
    for program, *words in commands(ROOT / "docs" / f"{name}.md"):
        if program == "hdlss":
            parse(words)
        elif words[:1] == ["-c"]:
            exec(words[1], {})
        elif program == "python":
            source = (ROOT / words[0]).read_text("utf-8")
            assert all(f'"{word}"' in source for word in words if word[:2] == "--")
        else:
            assert program in ("pip", "pytest", "git", "cd")


def test_the_synopsis_has_every_command_and_only_real_options(capsys):
    text = (ROOT / "docs" / "command-line.md").read_text("utf-8")
    lines = dict(re.findall(r"^hdlss (\w+) (.*)$", text, re.M))
    for command, line in {"--help": "", **lines}.items():
        with pytest.raises(SystemExit):
            main([command, "--help"])
        usage = capsys.readouterr().out
        assert set(re.findall(r"--[\w-]+", line)) <= set(re.findall(r"--[\w-]+", usage))
        if not line:
            assert set(re.findall(r"^    (\w+)  ", usage, re.M)) == lines.keys()


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\(docs/([\w-]+)\.md", PAGES[0].read_text("utf-8")))
    assert listed == {page.stem for page in PAGES[1:]} - {"api", "index"}
    assert len(PAGES[1:]) <= 30


def test_the_readmes_figures_are_those_of_the_benchmarks():
    def numbers(text):
        return set(re.findall(r"\d(?:[\d,.]*\d)?", text))

    page = (ROOT / "docs" / "benchmarks.md").read_text("utf-8")
    sections = {}
    for section in page.split("\n## ")[1:]:
        heading, text = section.split("\n", 1)
        sections[heading.lower().replace(",", "").replace(" ", "-")] = text
    figures = PAGES[0].read_text("utf-8").split("\n## Figures")[1].split("\n## ")[0]
    claims = [line for line in figures.splitlines() if numbers(line)]
    assert len(claims) >= 8
    for claim in claims:
        (anchor,) = re.findall(r"benchmarks\.md#([\w-]+)", claim)
        assert numbers(claim) <= numbers(sections[anchor]), claim


def test_every_plot_is_shown():
    sources = [*PAGES, *ROOT.glob("examples/*.py")]
    text = "".join(source.read_text("utf-8") for source in sources)
    assert not [name for name in plot.__all__ if not re.search(rf"\b{name}\b", text)]


def test_the_benchmarks_import_only_what_the_package_has():
    """They are too slow to run here, but must not be left behind by a renaming."""
    imports = [
        node
        for script in ROOT.glob("benchmarks/**/*.py")
        for node in ast.walk(ast.parse(script.read_text("utf-8")))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("hdlss")
    ]
    assert len(imports) > 30
    for node in imports:
        exec(ast.unparse(node), {})
