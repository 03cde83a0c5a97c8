"""YuNet on ONNX Runtime, against OpenCV's own implementation."""

import cv2
import numpy as np
import pytest

from ageaudit.engine.vision.decode import Picture
from ageaudit.engine.vision.yunet import YuNet


@pytest.mark.parametrize("size", [(160, 160), (250, 97), (700, 330)])
@pytest.mark.parametrize("weakest", [0.15, 0.7])
def test_it_gives_the_rows_that_opencv_gives(data, best, size, weakest, capfd):
    portraits = [Picture(path.read_bytes()).shrunk(4) for path in sorted(data.glob("london/*/*.jpg"))[:3]]
    rgb = cv2.resize(np.hstack(portraits[: round(size[0] / size[1])]), size)
    bgr = np.pad(rgb[..., ::-1], [(0, -size[1] % 32), (0, -size[0] % 32), (0, 0)])
    opencv = cv2.FaceDetectorYN.create(str(best.yunet), "", bgr.shape[1::-1], score_threshold=weakest)
    expected = opencv.detect(bgr)[1]

    assert len(expected) >= round(size[0] / size[1])
    np.testing.assert_allclose(YuNet(best.yunet).detect(rgb, weakest), expected, atol=1e-3)
    assert capfd.readouterr().err == ""


def test_a_blank_picture_has_no_rows(best):
    assert YuNet(best.yunet).detect(np.zeros((1, 1, 3), np.uint8), 0.7).shape == (0, 15)
