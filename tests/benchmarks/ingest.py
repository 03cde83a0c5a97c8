"""Time and memory to read a wide table of estimates, and to match its paths to photos.

Run as `python -m tests.benchmarks.ingest`. Times are CPU seconds. Memory is the process's peak so far.
"""

import resource
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from ageaudit.engine.ingest.labels import read_labels
from ageaudit.engine.ingest.options import LabelOptions
from ageaudit.engine.ingest.paths import match_paths

BLOCK = 10_000


def write_table(path, rows):
    """Sixty attributes: 48 numbers with some gaps, 8 categories and 4 flags."""
    random = np.random.default_rng(0)
    block = pd.DataFrame(random.normal(size=(BLOCK, 48)).round(4)).add_prefix("measure_")
    block = block.mask(random.random(block.shape) < 0.02)
    for at in range(8):
        block[f"kind_{at}"] = random.choice(["indoor", "outdoor", "studio", "scan"], BLOCK)
    for at in range(4):
        block[f"flag_{at}"] = random.random(BLOCK) < 0.3
    header, *lines = block.to_csv(index=False).splitlines()
    with path.open("w") as stream:
        stream.write(f"file,subject,age,model,{header}\n")
        for row, (age, error) in enumerate(random.uniform((0, 0), (60, 6), (rows, 2))):
            stream.write(f"set/{row // 1000}/{row}.jpg,s{row // 4},{age:.0f},{age + error:.6f},")
            stream.write(lines[row % BLOCK] + "\n")


def timed(name, rows, work, *arguments, **options):
    start = time.process_time()
    result = work(*arguments, **options)
    seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"{name:<28}{rows:>10,}{seconds:>9.2f}{peak:>9.2f}")
    return result


def measure(path, rows):
    write_table(path, rows)
    labels = timed("read_labels", rows, read_labels, path, LabelOptions(), estimates=["model"])
    assert labels.attributes.shape == (rows, 60)
    files = labels.rows["file"].tolist()
    windows = ["D:\\cases\\" + file.replace("/", "\\") for file in files]
    assert timed("match exact paths", rows, match_paths, files, files) == files
    assert timed("match Windows paths", rows, match_paths, windows, files) == files
    del labels
    timed("pandas read_csv alone", rows, pd.read_csv, path)


def main():
    print(f"{'work':<28}{'rows':>10}{'seconds':>9}{'peak GB':>9}")
    with tempfile.TemporaryDirectory() as folder:
        for rows in (100_000, 1_000_000):
            measure(Path(folder) / "estimates.csv", rows)


if __name__ == "__main__":
    main()
