"""Tables of text as Markdown and LaTeX. Whatever a cell holds, it comes out as that text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

WIDEST_UNWRAPPED = 45
"""Characters. In LaTeX, a column with a longer cell is set as a paragraph."""

_MARKDOWN_SPECIALS = re.compile(r"[\\`*\[\]<>|&~$@]|:(?=//)|(?<=www)\.|(?<![^\W_])_|_(?![^\W_])")
_LATEX_SPELLINGS = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[*"},  # After a row's \\, these would be its options.
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "`": r"\textasciigrave{}", '"': r"\texttt{\char34}",
    "≥": r"$\geq$", "≤": r"$\leq$", "±": r"$\pm$",
}  # fmt: skip
_LATEX_ESCAPES = str.maketrans(_LATEX_SPELLINGS)
_SHRINK_TO_FIT = r"\noindent\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%" + "\n"
_LIGATURES = re.compile(r"([-'])(?=\1)")
_MINUS = re.compile(r"(?<![\w)])-(?=[\d.])")


@dataclass(frozen=True)
class Grid:
    headings: Sequence[str]
    numeric: Sequence[bool]
    rows: Sequence[Sequence[str]]
    bold: frozenset[tuple[int, int]] = frozenset()
    """The row and column of each cell that is to stand out."""
    title: str = ""
    note: str = ""
    """How to read the table, which is printed under it."""


def as_markdown(grid: Grid) -> Iterator[str]:
    """The lines of a pipe table, as GitHub and Pandoc read it."""

    def escaped(text: str) -> str:
        return _MARKDOWN_SPECIALS.sub(r"\\\g<0>", text)

    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(cells)} |\n"

    if grid.title:
        yield f"**{escaped(grid.title.strip())}**\n\n"
    yield line([escaped(heading) for heading in grid.headings])
    yield line(["---:" if numeric else ":---" for numeric in grid.numeric])
    for number, row in enumerate(grid.rows):
        cells = map(escaped, row)
        yield line([f"**{cell}**" if (number, at) in grid.bold else cell for at, cell in enumerate(cells)])
    if grid.note:
        yield f"\n{escaped(grid.note)}\n"


def as_latex(grid: Grid) -> Iterator[str]:
    """The lines of a `tabular`, which shrinks if it is wider than the text. It has no float or caption."""

    def line(cells: Sequence[str]) -> str:
        return " & ".join(cells) + " \\\\\n"

    yield "% Needs \\usepackage{booktabs,graphicx}\n" + _SHRINK_TO_FIT
    yield f"\\begin{{tabular}}{{{''.join(_alignments(grid))}}}\n\\toprule\n"
    if grid.title:
        yield line([f"\\multicolumn{{{len(grid.headings)}}}{{l}}{{{_latex(grid.title)}}}"]) + "\\midrule\n"
    yield line([_latex(heading) for heading in grid.headings]) + "\\midrule\n"
    for number, row in enumerate(grid.rows):
        cells = (_latex(cell, numeric=numeric) for cell, numeric in zip(row, grid.numeric, strict=True))
        yield line(
            [f"\\textbf{{{cell}}}" if (number, at) in grid.bold else cell for at, cell in enumerate(cells)]
        )
    yield "\\bottomrule\n\\end{tabular}}\n"
    if grid.note:
        yield f"\\par\\smallskip\\noindent{{\\footnotesize {_latex(grid.note)}\\par}}\n"


def _alignments(grid: Grid) -> list[str]:
    widths = [max((len(row[at]) for row in grid.rows), default=0) for at in range(len(grid.headings))]
    share = 0.45 / max(sum(width > WIDEST_UNWRAPPED for width in widths), 1)
    return [
        f"p{{{share:.2f}\\linewidth}}" if width > WIDEST_UNWRAPPED else "r" if numeric else "l"
        for width, numeric in zip(widths, grid.numeric, strict=True)
    ]


def _latex(text: str, *, numeric: bool = False) -> str:
    text = _LIGATURES.sub(r"\1{}", text.translate(_LATEX_ESCAPES))
    return _MINUS.sub("$-$", text) if numeric else text


MARKUPS = {"markdown": as_markdown, "latex": as_latex}
