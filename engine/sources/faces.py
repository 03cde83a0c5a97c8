"""Which rows of different sources are about the same face of a photo."""

import pandas as pd

from ageaudit.db.result import parse_box
from ageaudit.engine.vision.boxes import best_match


def with_shared_boxes(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows, where all that are about one face have the same `box`.

    A response that was saved for a whole photo gave its largest face. That need not be the one in a box that
    the labels have gained since, so the row is left out until the responses are imported again.
    """
    of_largest = rows["is_response"] & rows["box"].isna()
    boxes = _shared_boxes(rows[~of_largest] if of_largest.any() else rows)
    rows = rows.assign(box=boxes.reindex(rows.index, fill_value=""))
    if not of_largest.any():
        return rows
    boxed = rows["box"] != ""
    only_boxed = rows["file"].isin(rows["file"][boxed]) & ~rows["file"].isin(
        rows["file"][~boxed & ~of_largest]
    )
    return rows[~(of_largest & only_boxed)]


def _shared_boxes(rows: pd.DataFrame) -> pd.Series:
    """Each row's box, or that of the same face in a source of higher rank; '' for none.

    A vendor's boxes never equal the label's exactly, and a table with one row for a photo needs none.
    """
    boxes = rows["box"].fillna("")
    if not (boxes != "").any():
        return boxes
    boxed = rows.assign(box=boxes)[rows["file"].isin(rows["file"][boxes != ""])]
    shared = boxed[boxed.groupby("file")["rank"].transform("nunique") > 1].sort_values("rank", kind="stable")

    by_file: dict[str, dict[int, list[tuple[int, str]]]] = {}
    for row, file, rank, box in zip(shared.index, shared["file"], shared["rank"], shared["box"], strict=True):
        by_file.setdefault(file, {}).setdefault(rank, []).append((row, box))
    changes = {}
    for first, *later in (by_rank.values() for by_rank in by_file.values()):
        faces = list(dict.fromkeys(box for _, box in first))
        for source_rows in later:
            free = faces[:]
            for row, box in source_rows:
                face = _same_face(box, free, only_one=len(faces) == len(source_rows) == 1)
                if face is None:
                    faces.append(box)
                else:
                    free.remove(face)
                    changes[row] = face
    boxes.loc[list(changes)] = list(changes.values())
    return boxes


def _same_face(box: str, faces: list[str], *, only_one: bool) -> str | None:
    if box in faces:
        return box
    wanted = parse_box(box)
    if only_one and (wanted is None or faces == [""]):
        return faces[0]
    candidates = {parsed: face for face in faces if (parsed := parse_box(face))}
    found = wanted and best_match(wanted, list(candidates))
    return candidates[found] if found else None
