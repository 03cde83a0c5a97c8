"""Writes docs/commands.md from the commands' own help: python -m tests.reference"""

from pathlib import Path

import click

from ageaudit.tui.commands.main import SECTIONS, main

PAGE = Path(__file__).parents[1] / "docs" / "commands.md"
HEAD = """# Commands

`make docs` writes this page from the commands' `--help`. With no command, `ageaudit` opens [the app](app.md).

Data goes to stdout; progress and messages go to stderr. JSON is a list of row objects, with `null` for
missing. In CSV, text that a spreadsheet would run as a formula starts with an apostrophe.

| exit code | meaning |
|---|---|
| 0 | done |
| 1 | a `check` limit was broken |
| 2 | bad usage or input, or no consent to upload |
| 3 | stopped early; running it again resumes |
| 70 | a fault in ageaudit itself |
| 130 | interrupted |
"""


def page():
    program = click.Context(main, info_name="ageaudit", terminal_width=100, **main.context_settings)
    parts = [HEAD]
    for title, commands in SECTIONS.items():
        parts.append(f"## {title}\n")
        for command in commands:
            text = command.get_help(click.Context(command, program, command.name))
            parts.append(f"### {command.name}\n\n```text\n{text}\n```\n")
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(page())
