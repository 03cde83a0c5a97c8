"""What the model is shown. These tests need no model."""

import io

import numpy as np
import pytest
from PIL import Image

from ageaudit.engine.vision.appearance.encoder import SIDE, head_pixels, shows_hair
from ageaudit.engine.vision.decode import Picture

NOISE = np.random.default_rng(0).integers(0, 256, (600, 500, 3), dtype=np.uint8)


def turned_clockwise(pixels, box, quarters):
    for _ in range(quarters):
        left, top, right, bottom = box
        pixels, box = np.rot90(pixels, -1), (len(pixels) - bottom, left, len(pixels) - top, right)
    return pixels, box


@pytest.mark.parametrize("quarters", range(4))
def test_the_model_sees_only_the_head_and_sees_it_upright(quarters):
    # The box is 200 wide, so the square is 310 wide, and its centre is 84 below the box's top.
    expected = Image.fromarray(NOISE[129:439, 45:355]).resize((SIDE, SIDE), Image.Resampling.BICUBIC)
    pixels, box = turned_clockwise(NOISE, (100, 200, 300, 400), quarters)
    assert np.array_equal(head_pixels(Picture.from_pixels(pixels), box, 90 * quarters - 10), expected)


@pytest.mark.parametrize("box", [(0, 0, 499, 599), (499, 599, 499, 599), (0, 0, 0, 0)])
def test_a_box_at_the_edge_still_gives_a_head(box):
    assert head_pixels(Picture.from_pixels(NOISE), box, 0).shape == (SIDE, SIDE, 3)


def test_a_large_photo_is_decoded_small():
    file = io.BytesIO()
    Image.new("RGB", (4000, 3000)).save(file, "JPEG")
    picture = Picture(file.getvalue())
    head_pixels(picture, (1000, 1000, 2200, 2200), 0)
    assert list(picture._copies) == [8]


@pytest.mark.parametrize("quarters", range(4))
@pytest.mark.parametrize(("top", "expected"), [(59, False), (61, True)])
def test_hair_is_shown_only_with_room_above_the_brows(quarters, top, expected):
    pixels, box = turned_clockwise(NOISE, (100, top, 300, top + 200), quarters)
    assert shows_hair(pixels.shape[1::-1], box, 90 * quarters) is expected
