"""Makes the cases from the photos and every source's rows. The same inputs always give the same cases."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ageaudit.engine.sources.faces import with_shared_boxes

REPLACED = "the file was replaced after the import, which is about the earlier image"
_LAST_RESORT = {"missing": 1, "unlabelled": 2}
"""Rows with these outcomes count only where no other gives an age, whatever their source's rank."""


@dataclass(frozen=True)
class Cases:
    frame: pd.DataFrame
    """file, box, photo_id, image_id, subject, age_low, age_high, outcome and reason, by file and box."""
    links: pd.DataFrame
    """For each case, by its place in `frame`, the rows about it: case, rank, label_id and superseded."""
    disagreements: int
    """The cases for which some source gives another age than the one in use."""


def make_cases(
    photos: pd.DataFrame, rows: pd.DataFrame, corrections: Sequence[tuple[Any, ...]] = ()
) -> Cases:
    """`photos` has id, image_id, fault and fault_reason, by file.

    `rows` has the columns of the study's `labels`, and these:
        source_id: The row's source.
        rank: Where sources disagree, the lowest rank counts.
        in_folder: It is one of a folder's own labels, and not imported.
        is_response: It holds a service's saved response.
        superseded: Its table has been imported again, so it gives estimates and nothing else.

    Each of `corrections` is a file, an image's id or None, a box and the age that the user gave it.
    """
    rows = _without_replaced_images(rows, photos)
    rows = with_shared_boxes(rows)
    frame, case_of_row = _distinct_cases(photos, rows)
    rows = rows.assign(case=case_of_row)[case_of_row >= 0]
    labels = rows[~rows["superseded"]]
    frame, disagreements = _with_labels(frame, labels)
    frame = _with_corrections(frame, photos, corrections)
    frame = _with_files(frame, photos, labels)
    linked = rows[rows["outcome"] != "missing"]
    frame = _with_duplicates(frame, linked)
    return Cases(frame, _links(frame, linked), disagreements)


def _without_replaced_images(rows: pd.DataFrame, photos: pd.DataFrame) -> pd.DataFrame:
    """A row that is bound to one image says nothing about another that has taken its name."""
    bound = rows[rows["image_id"].notna()]
    bound = bound[bound["file"].isin(photos.index)]
    outdated = bound.index[
        photos["image_id"].reindex(bound["file"]).to_numpy() != bound["image_id"].to_numpy()
    ]
    if outdated.empty:
        return rows
    rows = rows.copy()
    rows.loc[outdated, ["outcome", "reason"]] = ["missing", REPLACED]
    return rows.drop(outdated[rows.loc[outdated, "age_low"].isna()])


def _distinct_cases(photos: pd.DataFrame, rows: pd.DataFrame) -> tuple[pd.DataFrame, NDArray[Any]]:
    """A case for each file and box that is named, and each other file. Also each row's case, or -1."""
    present = photos.index[photos["fault"] != "missing"]
    unnamed = present[~present.isin(rows["file"][~rows["superseded"]])] if len(present) else present
    files = np.concatenate([rows["file"].to_numpy(object), np.array(unnamed, dtype=object)])
    boxes = np.concatenate([rows["box"].to_numpy(object), np.full(len(unnamed), "", dtype=object)])
    brings_case = np.concatenate([~rows["superseded"].to_numpy(), np.ones(len(unnamed), dtype=bool)])

    file_codes, file_names = pd.factorize(files)
    in_order = np.array(sorted(range(len(file_names)), key=file_names.tolist().__getitem__), dtype=int)
    box_codes, box_names = pd.factorize(boxes, sort=True)
    keys = np.argsort(in_order)[file_codes] * len(box_names) + box_codes
    distinct, first = np.unique(keys[brings_case], return_index=True)
    frame = pd.DataFrame({"file": files[brings_case][first], "box": boxes[brings_case][first]}, dtype=object)
    return frame, pd.Index(distinct).get_indexer(pd.Index(keys[: len(rows)]))


def _with_labels(frame: pd.DataFrame, labels: pd.DataFrame) -> tuple[pd.DataFrame, int]:
    """Each case's age comes from its best row, and its subject from the best row that names one."""
    last_resort = np.select(
        [labels["outcome"] == outcome for outcome in _LAST_RESORT], [*_LAST_RESORT.values()]
    )
    labels = labels.iloc[
        np.lexsort([labels["image_id"].isna().to_numpy(), labels["rank"].to_numpy(), last_resort])
    ]
    best = labels.drop_duplicates("case").set_index("case").reindex(frame.index)
    subjects = labels.dropna(subset="subject").drop_duplicates("case").set_index("case")["subject"]
    frame = frame.assign(
        subject=subjects.reindex(frame.index),
        age_low=best["age_low"],
        age_high=best["age_high"],
        outcome=best["outcome"].fillna("unlabelled"),
        reason=best["reason"].where(best["outcome"].notna(), "no label gives its age"),
    )

    given = labels[labels["outcome"] == "ok"]
    used = best[["age_low", "age_high", "rank", "source_id"]].loc[given["case"]].set_axis(given.index)
    differs = (given["age_low"] != used["age_low"]) | (given["age_high"] != used["age_high"])
    differs &= used["age_low"].notna()
    equals = differs & (given["rank"] == used["rank"]) & (given["source_id"] != used["source_id"])
    conflicts = given["case"][equals].unique()
    frame.loc[conflicts, ["age_low", "age_high"]] = np.nan
    frame.loc[conflicts, ["outcome", "reason"]] = ["conflict", "two label tables give it different ages"]
    return frame, given["case"][differs & ~equals].nunique()


def _with_corrections(
    frame: pd.DataFrame, photos: pd.DataFrame, corrections: Sequence[tuple[Any, ...]]
) -> pd.DataFrame:
    if not corrections:
        return frame
    given = pd.DataFrame(corrections, columns=["file", "image_id", "box", "age"]).astype({"image_id": float})
    holders = photos["image_id"].dropna().reset_index()
    bound = given.drop(columns="file").dropna(subset="image_id").merge(holders, on="image_id")
    by_file = pd.concat([given[given["image_id"].isna()], bound]).drop_duplicates(
        ["file", "box"], keep="last"
    )
    ages = frame[["file", "box"]].merge(by_file.astype({"file": object, "box": object}), how="left")["age"]
    return frame.assign(
        age_low=ages.fillna(frame["age_low"]),
        age_high=ages.fillna(frame["age_high"]),
        outcome=frame["outcome"].mask(ages.notna(), "ok"),
        reason=frame["reason"].mask(ages.notna()),
    )


def _with_files(frame: pd.DataFrame, photos: pd.DataFrame, labels: pd.DataFrame) -> pd.DataFrame:
    """A fault in the file overrides the label. An imported row, though, needs no file."""
    photo = photos.reindex(frame["file"]).set_axis(frame.index)
    absent = photo["id"].isna() | (photo["fault"] == "missing")
    imported = frame.index.isin(labels["case"][~labels["in_folder"] & (labels["outcome"] != "missing")])
    fault = photo["fault"].mask(absent, "missing").mask(absent & imported)
    reason = photo["fault_reason"].fillna("labelled, but there is no such file")
    return frame.assign(
        photo_id=photo["id"],
        image_id=photo["image_id"].mask(absent & imported),
        outcome=frame["outcome"].mask(fault.notna(), fault),
        reason=frame["reason"].mask(fault.notna(), reason),
    )


def _with_duplicates(frame: pd.DataFrame, linked: pd.DataFrame) -> pd.DataFrame:
    """Of identical files, one counts: the one that most imports name, and then the first by name."""
    usable = frame[(frame["outcome"] == "ok") & frame["image_id"].notna()]
    copies = usable[usable.duplicated(["image_id", "box"], keep=False)]
    if copies.empty:
        return frame
    in_force = linked[~linked["in_folder"] & ~linked["superseded"]].drop_duplicates(["case", "source_id"])
    imports = in_force["case"].value_counts().reindex(copies.index, fill_value=0)
    copies = copies.iloc[np.argsort(-imports.to_numpy(), kind="stable")]
    groups = copies.groupby(["image_id", "box"], sort=False)
    is_first = groups.cumcount() == 0
    disputed = (groups["age_low"].transform("nunique") > 1) | (groups["age_high"].transform("nunique") > 1)
    second = copies["file"].mask(is_first).groupby([copies["image_id"], copies["box"]]).transform("first")
    reason = "the same bytes as " + groups["file"].transform("first").mask(is_first, second)

    frame = frame.copy()
    repeats, conflicts = copies.index[~is_first & ~disputed], copies.index[disputed]
    frame.loc[repeats, "outcome"], frame.loc[repeats, "reason"] = "duplicate", reason[repeats]
    frame.loc[conflicts, "outcome"] = "conflict"
    frame.loc[conflicts, "reason"] = reason[conflicts] + ", and the copies differ in age"
    return frame


def _links(frame: pd.DataFrame, linked: pd.DataFrame) -> pd.DataFrame:
    """Each case's own rows and, if it counts, any imported row that names another copy of its image."""
    # Where one source has several rows for a case, the one most closely tied to its image is used.
    bound_to_image, named_only, names_a_copy = 0, 1, 2
    own = linked[["case", "id", "source_id", "rank", "superseded"]].assign(
        distance=np.where(linked["image_id"].isna(), named_only, bound_to_image)
    )
    with_image = frame[frame["image_id"].notna()].reset_index(names="case")[
        ["case", "image_id", "box", "outcome"]
    ]
    counted = with_image[with_image["outcome"] == "ok"]
    others = with_image[with_image["outcome"] != "ok"].merge(
        counted, on=["image_id", "box"], suffixes=("", "_to")
    )
    of_copies = own[~linked["in_folder"]].merge(others[["case", "case_to"]], on="case")
    of_copies = of_copies.assign(case=of_copies["case_to"], distance=names_a_copy).drop(columns="case_to")

    links = pd.concat([own, of_copies], ignore_index=True)
    links = links.iloc[np.lexsort([links["id"], links["distance"], links["rank"], links["case"]])]
    links = links.drop_duplicates(["case", "source_id"])
    links = links.assign(rank=links.groupby("case").cumcount(), label_id=links["id"])
    return links[["case", "rank", "label_id", "superseded"]]
