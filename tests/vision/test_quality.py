from itertools import pairwise

import numpy as np
import pytest

from ageaudit.engine.demo.drawing import portrait
from ageaudit.engine.vision.decode import Picture
from tests.support.measuring import measure
from tests.vision.tools import at_least, blurred, encoded, lit, noisy, opened, scaled, scene, values


@pytest.fixture(params=["drawn", "real"])
def faces(request):
    """Photos whose faces are some 130 to 280 pixels wide."""
    if request.param == "drawn":
        return [portrait(2 + 3 * seed, seed, tone=seed / 7, size=384) for seed in range(8)]
    london, fgnet = request.getfixturevalue("london"), request.getfixturevalue("fgnet")
    return [row["picture"].reduced(450) for row in london[::2]] + [opened(path).pixels for path in fgnet[::8]]


@pytest.mark.parametrize(
    ("name", "change", "doses"),
    [
        ("face.blur", blurred, (0, 1.5, 3, 5)),
        ("face.noise", noisy, (0, 5, 10, 20)),
        ("face.exposure", lit, (0.4, 0.7, 1, 1.3)),
        ("face.under_exposed", lit, (1, 0.7, 0.4)),
    ],
)
def test_a_measure_rises_with_its_dose(faces, best, name, change, doses):
    series = ([values(change(face, dose), best).get(name, np.nan) for dose in doses] for face in faces)
    at_least(0.95, (all(a < b for a, b in pairwise(one)) for one in series), f"{name} rises")


def test_noise_does_not_make_a_blurred_face_read_as_sharp(faces, best):
    def blur(pixels):
        return values(pixels, best).get("face.blur", np.nan)

    at_least(0.95, (blur(noisy(blurred(face, 3), 10)) > blur(face) for face in faces), "blurred and noisy")


def test_the_same_holds_with_no_model_file(setup):
    face = portrait(size=384)
    clean = values(face, setup)
    assert values(noisy(blurred(face, 3), 10), setup)["face.blur"] > 1.15 * clean["face.blur"]
    assert values(noisy(face, 15), setup)["face.noise"] > 1.5 * clean["face.noise"]
    assert values(lit(face, 0.5), setup)["face.exposure"] == pytest.approx(
        clean["face.exposure"] / 2, rel=0.05
    )


def test_a_plain_background_is_not_blur(setup):
    face = portrait()
    on_a_wall = values(scene((900, 700), (face, 300, 200)), setup)
    assert on_a_wall["face.blur"] == pytest.approx(values(face, setup)["face.blur"], rel=0.07)


def test_lighting(best):
    face = portrait()
    even = values(face, best)
    side_lit = (face * np.linspace(0.1, 1, 256)[:, None]).astype(np.uint8)
    assert even["face.lighting_asymmetry"] < 0.02
    for pixels in (side_lit, np.rot90(side_lit)):
        assert values(pixels, best)["face.lighting_asymmetry"] > 0.1
    assert even["face.over_exposed"] < 0.01 < 0.3 < values(lit(face, 1.7), best)["face.over_exposed"]
    assert values(face // 2 + 100, best)["face.contrast"] < 0.6 * even["face.contrast"]
    assert values(lit(face, 0.5), best)["face.contrast"] == pytest.approx(even["face.contrast"], rel=0.05)


def test_halving_a_photo_leaves_its_blur(london, best):
    changes = []
    for row in london:
        full = measure(row["picture"], best).values
        half = measure(Picture(encoded(scaled(row["picture"].pixels, 0.5), quality=95)), best).values
        assert half["face.size"] == pytest.approx(full["face.size"] / 2, rel=0.05)
        changes.append(abs(half["face.blur"] / full["face.blur"] - 1))
    print(f"\nhalving moves blur by at most {max(changes):.1%}")
    assert max(changes) < 0.1


def test_dark_skin_is_neither_blur_nor_under_exposure(london, setup):
    def median(ethnicity, name):
        rows = [row for row in london if row["ethnicity"] == ethnicity]
        return np.median([measure(row["picture"], setup).values[name] for row in rows])

    names = ("skin.lightness", "face.under_exposed", "face.blur")
    dark, light = ({name: median(group, name) for name in names} for group in ("black", "white"))
    print(f"\ndark {dark}\nlight {light}")
    assert dark["skin.lightness"] < light["skin.lightness"] - 10
    assert abs(dark["face.under_exposed"] - light["face.under_exposed"]) < 0.05
    assert dark["face.blur"] < 1.05 * light["face.blur"]
