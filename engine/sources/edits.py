"""Recognises edited copies of excluded photos, whatever their names, so that the exclusion covers them."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

from ageaudit.db import exclusions, images, perceptual_hashes, photos
from ageaudit.db.connection import Connection, transaction

READERS = 4
FILES_AT_ONCE = 1_000

Hashes = Mapping[int, bytes]
"""Perceptual hashes, by the id of their image."""


def cover_measured(db: Connection) -> None:
    """Have the latest exclusions cover the measured photos that look the same. This opens hardly a file."""
    if excluded := _excluded_hashes(db, only_latest=True):
        _link(db, excluded, perceptual_hashes.measured(db))
        with transaction(db):
            exclusions.apply(db)


def cover_all(db: Connection) -> None:
    """Have the latest exclusions cover every photo that looks the same, as they must before any upload."""
    latest = exclusions.not_compared(db)
    if not latest:
        return
    if excluded := _excluded_hashes(db, only_latest=True):
        _link(db, excluded, perceptual_hashes.measured(db))
        _link(db, excluded, _read(db, perceptual_hashes.unmeasured_files(db)))
        _link_crops(db, only_new=False)
    with transaction(db):
        exclusions.mark_compared(db, latest)
        exclusions.apply(db)


def link_new_versions(db: Connection) -> None:
    """Take each new image that looks the same as an excluded one for a version of it."""
    if excluded := _excluded_hashes(db, only_latest=False):
        _link(db, excluded, _read(db, perceptual_hashes.new_files(db)))
        _link_crops(db, only_new=True)


def remember(db: Connection, image_id: int, path: Path) -> None:
    """Store the hash of an image that no photo has yet, inside the caller's transaction."""
    if found := _hash(path, images.sha256_of(db, image_id)):
        perceptual_hashes.save(db, [(image_id, found)])


def _link_crops(db: Connection, *, only_new: bool) -> None:
    """A hash does not survive cropping, so the likeliest edits get a closer and much slower look."""
    for excluded_id, image_id, *files in images.successors_of_excluded(db, only_new=only_new):
        if _overlap([photos.path_of(db, file) for file in files]):
            with transaction(db):
                images.link_versions(db, excluded_id, image_id)


def _overlap(paths: list[Path | None]) -> bool:
    from ageaudit.engine.vision.decode import BadImage, Picture
    from ageaudit.engine.vision.overlap import overlap

    try:
        return overlap(*(Picture(path.read_bytes()) for path in paths if path))
    except (OSError, BadImage):
        return False


def _excluded_hashes(db: Connection, *, only_latest: bool) -> Hashes:
    """These are stored with the image, so that they outlast its file and its measures."""
    if not exclusions.any_made(db):
        return {}
    with transaction(db):
        perceptual_hashes.keep_measured_of_excluded(db)
    for hashes in _read(db, perceptual_hashes.excluded_files_without_hash(db)):
        with transaction(db):
            perceptual_hashes.save(db, hashes.items())
    return perceptual_hashes.of_excluded(db, only_latest=only_latest)


def _link(db: Connection, excluded: Hashes, others: Iterable[Hashes]) -> None:
    from ageaudit.engine.vision.near_copies import alike_among

    for hashes in others:
        if pairs := [(first, second) for first, second in alike_among(excluded, hashes) if first != second]:
            with transaction(db):
                for excluded_id, image_id in pairs:
                    images.link_versions(db, excluded_id, image_id)


def _read(db: Connection, files: Mapping[int, Path]) -> Iterator[Hashes]:
    """In parts, the hash of each image whose file still holds it."""
    remaining = iter(files)
    with ThreadPoolExecutor(READERS) as readers:
        while part := list(islice(remaining, FILES_AT_ONCE)):
            hashes = readers.map(
                _hash, [files[one] for one in part], [images.sha256_of(db, one) for one in part]
            )
            yield {image: found for image, found in zip(part, hashes, strict=True) if found}


def _hash(path: Path, sha256: str) -> bytes | None:
    from ageaudit.engine.vision.decode import BadImage, Picture
    from ageaudit.engine.vision.perceptual_hash import perceptual_hash

    try:
        data = path.read_bytes()
        return perceptual_hash(Picture(data)) if hashlib.sha256(data).hexdigest() == sha256 else None
    except (OSError, BadImage):
        return None
