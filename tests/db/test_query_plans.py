"""What the app asks for at each key must not read more of a larger study."""

import pandas as pd

from ageaudit.db.study_file import connect
from ageaudit.engine.reading import photo


def steps_to_describe(lab, rows):
    names = [f"{number}.jpg" for number in range(rows)]
    lab.study.import_table(pd.DataFrame({"file": names, "age": 5, "e": 6.5, "lux": 1.5}), estimates="e")
    lab.study.correct("1.jpg", values={"label.lux": 2}, reason="misread")
    steps = []
    with connect(lab.db) as db:
        db.set_progress_handler(lambda: steps.append(1), 1)
        photo.describe(db, lab.db, "0.jpg", None)
    return len(steps)


def test_one_photo_takes_sqlite_as_many_steps_in_a_larger_study(lab):
    small = steps_to_describe(lab, 20)
    assert steps_to_describe(lab, 2_000) < 1.2 * small
