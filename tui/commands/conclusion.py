"""How a job that fills a study ends."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ageaudit.tui.commands.output import export

if TYPE_CHECKING:
    from ageaudit.engine.study import Study


def conclude(study: Study, form: str) -> None:
    from ageaudit.tui.commands.summary import print_summary

    if not export(study.status(), form, "status"):
        print_summary(study)
