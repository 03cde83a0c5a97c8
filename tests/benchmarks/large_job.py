"""How the time and memory of `run --provider local` grow with ten times the photos."""

import sys
import tempfile
from pathlib import Path

from tests.benchmarks.jobs import WORKERS, fill
from tests.benchmarks.timing import DATA, ageaudit
from tests.support import loopback

LARGE = 21_800


def run(folder):
    options = ["--labels", folder / "labels.csv", "--workers", WORKERS, "--db", folder.with_suffix(".db")]
    return ageaudit("run", folder, "--provider", "local", *options)


def main():
    if not DATA.is_dir():
        sys.exit("the research data is not at ../shared/data")
    loopback.confine()
    originals = sorted(DATA.glob("fgnet/images/*"))
    with tempfile.TemporaryDirectory() as scratch:
        tenth = run(fill(Path(scratch) / "tenth", originals, LARGE // 10))
        folder = fill(Path(scratch) / "large", originals, LARGE)
        large, again = run(folder), run(folder)
    print(
        f"{LARGE:,} photos: {large.seconds:.1f} s and {large.megabytes:.0f} MB, which is "
        f"{large.seconds / tenth.seconds:.1f}x the time and {large.megabytes / tenth.megabytes:.2f}x the "
        "memory of a tenth as many"
    )
    print(f"again, with nothing to do: {again.seconds:.2f} s, {again.seconds / large.seconds:.1%}")


if __name__ == "__main__":
    main()
