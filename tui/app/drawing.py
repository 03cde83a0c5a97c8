"""Small pictures made of characters, and the paragraphs of a panel. None of them reads text as markup."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from rich.cells import cell_len, set_cell_size
from textual.content import Content

from ageaudit.engine.cells import is_missing

MUTED = "$secondary"
_HEIGHTS = " ▁▂▃▄▅▆▇"

Span = tuple[float | None, float | None, float | None]


def fit_to_width(text: str, width: int, *, right: bool = False, keep_end: bool = True) -> str:
    """Pad or cut the text to this width. With `keep_end` the middle is cut, as names differ at the ends."""
    if cell_len(text) > width and not keep_end:
        return set_cell_size(text, width - 1) + "…"
    if cell_len(text) > width:
        head = set_cell_size(text, width // 2)
        return head + "…" + set_cell_size(text[::-1], width - width // 2 - 1)[::-1]
    padding = " " * (width - cell_len(text))
    return padding + text if right else text + padding


def bar(share: float, width: int) -> str:
    """A bar in steps of half a cell. Any share above 0 shows."""
    halves = max(round(min(share, 1) * width * 2), 1) if share > 0 else 0
    drawn = "━" * (halves // 2)
    if halves % 2:
        drawn += "╸"
    return drawn.ljust(width)


def bars(values: Sequence[float | None], width: int = 20) -> list[str]:
    """A bar for each value, scaled to the largest."""
    longest = max((value for value in values if value), default=1)
    return ["" if value is None else bar(value / longest, width) for value in values]


def progress_bar(share: float, width: int = 20) -> Content:
    done = int(width * share)
    return line(("━" * done, "$primary"), ("╌" * (width - done), MUTED))


def density(percentiles: Sequence[float], width: int) -> str:
    """The shape of a distribution, from its lowest value to its highest."""
    low, high = percentiles[0], percentiles[-1]
    counts = [0.0] * width
    for start, end in pairwise(percentiles):
        first, last = (min(int((at - low) / (high - low or 1) * width), width - 1) for at in (start, end))
        for place in range(first, last + 1):
            counts[place] += 1 / (last - first + 1)
    return "".join(_HEIGHTS[max(round(7 * count / max(counts)), 1)] for count in counts)


def forest_plot(spans: Sequence[Span], width: int = 21, *, reach: float | None = None) -> list[str]:
    """Each (low, value, high) on one scale, with zero in the middle. An arrow marks an end beyond it."""
    # The wide interval of a rare flag must not squeeze all the others.
    ends = sorted(abs(end) for span in spans for end in span if end is not None)
    values = [1.25 * abs(value) for _, value, _ in spans if value is not None]
    reach = reach or max([*ends[: len(ends) * 9 // 10 + 1], *values], default=0) or 1
    middle = width // 2

    def at(value: float) -> int:
        return middle + round(max(min(value / reach, 1), -1) * middle)

    def drawn(low: float | None, value: float | None, high: float | None) -> str:
        if value is None:
            return ""
        marks = [" "] * width
        first, last = 0 if low is None else at(low), width - 1 if high is None else at(high)
        marks[first : last + 1] = "─" * (last - first + 1)
        marks[middle] = "┼" if first <= middle <= last else "│"
        if low is None or low < -reach:
            marks[0] = "◂"
        if high is None or high > reach:
            marks[-1] = "▸"
        marks[at(value)] = "●"
        return "".join(marks)

    return [drawn(*span) for span in spans]


def line(*parts: Content | str | tuple[str, str]) -> Content:
    """Text made of parts, each of which may be a pair of text and its style."""
    return Content.assemble(*parts)


def muted(text: str) -> Content:
    return line((text, MUTED))


def join_parts(parts: Iterable[Content | str | None], gap: str = "\n") -> Content:
    """Join the parts, by default as lines, leaving out any that is empty or missing."""
    return Content(gap).join(line(part) for part in parts if part and not is_missing(part))


def paragraphs(*parts: Content | str | None) -> Content:
    return join_parts(parts, "\n\n")


def section(title: str, parts: Iterable[Content | str | None]) -> Content | None:
    body = join_parts(parts)
    return join_parts([line((title, "bold $primary")), body]) if body else None


def key_values(pairs: Iterable[tuple[str, Content | str]], width: int = 0) -> Content:
    """Names in a column, with their values beside them."""
    kept = [(name, value) for name, value in pairs if value]
    width = width or max((cell_len(name) for name, _ in kept), default=0)
    return join_parts(line((fit_to_width(name, width), MUTED), "  ", value) for name, value in kept)
