"""Each factor does what it says, more with each dose, and alike on faces of any size."""

import subprocess
import sys
from itertools import pairwise

import cv2
import numpy as np
import pytest
from scipy import ndimage

from ageaudit.engine.demo.drawing import portrait
from ageaudit.engine.errors import AuditError
from ageaudit.engine.steps.registry import measure_kinds
from ageaudit.engine.vision.decode import Picture
from ageaudit.engine.vision.degrade import degrade
from ageaudit.engine.vision.factors import CONTROL, FACTORS, doses
from ageaudit.engine.vision.models import find_setup
from ageaudit.engine.vision.shape import LEFT_EYE, MEAN_FACE
from tests.support.measuring import measure

FACE, BOX = portrait(12, 3), (62, 62, 194, 194)
GREY = np.full((256, 256, 3), 128, np.uint8)


def degraded(factor, dose, pixels=FACE, box=BOX, seed=0):
    left, top, right, bottom = box
    points = MEAN_FACE[:, :2] * max(right - left, 1) + ((left + right) / 2, (top + bottom) / 2)
    picture = degrade(Picture.from_pixels(pixels), box, factor, dose, sha256=f"{seed:x}", landmarks=points)
    assert (picture.pixels.shape, picture.pixels.dtype) == (pixels.shape, np.uint8)
    return picture.pixels


def distance(a, b):
    return np.abs(a.astype(float) - b).mean()


def test_doses_begin_with_one_control_and_ignore_order_and_repeats():
    assert doses(["greyscale"]) == [CONTROL, ("greyscale", 50), ("greyscale", 100)]
    assert doses(["roll", "blur", "roll"]) == doses(["blur", "roll"])
    assert doses([]) == doses(list(FACTORS))


def test_an_unknown_factor_is_refused_with_the_choices():
    with pytest.raises(AuditError, match="smudge") as refusal:
        doses(["smudge"])
    assert "cover_eyes" in refusal.value.hint


def test_listing_the_factors_loads_nothing_heavy():
    code = "import sys, ageaudit.engine.vision.factors; print(*{'numpy', 'cv2', 'PIL'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_the_control_is_the_same_pixels_without_the_file():
    original = Picture(cv2.imencode(".jpg", FACE)[1].tobytes())
    control = degrade(original, BOX, *CONTROL, sha256="0")
    assert control.data is None
    assert np.array_equal(control.pixels, original.pixels)


@pytest.mark.parametrize("factor", FACTORS.values(), ids=FACTORS)
class TestEveryFactor:
    def test_is_described(self, factor):
        assert factor.meaning
        assert set(factor.attributes) <= {
            one.name for kind in measure_kinds().values() for one in kind.attributes
        }

    def test_changes_more_with_each_dose(self, factor):
        changes = [distance(degraded(factor.name, dose), FACE) for dose in (0, *factor.doses)]
        assert changes[0] == 0
        assert all(less < more for less, more in pairwise(changes))

    def test_is_repeatable(self, factor):
        assert np.array_equal(*(degraded(factor.name, factor.doses[-1], seed=7) for _ in range(2)))

    def test_is_as_strong_on_a_large_face(self, factor):
        changes = []
        for times in (2, 6):
            pixels = cv2.resize(FACE, None, fx=times, fy=times, interpolation=cv2.INTER_CUBIC)
            after = degraded(factor.name, factor.doses[-1], pixels, tuple(times * side for side in BOX))
            seen = (cv2.resize(one, (128, 128), interpolation=cv2.INTER_AREA) for one in (after, pixels))
            changes.append(distance(*seen))
        assert changes[1] == pytest.approx(changes[0], rel=0.15)

    @pytest.mark.parametrize(("shape", "box"), [((1, 1), (0, 0, 0, 0)), ((9, 900), (0, 0, 899, 8))])
    def test_copes_with_odd_pictures(self, factor, shape, box):
        for dose in factor.doses:
            degraded(factor.name, dose, np.full((*shape, 3), 90, np.uint8), box)


@pytest.mark.parametrize("factor", ["blur", "noise", "darken", "brighten", "greyscale"])
def test_the_matching_attributes_move_as_declared(factor, models):
    pictures = (Picture.from_pixels(degraded(factor, dose)) for dose in (0, FACTORS[factor].doses[-1]))
    before, after = (measure(picture, find_setup(models)).values for picture in pictures)
    for attribute, direction in FACTORS[factor].attributes.items():
        assert np.sign(after[attribute] - before[attribute]) == direction


@pytest.mark.parametrize("dose", [1, 4])
def test_blur_matches_scipy(dose):
    sigma = 1.32 * dose
    expected = ndimage.gaussian_filter(FACE.astype(float), (sigma, sigma, 0), mode="mirror")
    assert distance(degraded("blur", dose), expected) < 0.5


def test_noise_has_the_dose_as_its_deviation_and_follows_the_seed():
    noisy = degraded("noise", 16, GREY)
    assert (noisy.mean(), noisy.std()) == pytest.approx((128, 16), abs=0.3)
    assert not np.array_equal(noisy, degraded("noise", 16, GREY, seed=1))


def test_a_stop_halves_the_light():
    # sRGB level 188 is half of white's light.
    assert degraded("darken", 1, np.full_like(GREY, 255))[0, 0, 0] == 188
    assert degraded("brighten", 1, np.full_like(GREY, 188))[0, 0, 0] == 255


def test_roll_turns_about_the_face_and_both_ways():
    pixels = np.zeros_like(GREY)
    pixels[79:82, 139:142] = 255
    angles = set()
    for seed in range(8):
        y, x = ndimage.center_of_mass(degraded("roll", 20, pixels, (60, 40, 140, 120), seed)[..., 0])
        assert np.hypot(x - 100, y - 80) == pytest.approx(40, abs=0.2)
        angles.add(round(np.degrees(np.arctan2(y - 80, x - 100))))
    assert angles == {-20, 20}


@pytest.mark.parametrize("cut", [0, 80])
@pytest.mark.parametrize(
    ("factor", "covered"), [("cover_eyes", [True, False]), ("cover_mouth", [False, True])]
)
def test_a_bar_covers_its_feature_alone_also_on_a_cropped_face(factor, covered, cut):
    after = degraded(factor, FACTORS[factor].doses[0], GREY[cut:], (62, max(62 - cut, 0), 194, 194 - cut))
    features = [MEAN_FACE[LEFT_EYE, :2].mean(axis=0), MEAN_FACE[48:, :2].mean(axis=0)]
    places = (np.array(features) * 132 + (128, 128 - cut)).astype(int)
    assert [after[y, x, 0] != 128 for x, y in places] == covered


@pytest.mark.parametrize("roll", [30, 90, 180, -90])
@pytest.mark.parametrize("factor", ["cover_eyes", "cover_mouth"])
def test_a_bar_turns_clockwise_with_the_face(factor, roll):
    upright = degraded(factor, 30, GREY)[..., 0] != 128
    expected = ndimage.rotate(upright, -roll, reshape=False, order=0)
    picture = degrade(Picture.from_pixels(GREY), BOX, factor, 30, sha256="0", roll=roll)
    covered = picture.pixels[..., 0] != 128
    assert (covered & expected).sum() / (covered | expected).sum() > 0.9
