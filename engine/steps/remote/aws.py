"""The provider `aws`. Its SDK is slow to import, so it is loaded only to connect."""

from ageaudit.engine.steps.remote.aws_responses import FIELDS, SETTINGS, TITLE, parse
from ageaudit.engine.steps.remote.provider import CloudProvider
from ageaudit.engine.steps.remote.service import CloudService, Connection, Limits, Price, Tell


def _destination() -> str:
    from ageaudit.engine.steps.remote.aws_connection import destination

    return destination()


def _connect(threads: int, tell: Tell) -> Connection:
    from ageaudit.engine.steps.remote.aws_connection import RekognitionConnection

    return RekognitionConnection(threads)


AWS = CloudService(
    title=TITLE,
    settings=SETTINGS,
    parse=parse,
    limits=Limits(min_bytes=1, max_bytes=5_242_880, min_side=80, max_side=10_000),
    rate=5.0,
    price=Price(0.001),
    retention="AWS may keep the photos to improve its services, unless your organisation has opted out.",
    destination=_destination,
    connect=_connect,
)


class Rekognition(CloudProvider):
    usage = "aws"
    attributes = tuple(field.attribute for field in FIELDS)
    service = AWS
