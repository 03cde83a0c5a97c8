"""A job's notes and progress on stderr: bars on a terminal, and an occasional line in a log."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from rich.progress import BarColumn, TaskID, TextColumn
from rich.progress import Progress as Bars

from ageaudit.engine.jobs.options import Watcher
from ageaudit.engine.records import Progress
from ageaudit.engine.text import duration, printable
from ageaudit.tui.commands.output import console

LOG_SECONDS = 30


class Display(Watcher):
    def __init__(self) -> None:
        self._bars = Bars(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TextColumn("{task.fields[state]}", markup=False),
            console=console(stderr=True),
            redirect_stdout=False,
            auto_refresh=False,
        )
        self._tasks: dict[str, TaskID] = {}
        self._logged = time.monotonic()

    def note(self, text: str) -> None:
        with suppress(OSError):  # A lost terminal must not lose the job's results.
            self._bars.console.print(printable(text), style="dim")

    def progress(self, stages: Sequence[Progress]) -> None:
        if not self._bars.console.is_terminal:
            if time.monotonic() - self._logged > LOG_SECONDS:
                self._logged = time.monotonic()
                for stage in stages:
                    self.note(f"{stage.stage}: {_state(stage)}")
            return
        with suppress(OSError):
            for ended in self._tasks.keys() - {stage.stage for stage in stages}:  # An earlier job's.
                self._bars.remove_task(self._tasks.pop(ended))
            for stage in stages:
                self._bars.start()
                if stage.stage not in self._tasks:
                    self._tasks[stage.stage] = self._bars.add_task(stage.stage, state="")
                task = self._tasks[stage.stage]
                self._bars.update(task, total=stage.total, completed=stage.done, state=_state(stage))
            self._bars.refresh()

    def close(self) -> None:
        if self._bars.live.is_started:
            with suppress(OSError):
                self._bars.stop()


@contextmanager
def watching() -> Iterator[Watcher]:
    display = Display()
    try:
        yield display
    finally:
        display.close()


def _state(stage: Progress) -> str:
    parts = [f"{stage.done:,} of {stage.total:,}"]
    if stage.rate:
        parts.append(f"{stage.rate:,.{0 if stage.rate >= 10 else 1}f} a second")
    if stage.seconds_left:
        parts.append(f"{duration(stage.seconds_left)} left")
    return ", ".join(parts)
