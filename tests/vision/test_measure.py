import math
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ageaudit.engine.demo.drawing import portrait
from ageaudit.engine.vision.decode import Picture
from ageaudit.engine.vision.models import Setup
from tests.support.measuring import ATTRIBUTES, measure
from tests.vision.tools import at_least, encoded, lit, measured, sepia, values

TYPES = {"number": float, "flag": bool, "category": str}


def check_accounts(result):
    assert sorted([*result.values, *result.missing]) == sorted(attribute.name for attribute in ATTRIBUTES)
    assert all(result.missing.values())
    for attribute in ATTRIBUTES:
        if attribute.name in result.values:
            value = result.values[attribute.name]
            assert type(value) is TYPES[attribute.kind], attribute.name
            assert attribute.kind != "number" or math.isfinite(value), attribute.name


def test_a_good_photo_has_every_attribute(best):
    result = measure(Picture(encoded(portrait())), best)
    check_accounts(result)
    assert (result.outcome, result.reason, result.missing) == ("ok", None, {})


def test_what_needs_a_model_file_says_so():
    result = measured(portrait(), Setup(None, None))
    check_accounts(result)
    needs_landmarks = ("yaw", "pitch", "roll", "eyes_open", "mouth_open", "smile")
    assert result.missing == {
        **{f"face.{name}": "needs the landmark model" for name in needs_landmarks},
        "face.profile": "needs the YuNet model",
        "image.jpeg_quality": "not a JPEG",
    }


@settings(max_examples=40)
@given(st.integers(0, 130), st.integers(0, 130), st.integers(1, 256), st.sampled_from([0.02, 0.3, 1, 4]))
def test_any_crop_and_light_gives_values_or_reasons(best, left, top, side, gain):
    pixels = lit(portrait()[top : top + side, left:], gain)
    for setup in (best, Setup(None, None)):
        check_accounts(measured(pixels, setup))


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_measures_do_not_depend_on_what_was_read_or_measured_before(setup, kind):
    content = encoded(portrait(size=1400, noise=5), kind)
    first = measure(Picture(content), setup)
    measured(portrait(3, size=100)[:, :80], setup)
    used = Picture(content)
    assert used.pixels.shape == (1400, 1400, 3)
    used.reduced(700)
    assert measure(used, setup) == first


@pytest.mark.parametrize("quality", [10, 50, 75, 92, 100])
def test_jpeg_quality(best, quality):
    assert (
        measure(Picture(encoded(portrait(), quality=quality)), best).values["image.jpeg_quality"] == quality
    )


@pytest.mark.parametrize("tone", [0, 0.5, 1])
def test_monochrome_photos_have_no_skin_tone_and_dark_colour_ones_do(setup, tone):
    face = portrait(tone=tone)
    for pixels in (sepia(face), face[..., [1, 1, 1]]):
        result = measure(Picture(encoded(pixels)), setup)
        assert result.values["image.greyscale"]
        assert not any(name.startswith("skin.") for name in result.values)
        assert result.missing["skin.lightness"] == result.missing["skin.ssd_red"] == "the photo is monochrome"
    assert "skin.lightness" in values(lit(face, 0.3), setup)


def test_real_colour_and_monochrome_photos(london, best):
    photos = [row["picture"].reduced(340) for row in london]
    at_least(1, (not values(lit(photo, 0.25), best)["image.greyscale"] for photo in photos), "dark colour")
    toned = (measure(Picture(encoded(sepia(photo))), best) for photo in photos)
    at_least(1, (result.values["image.greyscale"] for result in toned), "sepia")


def test_measuring_is_silent_and_loads_only_what_it_uses(best):
    code = f"""
import sys
from pathlib import Path
from ageaudit.engine.demo.drawing import portrait
from ageaudit.engine.vision import decode, models
from tests.support.measuring import measure
setup = models.Setup(Path({str(best.yunet)!r}), None)
assert measure(decode.Picture.from_pixels(portrait()), setup).outcome == "ok"
assert not {{"dlib", "sklearn", "pandas"}} & set(sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, cwd=Path(__file__).parents[2])
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_the_manual_names_every_attribute(request):
    page = (request.config.rootpath / "docs" / "measures.md").read_text()
    assert [attribute.name for attribute in ATTRIBUTES if f"`{attribute.name}`" not in page] == []
