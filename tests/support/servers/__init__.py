"""Loopback servers that speak the cloud services' wire protocols to the real SDKs. They estimate nothing."""

from tests.support.servers.base import Server, age_for, mark
from tests.support.servers.face import Face
from tests.support.servers.rekognition import Rekognition

__all__ = ["SERVERS", "Face", "Rekognition", "Server", "age_for", "mark"]

SERVERS = {"aws": Rekognition, "azure": Face}
