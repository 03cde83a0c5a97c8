"""Whether blocks fit on the first page. A report runs no script, so their height is estimated from the text.

Lengths are in `rem`, the size of printed body text, and follow the rules for `.front` in page.css.
"""

import unicodedata
from collections.abc import Iterable, Sequence

from ageaudit.engine.report.blocks import Banner, Block, Facts, Heading, Points, Signature, Table, Text, Tiles

REM = 9.3 * 25.4 / 72
"""In millimetres."""
WIDTH = (210 - 2 * 15) / REM
"""A4 is the narrower paper."""
HEIGHT = (279 - 16 - 18) / REM
"""Letter is the shorter one."""
TITLE = 6.2
LEADING = 1.3
SMALL = 0.87
FIRST_COLUMN = {"limits": 0.43, "providers": 0.22}


def fits(blocks: Iterable[Block], subject: str) -> bool:
    """`subject` is the line under the title."""
    return TITLE + _height(subject, WIDTH, 1.3) - 1.3 * LEADING + sum(map(_block_height, blocks)) <= HEIGHT


def _block_height(block: Block) -> float:
    match block:
        case Heading():
            return 1.1 * LEADING + 0.8
        case Text(text, "warning"):
            return _height(text, WIDTH - 2) + 0.8
        case Text(text, style):
            return _height(text, WIDTH, SMALL if style == "note" else 1) + 0.3
        case Points(items):
            return sum(_height(" ".join(item), WIDTH - 1.2) + 0.1 for item in items) + 0.3
        case Facts(items):
            heights = [
                max(_height(name, 6.6, 0.9), _height(text, WIDTH / 2 - 7.9, 0.9)) for name, text in items
            ]
            return sum(max(heights[row : row + 2]) + 0.4 for row in range(0, len(heights), 2)) + 0.3
        case Banner(title, sentences):
            beside = sum(_height(sentence, WIDTH - 13) + 0.3 for sentence in sentences) + 0.3
            return max(beside, _height(title, 10, 1.6)) + 1.1
        case Tiles(items):
            width = (WIDTH + 0.6) / len(items) - 2
            return 1.1 + max(
                _height(name, width) + _height(value, width, 1.75) + _height(note, width, SMALL)
                for name, value, note in items
            )
        case Table(_, headings, rows, style):
            return sum(_row_height([cell.text for cell in row], style) for row in (headings, *rows)) + 0.3
        case Signature(items):
            return 1 + max(2.4, *(_height(text, WIDTH / 3) for _, text in items)) + LEADING
    raise TypeError(f"The first page cannot hold a {block.kind}.")


def _row_height(texts: Sequence[str], style: str) -> float:
    first = WIDTH * FIRST_COLUMN[style]
    other = (WIDTH - first) / (len(texts) - 1)
    heights = [_height(text, (other if place else first) - 0.9, 0.85) for place, text in enumerate(texts)]
    return max(heights) + 0.45


def _height(text: str, width: float, size: float = 1) -> float:
    """The height of text of this size, once it is wrapped at spaces to this width."""
    lines, used = 1.0, 0.0
    for word in text.split():
        length = size * sum(map(_width, word))
        if used and used + length > width:
            lines, used = lines + 1, 0.0
        broken, rest = divmod(length, width)
        lines, used = lines + broken, used + rest + size * _width(" ")
    return lines * size * LEADING


def _width(character: str) -> float:
    """About its width in Arial, erring on the wide side."""
    if character in " .,:;'()/fijlrt":
        return 0.29
    if character in "%@MWmw…" or unicodedata.east_asian_width(character) in "WF":
        return 1.0
    return 0.57 if character.isascii() and not character.isupper() else 0.75
