"""An imported study of an age gate that lets boys through more often, and criteria files for it."""

import numpy as np
import pandas as pd

from ageaudit.engine.study import Study

LIMITS = """
[[limit]]
metric = "minors_passed"
ages = "13-17"
by = ["label.sex"]
max = 0.1
[[limit]]
metric = "mae"
max = 6
"""


def gate_table(size=2400):
    """Each person has four photos at one age, from 13 to 32. `canary` is in all that is free text."""
    person = np.arange(size) // 4
    age, male = 13 + person % 20, person // 20 % 2 == 1
    estimate = np.round(age + 2 + 5 * male + np.random.default_rng(0).normal(0, 3, size))
    return pd.DataFrame(
        {
            "file": [f"canary_{place}.jpg" for place in range(size)],
            "subject": [f"canary {one}" for one in person],
            "age": age,
            "sex": np.where(male, "male", "female"),
            "room": np.where(person % 3, "Canary A", "Canary B"),
            "model": estimate,
            "yes": (estimate >= 25).astype(int),
            "score": estimate / 100,
            "band": [f"{one - 2:.0f}-{one + 2:.0f}" for one in estimate],
        }
    )


def gate_study(home, size=2400, more_estimates=()):
    """`model`, the range `band`, the decision `yes` and `score` all give the same answers."""
    table, study = gate_table(size), Study.open(home / "study.db")
    more = {f"more_{place}": table["model"] + place % 3 for place in range(len(more_estimates))}
    table.assign(**more).to_csv(home / "canary.csv", index=False)
    estimates = [
        "model",
        "band",
        *(f"{name}={column}" for name, column in zip(more_estimates, more, strict=True)),
    ]
    study.import_table(home / "canary.csv", estimates=estimates, decisions=["yes"], scores=["score"], over=18)
    return study


def criteria_file(path, limits=LIMITS, about=None, settings="threshold = 25"):
    lines = [f"{key} = '''{text}'''" for key, text in (about or {}).items()]
    path.write_text("\n".join([settings, "[about]", *lines, limits]), encoding="utf-8")
    return path
