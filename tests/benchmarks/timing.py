"""Stopwatches for the benchmarks."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
MODELS = Path(sys.prefix) / "test-models"


def seconds(work, *arguments, runs=2):
    """The least CPU time of several runs."""
    times = []
    for _ in range(runs):
        start = time.process_time()
        work(*arguments)
        times.append(time.process_time() - start)
    return min(times)


@dataclass(frozen=True)
class Spent:
    seconds: float
    megabytes: float


def python(*arguments):
    """The wall time of a whole process, and the peak of its memory and its workers' together."""
    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        process = psutil.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=log)
        peak, family, listed = 0, [], 0.0
        while process.poll() is None:
            with suppress(psutil.Error):
                if time.perf_counter() - listed > 0.5:
                    family, listed = [process, *process.children(recursive=True)], time.perf_counter()
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.02)
        spent = Spent(time.perf_counter() - start, peak / 1e6)
        log.seek(0)
        if process.returncode:
            sys.exit(log.read().decode())
    return spent


def ageaudit(*arguments):
    return python("-m", "ageaudit.tui.commands.main", *arguments)
