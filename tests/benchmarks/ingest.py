"""Importing and exporting a wide table as whole processes, against pandas doing the least that it could."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from tests.benchmarks.timing import ageaudit, python

BLOCK = 10_000
PANDAS_IMPORT = "pandas.read_csv(sys.argv[1]).to_sql('photos', sqlite3.connect(sys.argv[2]), index=False)"
PANDAS_EXPORT = "pandas.read_sql('SELECT * FROM photos', sqlite3.connect(sys.argv[1])).to_csv(sys.stdout)"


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


def write_other_table(path, rows):
    """Sixty attributes of another kind: full-precision numbers and small counts, in no order of names."""
    random = np.random.default_rng(1)
    block = pd.DataFrame(random.lognormal(size=(BLOCK, 30))).add_prefix("measure_")
    block = block.join(pd.DataFrame(random.poisson(3, (BLOCK, 30))).add_prefix("count_"))
    header, *lines = block.to_csv(index=False).splitlines()
    with path.open("w") as stream:
        stream.write(f"file,subject,age,model,{header}\n")
        for row, number in enumerate(random.permutation(rows).tolist()):
            age = number % 70
            stream.write(f"{number:x}.jpg,p{number // 3},{age},{age + row % 89 / 10},{lines[row % BLOCK]}\n")


def in_pandas(code, *arguments):
    return python("-c", f"import sqlite3, sys, pandas; {code}", *arguments)


def compare(write, rows):
    with tempfile.TemporaryDirectory() as folder:
        table, ours, theirs = (Path(folder) / name for name in ("table.csv", "study.db", "plain.db"))
        write(table, rows)
        pairs = {
            "import": (
                ageaudit("import", table, "--estimate", "model", "--db", ours),
                in_pandas(PANDAS_IMPORT, table, theirs),
            ),
            "export": (ageaudit("photos", "--format", "csv", "--db", ours), in_pandas(PANDAS_EXPORT, theirs)),
        }
        print(
            f"{write.__name__}, {rows:,} rows: the file is {ours.stat().st_size / theirs.stat().st_size:.2f}x"
        )
        for name, (we, they) in pairs.items():
            print(
                f"  {name}: {we.seconds:.1f} s and {we.megabytes:.0f} MB; pandas {they.seconds:.1f} s and "
                f"{they.megabytes:.0f} MB: {we.seconds / they.seconds:.2f}x the time"
            )


def main():
    compare(write_table, 50_000)
    compare(write_table, 500_000)
    compare(write_other_table, 500_000)


if __name__ == "__main__":
    main()
