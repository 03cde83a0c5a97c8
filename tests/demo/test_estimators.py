from dataclasses import replace

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from ageaudit.engine.demo.cohort import anyone, sitting
from ageaudit.engine.demo.drawing import draw_face, portrait
from ageaudit.engine.demo.estimators import clean, varied
from ageaudit.engine.vision.models import Setup, find_setup
from tests.vision.tools import measured

HARDSHIPS = [{"glasses": True}, {"blur": 2.5}, {"noise": 12}, {"light": 0.4}]


@pytest.fixture(autouse=True)
def one_thread():
    with threadpool_limits(1):
        yield


def mean_errors(setup, **hardship):
    """The mean absolute errors of `clean` and `varied`, on people whom neither has seen."""
    random = np.random.default_rng(1)
    errors = []
    for age in range(1, 26):
        image = draw_face(replace(sitting(anyone(random), age, random), **hardship))
        if box := measured(image, setup).box:
            errors.append([abs(estimator(image, box) - age) for estimator in (clean, varied)])
    assert len(errors) >= (23 if hardship else 25)
    return np.mean(errors, axis=0)


@pytest.mark.parametrize("detector", ["hog", "yunet"])
def test_both_read_good_photos_and_only_one_reads_hard_ones(detector, request):
    setup = Setup(find_setup(request.getfixturevalue("models")).yunet if detector == "yunet" else None, None)
    easy = mean_errors(setup)
    assert (easy < 2).all(), "always guessing 13 would be 6.2 years out"
    hard = np.array([mean_errors(setup, **hardship) for hardship in HARDSHIPS])
    assert (hard[:, 0] > easy[0]).all()
    assert hard[:, 0].mean() > 1.4 * hard[:, 1].mean()


def test_no_face_gives_no_age():
    assert clean(portrait(), None) is None


def test_a_box_at_the_edge():
    assert 0 <= varied(portrait(), (0, 0, 255, 120)) < 60
