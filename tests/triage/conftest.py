import pytest

from tests.support.triage import Case, make_audit


@pytest.fixture(scope="session")
def audited(tmp_path_factory):
    return make_audit(tmp_path_factory.mktemp("audit"))


@pytest.fixture
def case(tmp_path, audited):
    return Case(tmp_path, audited)
