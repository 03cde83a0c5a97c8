"""How often a real study yields a finding once its attributes are shuffled, so that none can be true.

Run as `python -m tests.benchmarks.shuffled_findings STUDY PROVIDER [SHUFFLES]`.
"""

import sys
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from ageaudit.engine.reading.reader import Reader
from tests.benchmarks.false_findings import FIRST_SEED, any_found, covers
from tests.support.simulate import shuffle_attributes
from tests.support.tables import findings


def main(study, provider, shuffles="300"):
    cases = Reader(Path(study)).read(lambda view: view.cases(provider, {}))
    ways = {"between subjects": False}
    if cases["subject"].duplicated().any():
        # This way leaves any true difference between subjects in place, so it errs on the high side.
        ways["within subjects"] = True
    for way, within in ways.items():
        seeds = range(FIRST_SEED, FIRST_SEED + int(shuffles))
        tables = [findings(shuffle_attributes(cases, seed=seed, within=within)) for seed in seeds]
        found = np.mean([any_found(table) for table in tables])
        error = np.sqrt(found * (1 - found) / len(tables))
        covered = np.mean([hit for table in tables for hit in covers(table, 0)])
        print(
            f"{way}: any finding {found:.1%} (standard error {error:.1%}), covers 0 {covered:.1%}", flush=True
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        main(*sys.argv[1:])
