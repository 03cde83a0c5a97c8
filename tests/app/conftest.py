import shutil

import numpy as np
import pandas as pd
import pytest

from ageaudit.engine.study import Study
from ageaudit.tui.app import controller
from tests.appearance.conftest import model, seen  # noqa: F401


@pytest.fixture(autouse=True)
def quick_polls(monkeypatch):
    monkeypatch.setattr(controller, "POLL_SECONDS", 0.2)


@pytest.fixture(scope="session")
def rows():
    """Blur spoils `shaky` at age 12 above all, and glasses leave `steady` without an estimate."""
    random, count = np.random.default_rng(0), 600
    age, blur = random.integers(10, 22, count), random.random(count).round(3)
    glasses = random.random(count) < 0.2
    error = abs(random.normal(0, 1, count)) + blur * np.where(age == 12, 9, 2)
    steady = np.where(glasses & (random.random(count) < 0.5), np.nan, age + random.normal(0, 1, count))
    return pd.DataFrame(
        {
            "file": [f"{number:03}.jpg" for number in range(count)],
            "subject": [f"s{number // 2}" for number in range(count)],
            "age": age,
            "shaky": (age + error).round(1),
            "steady": steady.round(1),
            "blur": blur,
            "glasses": np.where(glasses, "yes", "no"),
            "tilt": random.normal(0, 10, count).round(1),
            "place": random.choice(["indoors", "outdoors", "studio"], count),
        }
    )


@pytest.fixture(scope="session")
def imported_once(rows, tmp_path_factory):
    folder = tmp_path_factory.mktemp("imported")
    rows.to_csv(folder / "rows.csv", index=False)
    Study.open(folder / "study.db").import_table(folder / "rows.csv", estimates=["shaky", "steady"])
    return folder / "study.db"


@pytest.fixture(scope="session")
def gates(rows, tmp_path_factory):
    """`shaky` as a decision, as a score and as a range. Nothing edits this study."""
    folder = tmp_path_factory.mktemp("gates")
    answers = rows.drop(columns=["shaky", "steady"]).assign(
        door=np.where(rows["shaky"] >= 18, "yes", "no"),
        meter=rows["shaky"] / 100,
        least=rows["shaky"] - 2,
        most=rows["shaky"] + 2,
    )
    answers.to_csv(folder / "rows.csv", index=False)
    study = Study.open(folder / "study.db")
    study.import_table(
        folder / "rows.csv", estimates=["span=least,most"], decisions=["door"], scores=["meter"], over=18
    )
    return study.path


@pytest.fixture
def imported(imported_once, tmp_path):
    """A study of imported rows, with no photos."""
    return tmp_path / shutil.copy(imported_once, tmp_path)
