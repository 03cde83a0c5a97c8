"""Keeps the built-in prompts' vectors on disk, so that workers never load the text tower."""

import hashlib
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np

from ageaudit.engine.vision.appearance.encoder import embed_texts
from ageaudit.engine.vision.appearance.pinned import IDENTITY
from ageaudit.engine.vision.appearance.prompts import TEXTS, Prompts
from ageaudit.engine.vision.models import user_cache
from ageaudit.engine.vision.raster import Array

FILE_NAME = "prompts-" + hashlib.sha256(repr((IDENTITY, TEXTS)).encode()).hexdigest()[:16] + ".npy"


@cache
def load_prompts(model_folder: Path) -> Prompts:
    """The built-in prompts, embedded now if no copy is stored. Call it once before workers start.

    The copy goes beside the model, or into the user's cache if the model's folder is read-only.
    """
    paths = [model_folder / FILE_NAME, user_cache() / FILE_NAME]
    for path in paths:
        with suppress(OSError, ValueError, EOFError):  # It is absent or cut short.
            return Prompts(np.load(path))
    vectors = embed_texts(TEXTS, model_folder)
    for path in paths:
        with suppress(OSError):
            _save(vectors, path)
            break
    return Prompts(vectors)


def _save(vectors: Array, path: Path) -> None:
    """Write, then rename, so that nobody ever finds half a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        written = Path(scratch) / path.name
        np.save(written, vectors)
        written.replace(path)
