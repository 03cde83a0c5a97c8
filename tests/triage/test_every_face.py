import io

import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import load_sample_images

from ageaudit.engine.vision.decode import Picture
from ageaudit.engine.vision.detect import box_of, find_faces
from ageaudit.engine.vision.detectors import load_detector
from ageaudit.engine.vision.every_face import find_every_face, has_more_frames
from ageaudit.engine.vision.models import find_setup
from tests.support.groups import compose, heads


@pytest.fixture(scope="module")
def yunet(models):
    return find_setup(models).yunet


@pytest.fixture(scope="module")
def people(data, yunet):
    return heads(sorted(data.glob("fgnet/images/*"))[::12], load_detector(yunet))


def count_found(data, placed, yunet):
    picture = Picture(data)
    boxes = [box_of(face, picture.size) for face in find_every_face(picture, yunet)]
    counts = [sum(map(spot.is_in, boxes)) for spot in placed]
    assert max(counts) == 1, "a face was listed twice"
    return sum(counts)


def test_small_faces_beside_a_large_one_in_twelve_megapixels(people, yunet):
    members = [(people[0], 900), *((head, 40) for head in people[1:40])]
    assert count_found(*compose((4000, 3000), members, np.random.default_rng(0)), yunet) >= 38


def test_faces_of_every_size(people, yunet):
    members = list(zip(people, np.geomspace(40, 420, 14).astype(int), strict=False))
    assert count_found(*compose((2600, 2000), members, np.random.default_rng(1)), yunet) == 14


def test_small_faces_without_the_model_file(people):
    members = [(people[0], 200), *((head, 42) for head in people[1:10])]
    assert count_found(*compose((900, 700), members, np.random.default_rng(2)), None) >= 9


def test_a_child_lying_beside_an_upright_adult(people, yunet):
    members = [(people[3], 300), (people[0].rotate(90), 90)]
    assert count_found(*compose((1200, 900), members, np.random.default_rng(3)), yunet) == 2


def test_a_portrait_gets_the_very_box_that_an_audit_gives(data, yunet):
    for file in sorted(data.glob("fgnet/images/*"))[::40]:
        picture = Picture(file.read_bytes())
        assert find_every_face(picture, yunet)[0] == find_faces(picture, load_detector(yunet))[0]


@pytest.mark.parametrize("size", [(1, 1), (3000, 2), (2, 3000), (640, 427)])
def test_no_face(size, yunet):
    file = io.BytesIO()
    Image.fromarray(load_sample_images().images[0]).resize(size).save(file, "PNG")
    assert find_every_face(Picture(file.getvalue()), yunet) == []


@pytest.mark.parametrize(
    ("mode", "cut_off", "expected"), [("RGB", False, True), ("L", False, False), ("RGB", True, False)]
)
def test_a_second_photo_inside_a_jpeg_is_noticed_and_a_depth_map_is_not(mode, cut_off, expected):
    file = io.BytesIO()
    Image.new("RGB", (64, 64)).save(file, "MPO", save_all=True, append_images=[Image.new(mode, (64, 64))])
    data = file.getvalue()
    assert has_more_frames(Picture(data[: data.rindex(b"\xff\xd8")] if cut_off else data)) == expected
