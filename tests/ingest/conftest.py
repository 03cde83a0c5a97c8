import pytest

from ageaudit.engine.ingest.labels import read_labels
from ageaudit.engine.ingest.options import LabelOptions


@pytest.fixture
def read(tmp_path):
    """Read a table that is given as text or bytes."""

    def read(content, *, estimates=(), need_age=True, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_labels(path, LabelOptions(**options), estimates=estimates, need_age=need_age)

    return read
