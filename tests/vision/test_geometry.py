import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from ageaudit.engine.demo.drawing import portrait
from ageaudit.engine.vision.geometry import geometry
from ageaudit.engine.vision.shape import MEAN_FACE
from tests.support.measuring import measure
from tests.vision.tools import at_least, opened, turned, values


@pytest.mark.parametrize(
    ("yaw", "pitch", "roll"), [(0, 0, 0), (25, 0, 10), (-30, 0, -100), (0, 15, 0), (20, -15, 5)]
)
def test_pose_of_a_known_head(yaw, pitch, roll):
    posed = Rotation.from_euler("xyz", [-pitch, -yaw, roll], degrees=True).apply(MEAN_FACE)
    pose = geometry(posed[:, :2] * 200 + 300)
    assert [pose[f"face.{name}"] for name in ("yaw", "pitch", "roll")] == pytest.approx(
        [yaw, pitch, roll], abs=2
    )
    # The signs are as the catalogue says: the nose's tip goes right with yaw, and up with pitch.
    if not roll and pitch:
        assert posed[30, 1] < MEAN_FACE[30, 1]
    if yaw > 0:
        assert posed[30, 0] > 0


@pytest.mark.parametrize("roll", [-40, -20, -5, 0, 10, 30])
def test_roll_of_a_drawn_face(best, roll):
    assert values(portrait(roll=roll), best)["face.roll"] == pytest.approx(roll, abs=3)


def test_a_drawn_smile(best):
    calm, glad = (values(portrait(smile=smile), best) for smile in (0, 1))
    assert glad["face.smile"] > calm["face.smile"]
    assert glad["face.mouth_open"] > calm["face.mouth_open"]


def test_drawn_infants_have_rounder_eyes(best):
    assert values(portrait(1), best)["face.eyes_open"] > values(portrait(25), best)["face.eyes_open"]


def test_roll_follows_a_known_rotation(london, fgnet, best):
    photos = [row["picture"].reduced(340) for row in london[::2]] + [
        opened(path).pixels for path in fgnet[::12]
    ]
    errors = []
    for photo in photos:
        before = values(photo, best)["face.roll"]
        errors += [
            abs(values(turned(photo, by), best)["face.roll"] - before - by) for by in (-25, -10, 5, 20)
        ]
    print(f"\nroll's error: median {np.median(errors):.2f}, largest {max(errors):.2f}")
    assert max(errors) < 3


def test_smile_orders_the_london_pairs(london, best):
    smile = {
        (row["subject"], row["expression"]): measure(row["picture"], best).values["face.smile"]
        for row in london
    }
    subjects = {row["subject"] for row in london}
    at_least(0.9, (smile[subject, "smiling"] > smile[subject, "neutral"] for subject in subjects), "smile")


def test_yaw_agrees_with_fgnets_own_points(data, fgnet, best):
    ours, theirs = [], []
    for path in fgnet[::4]:
        points = np.loadtxt(data / "fgnet" / "points" / f"{path.stem.lower()}.pts", skiprows=3, max_rows=68)
        # How far the nose's tip lies along the line from one ear to the other.
        ears = points[14] - points[0]
        theirs.append((points[67] - points[0]) @ ears / (ears @ ears))
        ours.append(measure(opened(path), best).values["face.yaw"])
    print(f"\nyaw against the marked nose: r = {np.corrcoef(ours, theirs)[0, 1]:.2f}")
    assert np.corrcoef(ours, theirs)[0, 1] > 0.85
