"""Every command as a whole process, on imported studies of 60 attributes and up to a million rows."""

import sys
import tempfile
from pathlib import Path

from tests.benchmarks.ingest import write_table
from tests.benchmarks.timing import ageaudit
from tests.support import loopback

CRITERIA = """threshold = 25
[[limit]]
metric = "minors_passed"
by = ["label.flag_1"]
max = 0.5
[[limit]]
metric = "mae_gap"
by = ["label.flag_1"]
max = 9
"""
COMMANDS = [
    "import {table} --estimate model",
    "status --help",
    "status",
    "accuracy",
    "accuracy --by label.measure_1",
    "correlations",
    "correlations --errors high --method spearman",
    "outliers --age 12 --attribute label.measure_1",
    "findings",
    "findings --outcome signed",
    "slices",
    "whatif --reject label.measure_1>1",
    "coverage",
    "gate",
    "gate --threshold 25 --tries 3 --per-person",
    "gate --tradeoff",
    "gaps --by label.flag_1",
    "accuracy --by label.kind_1 --by age_band",
    "findings --outcome passed --threshold 20",
    "check --criteria {table}.toml",
    "figure tradeoff {table}.pdf",
    "compare model model",
    "check --max-mae 9",
    "report {table}.html",
    "photos",
    "photos --format csv",
    "exclude set/0/7.jpg --reason test",
    "findings",
]


def main(*sizes):
    sizes = sizes or (10_000, 1_000_000)
    loopback.confine()
    print(f"{'seconds and peak MB':48}" + "".join(f"{rows:>16,}" for rows in sizes))
    with tempfile.TemporaryDirectory() as scratch:
        tables = [Path(scratch) / f"{rows}.csv" for rows in sizes]
        for table, rows in zip(tables, sizes, strict=True):
            write_table(table, rows)
            Path(f"{table}.toml").write_text(CRITERIA)
        for command in COMMANDS:
            runs = [ageaudit(*command.format(table=table).split(), "--db", f"{table}.db") for table in tables]
            cells = "".join(f"{run.seconds:10.2f}{run.megabytes:6.0f}" for run in runs)
            print(f"{command.format(table='TABLE'):48}{cells}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
