"""Two themes. Orange and blue stay apart under colour blindness, and the greys survive 256 colours."""

from textual.theme import Theme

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
