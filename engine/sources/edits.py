"""Recognises edited copies of excluded photos, whatever their names, so that the exclusion covers them."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ageaudit.db import exclusions, images
from ageaudit.db.connection import Connection, transaction

READERS = 4


def remember_excluded(db: Connection) -> None:
    """Store the perceptual hash of each excluded image whose file can still be read."""
    if hashes := _hashes(db, images.excluded_without_hash(db)):
        with transaction(db):
            images.save_perceptual_hashes(db, hashes.items())


def link_new_versions(db: Connection) -> None:
    """Take each new image that looks the same as an excluded one for a version of it."""
    if not exclusions.any_made(db):
        return
    from ageaudit.engine.vision.near_copies import look_alike

    remember_excluded(db)
    excluded = images.excluded_hashes(db)
    new = _hashes(db, images.new_without_hash(db)) if excluded else {}
    with transaction(db):
        for image_id, new_hash in new.items():
            for excluded_id, excluded_hash in excluded.items():
                if look_alike(new_hash, excluded_hash):
                    images.link_versions(db, excluded_id, image_id)


def _hashes(db: Connection, files: dict[int, Path]) -> dict[int, bytes]:
    if not files:
        return {}
    with ThreadPoolExecutor(READERS) as readers:
        hashes = readers.map(_hash, files.values(), [images.sha256_of(db, image) for image in files])
        return {image: found for image, found in zip(files, hashes, strict=True) if found is not None}


def _hash(path: Path, sha256: str) -> bytes | None:
    from ageaudit.engine.vision.decode import BadImage, Picture
    from ageaudit.engine.vision.perceptual_hash import perceptual_hash

    try:
        data = path.read_bytes()
        return perceptual_hash(Picture(data)) if hashlib.sha256(data).hexdigest() == sha256 else None
    except (OSError, BadImage):
        return None
