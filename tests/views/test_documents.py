"""Tables as Markdown and LaTeX."""

import html
import re

from hypothesis import given, seed
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from ageaudit.engine.markup import Grid, as_latex, as_markdown

PIECES = [*"\\`*_[]()<>|&~$#%^{}!-:/@ a1é", "\\input{x}", "<b>", "&amp;", "http://a.example", "__a__"]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map(
    lambda pieces: f"{''.join(pieces)}x".strip()
)


@seed(0)
@given(texts, texts)
def test_any_text_stays_text_in_markdown(first, second):
    source = "".join(as_markdown(Grid(["A", "B"], [False, False], [[first, second]])))
    cells = re.findall(r"<td[^>]*>(.*)</td>", MarkdownIt("gfm-like").render(source))
    assert not any("<" in cell for cell in cells)
    assert list(map(html.unescape, cells)) == [first, second]


@seed(0)
@given(texts)
def test_no_text_becomes_a_command_or_another_cell_in_latex(text):
    *_, row, _ = as_latex(Grid(["A"], [False], [[text]]))
    cell = row.removesuffix(" \\\\\n")
    symbols = (
        r"\\text(?:backslash|asciitilde|asciicircum|bar|less|greater|asciigrave)\{\}|\\[&%$#_{}]|\{[*[]?\}"
    )
    assert not set(re.sub(symbols, "", cell)) & set("\\&%$#_{}^~[*")


def test_latex_has_minus_signs_and_bold_cells():
    lines = list(as_latex(Grid(["Age", "r"], [False, True], [["3-9", "-.52"]], frozenset({(0, 1)}))))
    assert lines[1].startswith(r"\begin{tabular}{lr}") and lines[-2] == "3-9 & \\textbf{$-$.52} \\\\\n"
