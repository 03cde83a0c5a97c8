"""How many minors triage calls adult, at what price in adults, and how early its queue shows them.

A folder may be given as the argument, in which the two audits with `reference` are kept between runs.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from ageaudit import CaseFile, Study
from ageaudit.engine.stats.calibration import Audited, calibrate
from tests.benchmarks.timing import DATA
from tests.support import calibration as simulated

MISS_RATE = 0.05
SPLITS = 500
AUDITS = 40
MIXES = 500


def estimates(folder, name, photos):
    study = Study.open(folder / f"{name}.db")
    if not study.exists():
        study.run(photos, providers="reference")
    return study.cases("reference", attributes=[]).dropna(subset=["estimate", "age"])


def cleared_by(audit, cases):
    ages = audit["age"].to_numpy(int)
    belt = calibrate(
        Audited(ages, ages, audit["estimate"].to_numpy(), audit["subject"].to_numpy()), MISS_RATE
    )
    return belt.ages(cases["estimate"].to_numpy())[0] >= 18


def shares(cases, cleared):
    age = cases["age"].to_numpy()
    return {
        "13 to 17 cleared": cleared[(age >= 13) & (age < 18)].mean(),
        "17 cleared": cleared[age == 17].mean() if (age == 17).any() else np.nan,
        "under 13 cleared": cleared[age < 13].mean(),
        "adults flagged": 1 - cleared[age >= 18].mean(),
        "25 or over flagged": 1 - cleared[age >= 25].mean(),
    }


def compare(title, pairs):
    """Each pair is an audit and the cases that it is used on."""
    rules = {"triage": [], "Challenge 25": []}
    for audit, cases in pairs:
        rules["triage"].append(shares(cases, cleared_by(audit, cases)))
        rules["Challenge 25"].append(shares(cases, cases["estimate"].to_numpy() >= 25))
    for rule, found in rules.items():
        table = pd.DataFrame(found)
        missed = table["13 to 17 cleared"]
        means = ", ".join(f"{name} {share:.1%}" for name, share in table.mean().items())
        print(
            f"{title}, {rule}: {means}; worst split {missed.max():.1%}, {(missed > MISS_RATE).sum()} over 5%"
        )


def halves(cases, random, splits=SPLITS):
    subjects = cases["subject"].unique()
    for split in range(splits):
        is_audited = cases["subject"].isin(random.permutation(subjects)[: (len(subjects) + split % 2) // 2])
        yield cases[is_audited], cases[~is_audited]


def with_places(cases, photos, audit):
    """The cases, each with the place of its photo's largest face in a real queue."""
    case_file = CaseFile.open(audit.with_name(f"case-by-{audit.name}"))
    case_file.triage(photos, provider="reference", audit=audit)
    faces = case_file.queue().query("face == 1")
    places = {Path(file).name: place for place, file in enumerate(faces["file"])}
    return cases.assign(place=[places[Path(file).name] for file in cases["file"]])


def queue_order(title, cases, random):
    """Mixes of 100 minors and 900 adults, drawn with replacement."""
    minors, adults = cases[cases["age"] < 18], cases[cases["age"] >= 18]
    early = []
    for _ in range(MIXES):
        drawn = [
            some.sample(n, replace=True, random_state=random) for some, n in ((minors, 100), (adults, 900))
        ]
        queue = pd.concat(drawn).sort_values("place")
        age, is_early = queue["age"].to_numpy(), np.arange(1000) < 200
        early.append((is_early[age < 13].mean(), is_early[(age >= 13) & (age < 18)].mean()))
    young, teens = np.mean(early, axis=0)
    print(f"{title}: the first fifth holds {young:.1%} of those under 13, and {teens:.1%} of those 13 to 17")


def simulation(random):
    ages, worst = np.arange(18), {}
    for estimator in simulated.ESTIMATORS:
        for mix in simulated.AGE_MIXES:
            for subjects in (40, 200, 2000):
                audits = (simulated.audit(random, estimator, mix, subjects, photos=5) for _ in range(AUDITS))
                limits = [calibrate(audit, MISS_RATE).high[17] for audit in audits]
                missed = np.array([simulated.share_above(estimator, limit, ages) for limit in limits])
                worst[estimator, mix, subjects] = missed.mean(axis=0).max(), missed.max()
    table = pd.DataFrame(worst, index=["worst age, on average", "worst single audit"]).T
    print("Simulated minors called adult, by the audit's subjects:")
    print(table.groupby(level=2).max().map("{:.1%}".format))


def main():
    random = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(sys.argv[1] if sys.argv[1:] else scratch)
        fgnet = estimates(folder, "fgnet", DATA / "fgnet" / "images")
        clap = estimates(folder, "clap", DATA / "clap")
        fgnet = with_places(fgnet, DATA / "fgnet" / "images", folder / "clap.db")
        clap = with_places(clap, DATA / "clap", folder / "fgnet.db")
    compare("FG-NET, half to half", halves(fgnet, random))
    compare("ChaLearn, half to half", halves(clap, random, 200))
    compare("ChaLearn to FG-NET", [(clap, fgnet)])
    compare("FG-NET to ChaLearn", [(fgnet, clap)])
    queue_order("FG-NET", fgnet, random)
    queue_order("ChaLearn", clap, random)
    simulation(random)


if __name__ == "__main__":
    main()
