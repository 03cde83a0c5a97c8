"""How soon the app answers on a thousand rows and on a million, beside an empty Textual app.

Run as `python -m tests.benchmarks.app [FOLDER]`; the two studies are kept in FOLDER, if one is given. The
real command runs in a pseudo-terminal. Each time is the median, in wall-clock milliseconds, from starting it
or pressing a key until the terminal receives the text that shows the result. The code is compiled
beforehand, as an installed copy is.
"""

import fcntl
import os
import pty
import select
import statistics
import struct
import subprocess
import sys
import tempfile
import termios
import time
from collections import defaultdict
from pathlib import Path

from ageaudit.engine.study import Study
from tests.benchmarks.ingest import write_table

SIZES = (1000, 1_000_000)
ROUNDS = 7
COLUMNS, LINES = 160, 45
QUIET = 0.7
EMPTY = """
from textual.app import App
from textual.widgets import Static
class Empty(App):
    def compose(self):
        yield Static("Opening")
Empty().run()
"""
# What is timed, the key, and the text that shows it done.
STEPS = (
    ("first paint", "", "Opening"),
    ("overview on screen", "", "minors are"),
    ("overview: drill-down", "\r", ".jpg"),
    ("back", "q", "minors are"),
    ("open findings", "2", "Look further"),
    ("findings: every test", "m", "Verdict"),
    ("findings: move", "j", "2 of "),
    ("findings: drill-down", "\r", ".jpg"),
    ("open correlations", "3", "fragile"),
    ("correlations: move", "j", "2 of "),
    ("correlations: drill-down", "\r", ".jpg"),
    ("photos: move", "j", "2 of "),
    ("open accuracy", "4", "Bias"),
    ("accuracy: drill-down", "\r", ".jpg"),
    ("open gate", "5", "Threshold"),
    ("gate: drill-down", "\r", ".jpg"),
    ("open photos", "6", ".jpg"),
    ("a key that starts a new analysis", "a", "minors"),
    ("a key during that analysis", "j", "2 of "),
)


def receive(terminal, text, patience):
    """Whether the text came before the terminal fell quiet."""
    seen = b""
    while select.select([terminal], [], [], patience)[0]:
        seen = seen[-100:] + os.read(terminal, 1 << 16)
        if text and text.encode() in seen:
            return True
    return False


def session(arguments, steps, bytecode):
    terminal, inside = pty.openpty()
    fcntl.ioctl(inside, termios.TIOCSWINSZ, struct.pack("4H", LINES, COLUMNS, 0, 0))
    environment = os.environ | {"TERM": "xterm-256color", "COLUMNS": str(COLUMNS), "LINES": str(LINES)}
    # An installed copy is compiled once. A checkout that may write no bytecode is compiled at every start.
    environment |= {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(bytecode)}
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, *arguments], stdin=inside, stdout=inside, stderr=inside, env=environment
    )
    try:
        for name, key, text in steps:
            if key:
                receive(terminal, "", 0 if "during" in name else QUIET)
                start = time.perf_counter()
                os.write(terminal, key.encode())
            assert receive(terminal, text, 120), f"{name}: {text!r} never came"
            yield name, 1000 * (time.perf_counter() - start)
    finally:
        process.kill()
        process.wait()
        os.close(terminal)
        os.close(inside)


def study_of(folder, rows):
    study = Study.open(folder / f"{rows}.db")
    if not study.exists():
        write_table(folder / f"{rows}.csv", rows)
        study.import_table(folder / f"{rows}.csv", estimates="model")
    return study.path


def main(folder):
    runs = {
        rows: (["-m", "ageaudit.tui.commands.main", "--db", study_of(folder, rows)], STEPS) for rows in SIZES
    }
    runs["empty"] = ["-c", EMPTY], STEPS[:1]
    times = defaultdict(list)
    bytecode = folder / "bytecode"
    for which in (SIZES[0], "empty"):
        list(session(*runs[which], bytecode))
    for _ in range(ROUNDS):
        for which, run in runs.items():
            for name, taken in session(*run, bytecode):
                times[which, name].append(taken)
    median = {key: statistics.median(values) for key, values in times.items()}
    print(f"{'':34}{SIZES[0]:>10,}{SIZES[1]:>11,}{'ratio':>7}")
    for name, _, _ in STEPS:
        small, large = (median[rows, name] for rows in SIZES)
        print(f"{name:34}{small:>10.0f}{large:>11.0f}{large / small:>7.2f}")
    empty = median["empty", "first paint"]
    ratios = " and ".join(f"{median[rows, 'first paint'] / empty:.2f}" for rows in SIZES)
    print(f"An empty Textual app paints in {empty:.0f} ms; first paint takes {ratios} times that.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))
