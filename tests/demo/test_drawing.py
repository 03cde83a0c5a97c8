from dataclasses import fields, replace

import numpy as np
import pytest

from ageaudit.engine.demo.drawing import Look, draw_face, portrait


def test_the_same_look_gives_the_same_pixels():
    face = portrait(7, 3, size=100, noise=5)
    assert (face.shape, face.dtype) == ((100, 100, 3), np.uint8)
    assert (face == draw_face(Look(age=7, seed=3, noise=5), size=100)).all()


@pytest.mark.parametrize("name", [field.name for field in fields(Look)])
def test_every_part_of_a_look_shows(name):
    look = Look()
    value = getattr(look, name)
    other = replace(look, **{name: value / 2 if isinstance(value, float) else value + 1})
    assert (draw_face(look) != draw_face(other)).mean() > 0.002
