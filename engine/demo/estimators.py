"""The demo's two age estimators, as `py:` provider functions.

Both are the same model, fitted on drawn people who are not in the cohort. They differ only in the photos
that they learnt from, so every error in the demo is one that a model really made.
"""

from functools import cache

import cv2
import numpy as np
from sklearn.kernel_ridge import KernelRidge

from ageaudit.engine.demo.cohort import OLDEST, anyone, sitting, with_hardships
from ageaudit.engine.demo.drawing import draw_face
from ageaudit.engine.vision.boxes import Box
from ageaudit.engine.vision.raster import Array, grey_of, resized

TRAINING_SEED = 2020
TRAINING_FACES = 600
CROPS_EACH = 4
SIDE, CELLS = 112, 8


def clean(image: Array, box: Box | None) -> float | None:
    """Has seen only sharp, well-lit faces without glasses."""
    return _estimate(image, box, hardships=0)


def varied(image: Array, box: Box | None) -> float | None:
    """Has also seen glasses, blur, noise and darkness."""
    return _estimate(image, box, hardships=0.3)


def _estimate(image: Array, box: Box | None, *, hardships: float) -> float | None:
    if box is None:
        return None
    left, top, right, bottom = box
    features = _features(grey_of(image), (left + right) / 2, (top + bottom) / 2, right - left)
    return round(max(float(_fitted(hardships).predict(features[None])[0]) + OLDEST / 2, 0), 1)


@cache
def _fitted(hardships: float) -> KernelRidge:
    random = np.random.default_rng(TRAINING_SEED)
    size = 256
    rows, ages = [], []
    for age in np.linspace(0.5, OLDEST + 2, TRAINING_FACES):
        look = with_hardships(sitting(anyone(random), age, random), random, share=hardships)
        grey = grey_of(draw_face(look, size=size))
        width = look.width * size
        # Detectors place their boxes loosely, so the model learns from loose ones.
        for _ in range(CROPS_EACH):
            x, y = size / 2 + random.normal(0, 0.035, 2) * width
            rows.append(_features(grey, x, y, width * random.normal(1, 0.07)))
            ages.append(age - OLDEST / 2)
    features = np.array(rows)
    model = KernelRidge(alpha=0.01, kernel="rbf", gamma=0.25 / features.var(axis=0).sum())
    return model.fit(features, ages)


def _features(grey: Array, x: float, y: float, width: float) -> Array:
    """How strong the edges are in four directions, in each cell of a grid over the face."""
    side = max(round(width * 1.2), 1)
    face = resized(cv2.getRectSubPix(grey, (side, side), (x, y)), SIDE / side).astype(np.float32)
    across, down = cv2.Sobel(face, -1, 1, 0), cv2.Sobel(face, -1, 0, 1)
    edges = cv2.merge([np.abs(edge) for edge in (across, down, across + down, across - down)])
    cells = cv2.resize(edges, (CELLS, CELLS), interpolation=cv2.INTER_AREA)
    features: Array = np.sqrt(cells.ravel(), dtype=np.float64)
    return features
