import math
from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import load_sample_images

from ageaudit.engine.demo.drawing import portrait
from ageaudit.engine.vision.boxes import overlap
from ageaudit.engine.vision.decode import Picture
from ageaudit.engine.vision.detect import box_of, face_in_box, find_faces
from ageaudit.engine.vision.detectors import Face, load_detector
from ageaudit.engine.vision.models import Setup
from tests.vision.tools import at_least, centre, measured, opened, scaled, scene


@pytest.mark.parametrize(("age", "tone"), [(1, 0), (6, 1), (14, 0.5), (25, 0.8)])
def test_the_box_is_a_square_on_the_face(setup, age, tone):
    left, top, right, bottom = box = measured(portrait(age, tone=tone), setup).box
    assert all(type(edge) is int for edge in box)
    assert right - left == pytest.approx(bottom - top, abs=1)
    assert right - left == pytest.approx(0.52 * 256, rel=0.15)
    assert centre(box) == pytest.approx((128, 128), abs=14)


def test_the_box_does_not_depend_on_the_landmark_model(best):
    face = portrait(roll=15)
    assert measured(face, best).box == measured(face, Setup(best.yunet, None)).box


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_photo_stored_on_its_side_is_measured_like_an_upright_one(setup, quarters):
    photo = scene((400, 300), (portrait(), 20, 30))
    upright, result = measured(photo, setup), measured(np.rot90(photo, -quarters), setup)
    x, y = centre(upright.box)
    expected = {1: (300 - y, x), 2: (400 - x, 300 - y), 3: (y, 400 - x)}[quarters]
    assert centre(result.box) == pytest.approx(expected, abs=12)
    for name in ("face.blur", "face.exposure", "skin.lightness", "skin.fce_red"):
        assert result.values[name] == pytest.approx(upright.values[name], rel=0.05)
    if setup.landmarks:
        assert abs(math.remainder(result.values["face.roll"] - 90 * quarters, 360)) < 3


def test_a_tight_crop(setup):
    left, top, right, bottom = measured(portrait(width=0.98, size=200), setup).box
    assert 0 <= left < 40 and 0 <= top < 40 and 160 < right < 200 and 160 < bottom < 200


def test_a_small_face_in_a_large_photo(setup):
    result = measured(scene((4000, 3000), (portrait(size=300), 3000, 500)), setup)
    assert centre(result.box) == pytest.approx((3150, 650), abs=20)
    assert result.values["face.blur"] == pytest.approx(
        measured(portrait(), setup).values["face.blur"], rel=0.1
    )


@pytest.mark.parametrize("wall", [(720, 400), (2000, 1500)])
@pytest.mark.parametrize(("other", "outcome"), [(340, "many_faces"), (220, "many_faces"), (130, "ok")])
def test_a_second_face_counts_from_half_the_width(setup, wall, other, outcome):
    photo = scene(wall, (portrait(size=360), 0, 20), (portrait(20, 1, size=other), 370, 40))
    result = measured(photo, setup)
    assert result.outcome == outcome
    assert ("face.blur" in result.values) == (outcome == "ok")
    if other < 300:
        assert centre(result.box) == pytest.approx((180, 200), abs=20)


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (900, 2), (300, 400)])
def test_no_face(setup, shape):
    grain = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    for pixels in (grain, np.zeros_like(grain), np.full_like(grain, 255)):
        result = measured(pixels, setup)
        assert (result.outcome, result.box) == ("no_face", None)
        assert result.missing["face.blur"] == result.reason == "no face was found"
        assert result.values["image.width"] == shape[1]


@pytest.mark.parametrize(
    ("folder", "with_yunet", "without"), [("fgnet/images", 0.99, 0.985), ("fairface/val", 0.99, 0.8)]
)
def test_real_faces_are_found(data, setup, folder, with_yunet, without):
    detector = load_detector(setup.yunet)
    found = [find_faces(opened(path), detector) for path in sorted((data / folder).iterdir())]
    at_least(with_yunet if setup.yunet else without, map(bool, found), f"found in {folder}")
    at_least(0.995, (abs(faces[0].roll) < 60 for faces in found if faces), "and taken as upright")


def test_scenery_is_seldom_taken_for_a_face(setup):
    crops = [
        photo[top : top + 260, left : left + 260]
        for photo in load_sample_images().images
        for top in (0, 160)
        for left in range(0, 380, 75)
    ]
    at_least(0.95, (measured(crop, setup).outcome == "no_face" for crop in crops), "scenery with no face")


def test_real_photos_stored_on_their_side(fgnet, best):
    right = []
    for number, path in enumerate(fgnet[::5]):
        pixels, quarters = opened(path).pixels, number % 3 + 1
        upright, result = measured(pixels, best).values, measured(np.rot90(pixels, -quarters), best).values
        right.append(abs(math.remainder(result["face.roll"] - upright["face.roll"] - 90 * quarters, 360)) < 3)
    at_least(0.98, right, "roll of sideways and upside-down photos")


def test_both_detectors_draw_the_same_box_on_real_faces(fgnet, best):
    offsets = []
    for picture in map(opened, fgnet[::8]):
        found = [find_faces(picture, load_detector(yunet)) for yunet in (best.yunet, None)]
        if all(found):
            yunet, hog = (np.array(box_of(faces[0], picture.size)) for faces in found)
            offsets.append((yunet - hog) / (hog[2] - hog[0]))
    assert np.abs(np.median(offsets, axis=0)).max() < 0.03


def test_real_pairs_and_real_small_faces(london, setup):
    faces = [row["picture"].reduced(400) for row in london[::6]]
    pairs = [scene((900, 600), (faces[0], 0, 100), (scaled(face, 0.7), 500, 200)) for face in faces[1:]]
    assert {measured(pair, setup).outcome for pair in pairs} == {"many_faces"}
    for face in faces[:3]:
        assert centre(measured(scene((3000, 2000), (face, 300, 1200)), setup).box) == pytest.approx(
            (500, 1420), abs=40
        )


def test_a_profile_is_flagged_and_not_measured(data, best):
    results = [measured(opened(path).pixels, best) for path in sorted(data.glob("fairface/val/*"))[:60]]
    profiles = [result for result in results if result.values.get("face.profile")]
    assert 2 <= len(profiles) <= 12
    for result in profiles:
        assert result.outcome == "ok" and result.box
        assert result.missing["face.yaw"] == result.missing["face.blur"] == "the face is in profile"


def test_overlap_is_intersection_over_union():
    assert overlap((0, 0, 10, 10), (5, 0, 15, 10)) == 50 / 150
    assert overlap((0, 0, 10, 10), (0, 0, 10, 10)) == 1
    assert overlap((0, 0, 10, 10), (20, 20, 30, 30)) == overlap((5, 5, 5, 5), (5, 5, 5, 5)) == 0


@pytest.fixture
def pair(setup):
    """A large face around (400, 400), and one around (1500, 900) that the first search is too coarse for."""
    picture = Picture.from_pixels(
        scene((2000, 1500), (portrait(size=800), 0, 0), (portrait(size=160), 1420, 820))
    )
    detector = load_detector(setup.yunet)
    return picture, detector, find_faces(picture, detector)


@pytest.mark.parametrize("reach", [25, 45, 150])
def test_a_tight_or_loose_box_finds_a_small_face_that_was_missed(pair, reach):
    picture, detector, found = pair
    assert len(found) == 1
    face = face_in_box(picture, detector, (1500 - reach, 900 - reach, 1500 + reach, 900 + reach), found)
    assert (face.x, face.y) == pytest.approx((1500, 900), abs=12)
    assert face.width == pytest.approx(0.52 * 160, rel=0.2)


@pytest.mark.parametrize("box", [(320, 320, 480, 480), (190, 190, 610, 610), (-200, -200, 1100, 1600)])
def test_a_box_on_a_found_face_gives_that_very_face(pair, box):
    picture, detector, found = pair
    assert face_in_box(picture, detector, box, found) is found[0]


@pytest.mark.parametrize(
    "box", [(900, 100, 1200, 400), (3000, 0, 3100, 100), (400, 400, 400, 400), (5, 5, 6, 6)]
)
def test_a_box_with_no_face_in_it(pair, box):
    picture, detector, found = pair
    assert face_in_box(picture, detector, box, found) is None


def test_a_face_too_small_to_measure_keeps_its_box_and_has_no_measures(best):
    tiny, small = (measured(scaled(portrait(), width / 133), best) for width in (14, 30))
    assert tiny.outcome == "ok" and tiny.box
    for name in ("face.smile", "face.blur", "face.profile", "skin.monk"):
        assert tiny.missing[name] == "the face is too small"
        assert name in small.values


def test_a_doubtful_candidate_counts_only_if_a_second_look_is_clear(best):
    """The detector is made to doubt a real face, and to see a doubtful one on the bare wall."""
    yunet = load_detector(best.yunet)

    def doubting(pixels):
        height, width = pixels.shape[:2]
        if height == width == 2 * yunet.best_width:
            return yunet.scan(pixels)
        chance = Face(width / 2, height / 2, width / 6, 0, 0.75)
        return [chance, *(replace(face, score=0.75) for face in yunet.scan(pixels))]

    detector = replace(yunet, scan=doubting)
    assert find_faces(Picture.from_pixels(scene((1200, 900))), detector) == []
    (face,) = find_faces(Picture.from_pixels(scene((1200, 900), (portrait(), 20, 20))), detector)
    assert (face.x, face.y) == pytest.approx((148, 148), abs=20)
