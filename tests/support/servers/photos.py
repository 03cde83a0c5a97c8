"""Small pictures that the servers can tell apart."""

import io
from functools import cache

import numpy as np
from PIL import Image

from ageaudit.engine.demo.drawing import portrait


def noise(seed, width=80, height=80):
    return np.random.default_rng(seed).integers(0, 256, (height, width, 3), dtype=np.uint8)


@cache
def _portrait():
    return portrait(size=96)


def face(seed):
    """One drawn face under a row of noise. A job measures it six times as fast as a picture with no face."""
    return np.vstack([noise(seed, 96, 1), _portrait()])


def encoded(pixels, kind="PNG", **options):
    buffer = io.BytesIO()
    image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def decoded(data):
    return np.asarray(Image.open(io.BytesIO(data)).convert("RGB"))


def labelled_folder(folder, count):
    """Write photos `0.png`, `1.png` and so on, each `face(n)`, and return the label table's path."""
    folder.mkdir()
    for number in range(count):
        (folder / f"{number}.png").write_bytes(encoded(face(number), compress_level=0))
    labels = folder.parent / "labels.csv"
    labels.write_text("file,age\n" + "".join(f"{n}.png,{1 + n % 17}\n" for n in range(count)))
    return labels
