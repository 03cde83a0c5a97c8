import math

import cv2
import numpy as np
import pytest
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

from ageaudit.engine.demo.drawing import portrait
from ageaudit.engine.vision.decode import Picture
from ageaudit.engine.vision.detect import find_faces
from ageaudit.engine.vision.detectors import load_detector
from ageaudit.engine.vision.landmarks import Head, cut_heads
from ageaudit.engine.vision.shape import MEAN_FACE
from ageaudit.engine.vision.skin import skin, ssd
from tests.benchmarks.baseline import plain_ssd
from tests.support.measuring import measure
from tests.vision.tools import encoded, opened, values


@pytest.fixture(params=["drawn", "real"])
def pictures(request):
    if request.param == "drawn":
        return [Picture(encoded(portrait(seed=seed, tone=seed / 7, size=900, noise=3))) for seed in range(8)]
    london, fgnet = request.getfixturevalue("london"), request.getfixturevalue("fgnet")
    return [Picture(row["picture"].data) for row in london] + [opened(path) for path in fgnet[::3]]


def flat(colour):
    return skin(Head(np.full((146, 146, 3), colour, np.uint8), MEAN_FACE[:, :2] * 112 + 73, 112))


def test_ssd_is_within_two_levels_of_the_plain_full_size_recipe(pictures):
    gaps = []
    for picture in pictures:
        ours, plain = list(ssd(picture).values()), plain_ssd(picture.pixels)
        assert bool(ours) == (plain is not None)
        if ours:
            gaps.append(np.abs(plain - ours).max())
    print(f"\nSSD on {len(gaps)}: median gap {np.median(gaps):.2f}, largest {max(gaps):.2f}")
    assert max(gaps) < 2


def test_ssd_is_missing_when_its_gate_keeps_nothing(best):
    result = measure(Picture.from_pixels(portrait() & np.array([63, 255, 255], np.uint8)), best)
    assert result.missing["skin.ssd_red"] == "no pixel passed SSD's colour gate"


def test_fce_agrees_with_scikit_learn_from_the_same_start(pictures, best):
    gaps = []
    for picture in pictures:
        [head] = cut_heads([(picture, find_faces(picture, load_detector(best.yunet))[0])], best.landmarks)
        hull = cv2.convexHull(head.points.round().astype(np.int32))
        colours = head.rgb[cv2.fillConvexPoly(np.zeros(head.rgb.shape[:2], np.uint8), hull, 1) > 0].astype(
            float
        )
        if np.ptp(colours, axis=1).max() == 0:
            continue
        start = [third.mean(axis=0) for third in np.array_split(colours[colours.sum(axis=1).argsort()], 3)]
        with threadpool_limits(1):
            fit = KMeans(3, init=np.array(start), n_init=1, tol=0).fit(colours)
        theirs = fit.cluster_centers_[np.bincount(fit.labels_).argmax()]
        ours = [skin(head)[f"skin.fce_{channel}"] for channel in ("red", "green", "blue")]
        gaps.append(np.abs(theirs - ours).max())
    print(f"\nFCE on {len(gaps)}: median gap {np.median(gaps):.2f}, over 5: {sum(gap > 5 for gap in gaps)}")
    assert np.median(gaps) < 1
    assert np.mean(np.array(gaps) > 5) < 0.15, "clusters that nearly tie can swap, but only now and then"


@pytest.mark.parametrize(
    ("colour", "tile", "group"),
    [("f4f2f5", 1, "1-5"), ("f1e7c3", 15, "11-15"), ("efe2ad", 16, "16-21"), ("794d30", 29, "29-36")],
)
def test_von_luschan_tiles(colour, tile, group):
    tone = flat(list(bytes.fromhex(colour)))
    assert (tone["skin.von_luschan"], tone["skin.von_luschan_group"]) == (tile, group)


def test_apparent_tone_by_the_cie_formulas():
    colour = np.array([0xA0, 0x7E, 0x56])
    linear = ((colour / 255 + 0.055) / 1.055) ** 2.4
    xyz = [[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]] @ linear
    x, y, z = np.cbrt(xyz / (0.9505, 1, 1.089))
    lightness, a, b = 116 * y - 16, 500 * (x - y), 200 * (y - z)
    tone = flat(colour)
    assert tone["skin.monk"] == 6
    assert tone["skin.lightness"] == pytest.approx(lightness, abs=0.3)
    assert tone["skin.hue"] == pytest.approx(math.degrees(math.atan(b / a)), abs=0.6)
    assert tone["skin.ita"] == pytest.approx(math.degrees(math.atan((lightness - 50) / b)), abs=0.6)


def test_apparent_tone_orders_drawn_skin_and_ignores_the_background(setup):
    tones = [values(portrait(tone=tone), setup) for tone in (0, 0.33, 0.66, 1)]
    for name, sign in {"skin.lightness": -1, "skin.ita": -1, "skin.fce_red": -1, "skin.monk": 1}.items():
        assert (sign * np.diff([tone[name] for tone in tones]) > 0).all(), name
    other = values(portrait(tone=1, outfit=3), setup)
    assert other["skin.lightness"] == pytest.approx(tones[-1]["skin.lightness"], abs=1)
