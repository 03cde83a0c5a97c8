"""Runs the YuNet face detector (Wu, Peng and Yu, 2023) on ONNX Runtime.

OpenCV's `FaceDetectorYN` gives the same rows from the same file, but takes over twice as long.
"""

import re
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
import onnxruntime

from ageaudit.engine.vision.raster import Array

STRIDES = (8, 16, 32)
"""The network answers for each cell of three grids, whose cells are this many pixels wide."""
MOST_OVERLAP = 0.3
"""Of two boxes that overlap by more than this, only the likelier is kept."""
_OUTPUTS = [f"{kind}_{stride}" for kind in ("cls", "obj", "bbox", "kps") for stride in STRIDES]


class YuNet:
    def __init__(self, model: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # Jobs run a process on each core.
        options.enable_cpu_mem_arena = False  # It would keep the memory of the largest picture for good.
        self._session = onnxruntime.InferenceSession(
            _for_any_size(model.read_bytes()), options, providers=["CPUExecutionProvider"]
        )

    def detect(self, rgb: Array, weakest: float) -> Array:
        """A row for each face that scores above `weakest`, the likeliest first.

        It holds the box's left, top, width and height; x and y of the two eyes, the nose and the two
        corners of the mouth; and the score.
        """
        batch = _as_batch(rgb)
        outputs = self._session.run(_OUTPUTS, {"input": batch})
        is_face, is_object, boxes, points = (
            np.concatenate(outputs[start : start + len(STRIDES)], axis=1)[0]
            for start in range(0, len(outputs), len(STRIDES))
        )
        scores = np.sqrt(is_face * is_object).ravel()
        found = np.flatnonzero(scores > weakest)
        cells = _cells(*batch.shape[2:])[found]
        corner, stride = cells[:, :2], cells[:, 2:]
        boxes, points, scores = boxes[found], points[found], scores[found]

        # A cell gives places as offsets from its corner, in strides, and sizes as their logarithms.
        size = np.exp(boxes[:, 2:]) * stride
        top_left = corner + boxes[:, :2] * stride - size / 2
        points = np.tile(corner, 5) + points * stride
        rows = np.concatenate([top_left, size, points, scores[:, None]], axis=1)
        kept = cv2.dnn.NMSBoxes(rows[:, :4].astype(int).tolist(), scores.tolist(), weakest, MOST_OVERLAP)
        return rows[list(kept)]


def _as_batch(rgb: Array) -> Array:
    """Planes of blue, green and red, padded with black to a whole number of the largest cells."""
    height, width = rgb.shape[:2]
    batch = np.zeros((1, 3, height + -height % STRIDES[-1], width + -width % STRIDES[-1]), np.float32)
    batch[0, ::-1, :height, :width] = cv2.split(rgb)
    return batch


@lru_cache(maxsize=32)
def _cells(height: int, width: int) -> Array:
    """The left, top and stride of every cell, in the order of the network's answers."""
    grids = []
    for stride in STRIDES:
        top, left = np.mgrid[0:height:stride, 0:width:stride].reshape(2, -1)
        grids.append(np.column_stack([left, top, np.full_like(left, stride)]))
    return np.concatenate(grids).astype(np.float32)


def _for_any_size(model: bytes) -> bytes:
    """The model without its declared sizes, which are those of a picture of 640 by 640 pixels.

    The network works at any size, but ONNX Runtime holds it to what the file declares. The declarations
    follow the weights, starting with the input's. In each dimension, the tag of protobuf field 1, the size,
    becomes that of field 15, which readers skip. The file is known by its SHA-256, so its layout is fixed.
    """
    start = model.rindex(b"\n\x05input")
    return model[:start] + re.sub(rb"(\n[\x02\x03])\x08", b"\\1\x78", model[start:])
