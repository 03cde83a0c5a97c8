"""What a triage has found in each image, and what remains to be done there."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ageaudit.db.connection import IN_LIST, Connection, dump, scalar, tuples
from ageaudit.db.result import Box, box_text, parse_box
from ageaudit.db.work import Image, Target, is_due


def images_of(db: Connection, files: Sequence[str]) -> list[int]:
    """The ids of the readable images that these files hold."""
    query = (
        f"SELECT DISTINCT image_id FROM photos WHERE file {IN_LIST} AND image_id NOTNULL AND fault IS NULL"
    )
    return [image_id for (image_id,) in tuples(db, query, [dump(files)])]


def photo_sizes(db: Connection) -> list[tuple[Any, ...]]:
    """The path inside the folder, and the size, of each file that is not known to be missing or unusable."""
    return tuples(db, "SELECT path, size FROM photos WHERE size AND fault IS NULL")


def unsearched(db: Connection, search_id: int, image_ids: Sequence[int]) -> list[int]:
    """Those of the images that are still to be searched for faces. Each gets a target for that result."""
    ids = [dump(image_ids)]
    db.execute("INSERT OR IGNORE INTO targets (image_id, box) SELECT value, '' FROM json_each(?)", ids)
    query = f"""SELECT image_id FROM targets t
        WHERE image_id {IN_LIST} AND box = '' AND {is_due(search_id)} ORDER BY image_id"""
    return [image_id for (image_id,) in tuples(db, query, ids)]


def count_due_faces(db: Connection, step_id: int, image_ids: Sequence[int]) -> dict[int, int]:
    """For each of the images where a step is due, on how many faces."""
    query = f"""SELECT image_id, count(*) FROM triage_faces f
        WHERE image_id {IN_LIST} AND {is_due(step_id, "f.target_id")} GROUP BY image_id"""
    return dict(tuples(db, query, [dump(image_ids)]))


def count_uploads(db: Connection, step_id: int, *, each_face: bool) -> int:
    """The images with a face that a service has not answered or, if each is sent alone, those faces."""
    return int(
        scalar(
            db,
            f"""SELECT count(DISTINCT {"target_id" if each_face else "image_id"}) FROM triage_faces f
            WHERE {is_due(step_id, "f.target_id")}
            AND EXISTS (SELECT 1 FROM photos WHERE image_id = f.image_id AND fault IS NULL)""",
        )
    )


def whole_image(db: Connection, image_id: int) -> Target | None:
    """The target that stands for the whole image, unless no readable file holds it any longer."""
    query = """SELECT t.id, i.sha256, s.path, p.path FROM photos p JOIN sources s ON s.id = p.source_id
        JOIN images i ON i.id = p.image_id JOIN targets t ON t.image_id = i.id AND t.box = ''
        WHERE p.image_id = ? AND p.fault IS NULL LIMIT 1"""
    for target_id, sha256, folder, path in tuples(db, query, [image_id]):
        return Target(target_id, Image(image_id, sha256, Path(os.fsdecode(folder), os.fsdecode(path))), None)
    return None


def due_faces(db: Connection, step_id: int, image: Image) -> list[Target]:
    query = f"""SELECT t.id, t.box FROM triage_faces f JOIN targets t ON t.id = f.target_id
        WHERE f.image_id = ? AND {is_due(step_id)} ORDER BY number"""
    return [Target(target_id, image, parse_box(box)) for target_id, box in tuples(db, query, [image.id])]


def save_faces(db: Connection, image_id: int, faces: Sequence[tuple[Box, int]]) -> list[int]:
    """Store each face's box and tilt, largest first, in place of earlier ones. Returns their targets' ids."""
    db.execute("DELETE FROM triage_faces WHERE image_id = ?", [image_id])
    target_ids = []
    for number, (box, tilt) in enumerate(faces, 1):
        face = [image_id, box_text(box)]
        db.execute("INSERT OR IGNORE INTO targets (image_id, box) VALUES (?, ?)", face)
        target_ids.append(scalar(db, "SELECT id FROM targets WHERE image_id = ? AND box = ?", face))
        left, top, right, bottom = box
        db.execute(
            "INSERT OR IGNORE INTO triage_faces VALUES (?, ?, ?, ?, ?)",
            [target_ids[-1], image_id, number, min(right - left, bottom - top), tilt],
        )
    return target_ids


def drop_outdated_faces(db: Connection, search_id: int) -> None:
    """Forget the faces that another detector found. Their answers stay, for boxes that are found again."""
    db.execute(f"DELETE FROM triage_faces WHERE {is_due(search_id, 'triage_faces.target_id')}")
