"""The provider `azure`. Its SDK is slow to import, so it is loaded only to connect."""

from ageaudit.engine.steps.remote.azure_responses import FIELDS, SETTINGS, TITLE, parse
from ageaudit.engine.steps.remote.provider import CloudProvider
from ageaudit.engine.steps.remote.service import CloudService, Connection, Limits, Price, Tell


def _destination() -> str:
    from ageaudit.engine.steps.remote.azure_connection import destination

    return destination()


def _connect(threads: int, tell: Tell) -> Connection:
    from ageaudit.engine.steps.remote.azure_connection import Face

    return Face(threads, tell)


AZURE = CloudService(
    title=TITLE,
    settings=SETTINGS,
    parse=parse,
    # Azure limits the face's size and not the picture's, so the longest side is JPEG's own limit.
    limits=Limits(min_bytes=1024, max_bytes=6_000_000, min_side=36, max_side=65_500),
    rate=10.0,
    price=Price(0.001),
    retention="Microsoft says that it does not keep the photos; check that your own agreement says so too.",
    destination=_destination,
    connect=_connect,
)


class AzureFace(CloudProvider):
    usage = "azure"
    attributes = tuple(field.attribute for field in FIELDS)
    service = AZURE
