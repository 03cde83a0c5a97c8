"""Make one row of the rows that name the same face: the same file, with the same box or with none."""

import numpy as np
import pandas as pd

from ageaudit.engine.ingest.estimates import Estimates


class _Repeats:
    """Which rows of a table belong together. Faces are numbered in order of their first row."""

    def __init__(self, faces: np.ndarray) -> None:
        self.faces = faces
        self.first_rows = np.unique(faces, return_index=True)[1]
        self.rows = np.flatnonzero(np.bincount(faces)[faces] > 1)

    def differ(self, frame: pd.DataFrame) -> pd.DataFrame:
        """For each repeated face, the columns in which its rows give different values."""
        return frame.take(self.rows).groupby(self.faces[self.rows]).nunique() > 1

    def merged(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The frame with one row for each face. A value that its rows disagree on is missing."""
        merged = frame.take(self.first_rows).reset_index(drop=True)
        given = frame.take(self.rows).groupby(self.faces[self.rows]).first()
        for name, agreed in given.mask(self.differ(frame)).items():
            merged.loc[agreed.index, str(name)] = agreed
        return merged


def merge_repeats(
    rows: pd.DataFrame, attributes: pd.DataFrame, estimates: Estimates
) -> tuple[pd.DataFrame, pd.DataFrame, Estimates]:
    """A value that the rows agree on, or that only one gives, is kept. No row wins by coming first."""
    keys = rows["file"]
    if rows["box"].notna().any():
        keys = keys + "\n" + rows["box"].fillna("")
    faces, different = pd.factorize(keys.to_numpy())
    if len(different) == len(rows):
        return rows, attributes, estimates
    repeats = _Repeats(faces)
    return _merged_rows(rows, repeats), repeats.merged(attributes), _merged_estimates(estimates, repeats)


def _merged_rows(rows: pd.DataFrame, repeats: _Repeats) -> pd.DataFrame:
    merged = repeats.merged(rows)
    given = rows.take(repeats.rows).assign(face=repeats.faces[repeats.rows])
    given = given[given["outcome"] != "unlabelled"]
    ages = given.drop_duplicates(["face", "age_low", "age_high"]).set_index("face")
    for name in ("outcome", "reason"):
        merged.loc[ages.index, name] = ages[name]
    merged["outcome"] = merged["outcome"].fillna("unlabelled")
    conflicts = ages.index[ages.index.duplicated()].unique()
    merged.loc[conflicts, ["age_low", "age_high"]] = np.nan
    merged.loc[conflicts, ["outcome", "reason"]] = ["conflict", "listed more than once, with different ages"]
    merged["box"] = rows["box"].take(repeats.first_rows).reset_index(drop=True)  # None stays None
    return merged


def _merged_estimates(estimates: Estimates, repeats: _Repeats) -> Estimates:
    values, lows, highs = map(repeats.merged, (estimates.values, estimates.lows, estimates.highs))
    problems = estimates.problems.groupby(repeats.faces).first().reset_index(drop=True).where(values.isna())
    for name, differs in repeats.differ(estimates.values).items():
        problems.loc[differs.index[differs], str(name)] = "listed more than once, with different estimates"
    has_range = values[lows.columns].notna() & lows.notna() & highs.notna()
    return Estimates(values, lows.where(has_range), highs.where(has_range), problems)
