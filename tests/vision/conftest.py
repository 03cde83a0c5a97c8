import csv

import pytest

from ageaudit.engine.vision.decode import Picture
from ageaudit.engine.vision.models import Setup, find_setup


@pytest.fixture(scope="session")
def best(models):
    return find_setup(models)


@pytest.fixture(params=["hog", "yunet"])
def setup(request):
    """The set-up with no model file, then the one with both."""
    return Setup(None, None) if request.param == "hog" else request.getfixturevalue("best")


@pytest.fixture(scope="session")
def london(data):
    """The London set's label rows, each with its `picture`."""
    with (data / "london" / "labels.csv").open() as table:
        rows = list(csv.DictReader(table))
    return [row | {"picture": Picture((data / "london" / row["file"]).read_bytes())} for row in rows]


@pytest.fixture(scope="session")
def fgnet(data):
    return sorted(data.glob("fgnet/images/*"))
