"""Make one row of the rows that name the same file."""

import numpy as np
import pandas as pd


def merge_repeats(
    rows: pd.DataFrame, attributes: pd.DataFrame, estimates: pd.DataFrame, problems: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """A value that the rows agree on, or that only one gives, is kept. No row wins by coming first."""
    codes, files = pd.factorize(rows["file"].to_numpy())
    frames = (rows, attributes, estimates, problems)
    if len(files) == len(rows):
        return frames
    first = np.unique(codes, return_index=True)[1]
    repeated = np.flatnonzero(np.bincount(codes)[codes] > 1)
    groups = codes[repeated]

    def settle(frame: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The frame with a row for each file, and where the rows of repeated files differed."""
        merged = frame.take(first).reset_index(drop=True)
        grouped = frame.take(repeated).groupby(groups)
        differ = grouped.nunique() > 1
        for name, agreed in grouped.first().mask(differ).items():
            merged.loc[agreed.index, str(name)] = agreed
        return merged, differ

    merged, differ = settle(rows)
    given = rows.take(repeated).assign(group=groups)
    given = given[given["outcome"] != "unlabelled"]
    labels = given.drop_duplicates(["group", "age_low", "age_high"]).set_index("group")
    for name in ("outcome", "reason"):
        merged.loc[labels.index, name] = labels[name]
    merged["outcome"] = merged["outcome"].fillna("unlabelled")
    conflicts = labels.index[labels.index.duplicated()].unique()
    merged.loc[conflicts, ["age_low", "age_high"]] = np.nan
    merged.loc[conflicts, ["outcome", "reason"]] = ["conflict", "listed more than once, with different ages"]

    estimates, differ = settle(estimates)
    problems = problems.groupby(codes).first().reset_index(drop=True).where(estimates.isna())
    for name in estimates.columns:
        problems.loc[differ.index[differ[name]], name] = "listed more than once, with different estimates"
    return merged, settle(attributes)[0], estimates, problems
