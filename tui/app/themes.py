"""How the app looks. Orange and blue stay apart under colour blindness, and all survive 256 colours."""

from functools import cache
from typing import Any

from rich.style import Style
from textual.app import App
from textual.style import Style as TextualStyle
from textual.theme import Theme

WIDE, TALL = 130, 32
"""The columns and the lines from which a terminal gets the roomier layouts."""

DARK = Theme(
    name="ageaudit-dark",
    primary="#5fafff",
    secondary="#808080",
    accent="#ffaf5f",
    warning="#ffd75f",
    error="#ff875f",
    success="#5fd7af",
    foreground="#dadada",
    background="#121212",
    surface="#1c1c1c",
    panel="#303030",
)
LIGHT = Theme(
    name="ageaudit-light",
    primary="#005faf",
    secondary="#6c6c6c",
    accent="#af5f00",
    warning="#875f00",
    error="#af0000",
    success="#00875f",
    foreground="#1c1c1c",
    background="#ffffff",
    surface="#eeeeee",
    panel="#dadada",
    dark=False,
)

_CELLS = {
    "heading": "bold {secondary}",
    "column": "bold {primary}",
    "row": "on {panel}",
    "cursor": "bold {background} on {foreground}",
    "muted": "{secondary}",
    "bar": "{primary}",
    "found": "bold {accent}",
    "near-copy": "{accent}",
    "good": "{success}",
    "bad": "bold {error}",
    "warning": "{warning}",
    "strong-up": "bold #ffffff on #d75f00",
    "strong-down": "bold #ffffff on #005fd7",
}
_DARK_CELLS = {
    "faint": "#6c6c6c",
    "mild-up": "#ffd7af on #875f00",
    "mild-down": "#afd7ff on #005f87",
    "weak-up": "#d7af87",
    "weak-down": "#87afd7",
}
_LIGHT_CELLS = {
    "faint": "#949494",
    "mild-up": "#5f0000 on #ffd7af",
    "mild-down": "#00005f on #afd7ff",
    "weak-up": "#af5f00",
    "weak-down": "#005faf",
}


def cell_style(app: App[Any], name: str) -> Style:
    """The style of a table's cell. In the stylesheet, these would be worked out again for every page."""
    template = _CELLS.get(name) or (_DARK_CELLS if app.current_theme.dark else _LIGHT_CELLS)[name]
    return _parsed(template.format_map(app.theme_variables))


@cache
def _parsed(style: str) -> Style:
    return TextualStyle.parse(style).rich_style
