"""The paper's recipe written the plain way on stock libraries: what ageaudit's speed is compared with."""

from functools import cache

import cv2
import dlib
import numpy as np
from sklearn.cluster import KMeans

from tests.benchmarks.timing import MODELS


@cache
def dlib_models():
    landmarks = MODELS / "shape_predictor_68_face_landmarks.dat"
    return dlib.get_frontal_face_detector(), dlib.shape_predictor(str(landmarks))


def plain_ssd(rgb):
    """The mean colour that SSD keeps, or None."""
    _, bright = cv2.threshold(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), 0, 255, cv2.THRESH_OTSU)
    hue = cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV)[..., 0]
    _, cr, cb = cv2.split(cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb))
    kept = rgb[(bright > 0) & (hue <= 170) & (cr >= 140) & (cr <= 170) & (cb >= 90) & (cb <= 120)]
    return kept.mean(axis=0) if len(kept) else None


def recipe(path):
    """Full decode, SSD, HOG with no upsampling, 68 landmarks, and k-means on the hull's pixels.

    Returns `rgb`, `ssd`, `box` and `fce`; the last two are None without a face.
    """
    detector, predictor = dlib_models()
    rgb = cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)
    result = {"rgb": rgb, "ssd": plain_ssd(rgb), "box": None, "fce": None}
    faces = detector(rgb, 0)
    if faces:
        face = max(faces, key=lambda face: face.width())
        points = np.array([(point.x, point.y) for point in predictor(rgb, face).parts()], np.int32)
        mask = cv2.fillConvexPoly(np.zeros(rgb.shape[:2], np.uint8), cv2.convexHull(points), 1)
        clusters = KMeans(3, random_state=0).fit(rgb[mask > 0].astype(float))
        result["box"] = face.left(), face.top(), face.right(), face.bottom()
        result["fce"] = clusters.cluster_centers_[np.bincount(clusters.labels_).argmax()]
    return result
