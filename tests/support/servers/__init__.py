"""Loopback servers that speak remote services' wire protocols to the real clients. They estimate nothing."""

from ageaudit.engine.steps.remote.aws import AWS
from ageaudit.engine.steps.remote.azure import AZURE
from tests.support.servers.base import Server, age_for, mark
from tests.support.servers.face import Face
from tests.support.servers.rekognition import Rekognition
from tests.support.servers.vendor import Vendor

__all__ = ["SERVERS", "SERVICES", "Face", "Rekognition", "Server", "Vendor", "age_for", "mark"]

SERVICES = {"aws": AWS, "azure": AZURE}
SERVERS = {"aws": Rekognition, "azure": Face}
