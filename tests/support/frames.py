"""Small cases frames written out in full, for tests of the analyses."""

import numpy as np
import pandas as pd

from ageaudit.engine.cases.columns import column, column_names
from ageaudit.engine.cases.frame import with_errors


def cases_of(ages, estimates, subjects=None, **columns):
    """An age is a number or a (low, high) pair. `label_x=` names `label.x`; text makes a category."""
    ends = np.array([age if isinstance(age, tuple) else (age, age) for age in ages], dtype=float).reshape(
        -1, 2
    )
    frame = pd.DataFrame({"age_low": ends[:, 0], "age_high": ends[:, 1]})
    frame["subject"] = np.arange(len(frame)) if subjects is None else subjects
    frame["estimate"] = np.array(estimates, dtype=float)
    for key, values in columns.items():
        name = key if "." in key or key.startswith("estimate_") else key.replace("_", ".", 1)
        text = any(isinstance(value, str) for value in values)
        frame[name] = pd.Categorical(values) if text else np.array(values, dtype=float)
    frame.index += 100
    return with_errors(frame)


def shuffled(cases, seed=0):
    """The same photos in another order, with their subjects numbered afresh."""
    rng = np.random.default_rng(seed)
    codes = 7 * rng.permutation(cases["subject"].max() + 1)
    return cases.assign(subject=codes[cases["subject"]]).sample(frac=1, random_state=seed)


def afad(data):
    """The published AFAD estimates as two cases frames: CORAL's and the ordinal baseline's."""
    table = pd.read_csv(next((data / "predictions").glob("*.csv")))
    return tuple(
        cases_of(table["true_age"], table[name], label_gender=table["gender"].tolist())
        for name in ("pred_coral", "pred_ordinal")
    )


def expand(cases):
    """Every attribute as the float columns that the analyses see."""
    return pd.DataFrame({name: column(cases, name) for name in column_names(cases)}, cases.index, copy=False)
