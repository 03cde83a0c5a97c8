"""Whole `run` processes on two workers, against the paper's recipe on two processes.

The cost of an extra photo is the slope between a small folder and a large one, which leaves out start-up.
Wall time needs a quiet machine. CPU time, of a process and all its workers, also holds on a busy one.
"""

import itertools
import os
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from functools import partial
from multiprocessing import Pool
from pathlib import Path

import numpy as np

from tests.benchmarks.timing import DATA
from tests.support import loopback

WORKERS, ROUNDS = 2, 2
FEW = 8
"""The photos in a small folder: enough for every worker to load its models."""


@dataclass(frozen=True)
class PhotoSet:
    name: str
    pattern: str
    target: float
    our_copies: int
    recipe_copies: int
    """How many times a large folder holds the whole set. The recipe is slower, so it gets fewer."""


SETS = (
    PhotoSet("FG-NET", "fgnet/images/*", target=6, our_copies=5, recipe_copies=1),
    PhotoSet("London", "london/*/*.jpg", target=15, our_copies=16, recipe_copies=1),
    PhotoSet("FairFace", "fairface/val/*", target=2, our_copies=4, recipe_copies=2),
)


def fill(folder, originals, count):
    """The photos over and over, with ages. A few bytes after the end make each copy an image of its own."""
    folder.mkdir()
    for number, original in enumerate(itertools.islice(itertools.cycle(originals), count)):
        (folder / f"{number}.jpg").write_bytes(original.read_bytes() + str(number).encode())
    rows = (f"{number}.jpg,{number % 60}\n" for number in range(count))
    (folder / "labels.csv").write_text("file,age\n" + "".join(rows))
    return folder


def timed(*arguments, environment=None):
    """The wall and CPU seconds of a Python process."""

    def clocks():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return np.array([time.perf_counter(), usage.ru_utime + usage.ru_stime])

    before = clocks()
    command = [sys.executable, *map(str, arguments)]
    process = subprocess.run(command, capture_output=True, text=True, env=os.environ | (environment or {}))
    if process.returncode:
        sys.exit(process.stderr)
    return clocks() - before


def run_again(folder, *more):
    options = ["--labels", folder / "labels.csv", "--workers", WORKERS, "--db", folder.with_suffix(".db")]
    return timed("-m", "ageaudit.tui.commands.main", "run", folder, *options, *more)


def run_afresh(folder, *more):
    folder.with_suffix(".db").unlink(missing_ok=True)
    return run_again(folder, *more)


def run_recipe(folder):
    """Its two processes fill the cores, so any further threads would only slow it down."""
    one_thread = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"], "1")
    return timed("-m", "tests.benchmarks.jobs", folder, environment=one_thread)


def recipe_values(path):
    from tests.benchmarks.baseline import recipe

    result = recipe(path)
    return result["ssd"], result["box"], result["fce"]


def recipe_on_folder(folder):
    with Pool(WORKERS) as pool:
        pool.map(recipe_values, sorted(Path(folder).glob("*.jpg")), chunksize=FEW // WORKERS)


def least_times(*jobs):
    """The jobs take turns, so that a busy spell costs them alike."""
    return np.min([[job() for job in jobs] for _ in range(ROUNDS)], axis=0)


def compare(photos, home):
    originals = sorted(DATA.glob(photos.pattern))
    our_extra, recipe_extra = photos.our_copies * len(originals), photos.recipe_copies * len(originals)
    small = fill(home / "small", originals, FEW)
    our_large = fill(home / "ours", originals, FEW + our_extra)
    recipe_large = fill(home / "recipe", originals, FEW + recipe_extra)
    our_start, recipe_start, our_whole, recipe_whole, again = least_times(
        partial(run_afresh, small),
        partial(run_recipe, small),
        partial(run_afresh, our_large),
        partial(run_recipe, recipe_large),
        partial(run_again, our_large),
    )
    ours = 1000 * (our_whole - our_start) / our_extra
    recipe = 1000 * (recipe_whole - recipe_start) / recipe_extra
    print(f"{photos.name}, with a target of {photos.target}x")
    for place, clock in enumerate(("wall", "CPU")):
        print(
            f"  {clock:>4}: an extra photo {ours[place]:.2f} ms, the recipe {recipe[place]:.2f} ms: "
            f"{recipe[place] / ours[place]:.1f}x. {FEW} photos {our_start[place]:.2f} s, the recipe "
            f"{recipe_start[place]:.2f} s. {FEW + our_extra:,} with nothing to do {again[place]:.2f} s",
            flush=True,
        )


def main():
    if not DATA.is_dir():
        sys.exit("the research data is not at ../shared/data")
    loopback.confine()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed copy is not compiled at every start.
    for photos in SETS:
        with tempfile.TemporaryDirectory() as scratch:
            compare(photos, Path(scratch))


if __name__ == "__main__":
    recipe_on_folder(sys.argv[1]) if sys.argv[1:] else main()
