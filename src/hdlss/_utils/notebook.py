"""Short tables for a notebook, in which a user's text stays text."""

from collections.abc import Iterable, Sequence
from html import escape


def html_table(rows: Sequence[Sequence[str]], paragraphs: Iterable[str] = ()) -> str:
    """The first row is the header, and the paragraphs follow the table."""
    header, *body = rows
    lines = [_row(header, "th"), *(_row(cells, "td") for cells in body)]
    below = "".join(f"<p>{escape(text)}</p>" for text in paragraphs)
    # Without these classes, a notebook would typeset what stands between dollar signs.
    classes = "tex2jax_ignore mathjax_ignore"
    return f'<div class="{classes}"><table>{"".join(lines)}</table>{below}</div>'


def _row(cells: Sequence[str], tag: str) -> str:
    marked = (
        f'<{tag} style="text-align: left">{escape(cell)}</{tag}>' for cell in cells
    )
    return f"<tr>{''.join(marked)}</tr>"
