"""Glasses and a moustache sit where they belong, on a face of any size and at any angle."""

import numpy as np
import pytest
from scipy import ndimage

from ageaudit.engine.demo.drawing import portrait
from ageaudit.engine.vision.decode import Picture
from ageaudit.engine.vision.degrade import degrade
from ageaudit.engine.vision.detectors import Face
from ageaudit.engine.vision.landmarks import landmarks_of
from ageaudit.engine.vision.shape import LEFT_EYE, RIGHT_EYE

BOTH = pytest.mark.parametrize(("factor", "dose"), [("glasses", 2), ("moustache", 100)])


def darkening(factor, dose, width=200, roll=0, centre=(199.5, 199.5)):
    """How much darker each pixel of a plain picture gets, from 0 to 1, and the landmarks."""
    picture = Picture.from_pixels(np.full((400, 400, 3), 200, np.uint8))
    points = landmarks_of(picture, Face(*centre, width, roll, score=1), None)
    after = degrade(picture, (100, 100, 300, 300), factor, dose, sha256="0", landmarks=points)
    return 1 - after.pixels[..., 0] / 200, points


@pytest.mark.parametrize("dose", [1, 2, 4])
def test_rims_go_round_the_eyes_and_are_as_thick_as_the_dose(dose):
    dark, points = darkening("glasses", dose, width=300)
    for eye in (LEFT_EYE, RIGHT_EYE):
        x, y = np.rint(points[eye].mean(axis=0)).astype(int)
        assert dark[y, x] == 0
        # On a plain picture the frame is 30% darker than the face.
        assert dark[y:, x].sum() / 0.3 == pytest.approx(3 * dose, abs=1)
        assert dark[:y, x].max() > 0.2


def test_a_moustache_lies_between_the_nose_and_the_lip():
    dark, points = darkening("moustache", 100)
    y, x = ndimage.center_of_mass(dark)
    assert x == pytest.approx(points[33, 0], abs=2)
    assert points[33, 1] < y < points[51, 1]
    assert not dark[: int(points[29, 1])].any()
    assert not dark[int(points[57, 1]) + 4 :].any()


def test_a_moustache_is_the_same_hairs_and_more():
    thin, full = (darkening("moustache", dose)[0] for dose in (25, 100))
    assert full[thin > 0.02].min() > 0


@BOTH
@pytest.mark.parametrize("roll", [25, 90, 180, -60])
def test_it_turns_clockwise_with_the_face(factor, dose, roll):
    expected = ndimage.rotate(darkening(factor, dose)[0], -roll, reshape=False)
    assert np.corrcoef(darkening(factor, dose, roll=roll)[0].ravel(), expected.ravel())[0, 1] > 0.97


@BOTH
def test_it_covers_the_same_share_of_a_tiny_face(factor, dose):
    small, large = (darkening(factor, dose, width)[0].sum() / width**2 for width in (25, 250))
    assert small == pytest.approx(large, rel=0.1)


@BOTH
def test_the_edge_of_the_photo_only_cuts_it(factor, dose):
    whole, cut = darkening(factor, dose)[0], darkening(factor, dose, centre=(-0.5, 199.5))[0]
    assert cut[:, :200] == pytest.approx(whole[:, 200:], abs=0.011)


@BOTH
def test_a_monochrome_photo_gains_no_colour(factor, dose):
    picture = Picture.from_pixels(portrait(12, 3)[..., :1].repeat(3, axis=2))
    points = landmarks_of(picture, Face(128, 128, 132, 0, score=1), None)
    after = degrade(picture, (62, 62, 194, 194), factor, dose, sha256="0", landmarks=points).pixels
    assert (after != picture.pixels).any()
    assert (after == after[..., :1]).all()
