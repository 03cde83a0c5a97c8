"""Loopback servers that speak the cloud services' wire protocols to the real SDKs. They estimate nothing."""

from ageaudit.engine.steps.remote.aws import AWS
from ageaudit.engine.steps.remote.azure import AZURE
from tests.support.servers.base import Server, age_for, mark
from tests.support.servers.face import Face
from tests.support.servers.rekognition import Rekognition

__all__ = ["SERVERS", "SERVICES", "Face", "Rekognition", "Server", "age_for", "mark"]

SERVICES = {"aws": AWS, "azure": AZURE}
SERVERS = {"aws": Rekognition, "azure": Face}
