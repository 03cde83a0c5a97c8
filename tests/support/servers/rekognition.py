"""Rekognition's DetectFaces, on the wire."""

import base64
import json
from functools import cache

import botocore.session

from tests.support.servers.base import Response, Server, age_for, mark

ERRORS = {
    "throttle": (400, "ProvisionedThroughputExceededException"),
    "throttle_500": (500, "ThrottlingException"),
    "server_error": (500, "InternalServerError"),
    "bad_image": (400, "InvalidImageFormatException"),
    "bad_size": (400, "ImageTooLargeException"),
    "bad_parameter": (400, "InvalidParameterException"),
    "denied": (400, "AccessDeniedException"),
    "bad_key": (400, "UnrecognizedClientException"),
    "expired": (400, "ExpiredTokenException"),
    "bad_signature": (400, "InvalidSignatureException"),
    "bad_operation": (400, "UnknownOperationException"),
}
KEYS = {
    "AWS_ACCESS_KEY_ID": "loopback-key-id",
    "AWS_SECRET_ACCESS_KEY": "loopback/secret+key",
    "AWS_SESSION_TOKEN": "loopback/session+token==",
}


@cache
def published_request():
    """The request's shape in the SDK's service model. The SDK itself does not check values against it."""
    model = botocore.session.Session().get_service_model("rekognition")
    return model.operation_model("DetectFaces").input_shape


class Rekognition(Server):
    CONTENT_TYPE = "application/x-amz-json-1.1"
    FORMATS = ("JPEG", "PNG")
    KEYS = tuple(KEYS.values())

    @property
    def environment(self):
        return {"AWS_ENDPOINT_URL_REKOGNITION": self.url, **KEYS}

    def image(self, request):
        request.json = json.loads(request.body)
        return base64.b64decode(request.json["Image"]["Bytes"])

    def refusal(self, request):
        if request.headers["X-Amz-Target"] != "RekognitionService.DetectFaces":
            return self.error("bad_operation", request)
        if f"Credential={KEYS['AWS_ACCESS_KEY_ID']}/" not in request.headers["Authorization"]:
            return self.error("bad_key", request)
        members = published_request().members
        unlisted = set(request.json.get("Attributes", ())) - set(members["Attributes"].member.enum)
        if unlisted or request.json.keys() - members.keys():
            return self.error("bad_parameter", request)
        return None

    def error(self, fault, request):
        """Errors quote the request's credentials, as the real one for a bad signature does."""
        status, kind = ERRORS[fault]
        signed = f"{request.headers['X-Amz-Security-Token']} {request.headers['Authorization']}"
        return Response(status, {"__type": kind, "message": f"Refused {signed}"})

    def within_limits(self, length, size):
        return length <= 5_242_880 and min(size) >= 80 and max(size) <= 10_000

    def faces(self, request, pixels, count):
        face = {
            "BoundingBox": {"Left": 0.25, "Top": 0.2, "Width": 0.5, "Height": 0.6},
            "Landmarks": [{"Type": "eyeLeft", "X": 0.4, "Y": 0.45}],
            "Pose": {"Roll": 1.0, "Yaw": mark(pixels), "Pitch": -2.0},
            "Quality": {"Brightness": float(pixels[::8, ::8].mean()) / 2.55, "Sharpness": 80.0},
            "Confidence": 99.9,
        }
        if request.json.get("Attributes") == ["ALL"]:
            age = age_for(pixels)
            face |= {
                "AgeRange": {"Low": age - 2, "High": age + 2},
                "Smile": {"Value": False, "Confidence": 75.0},
                "Gender": {"Value": "Female", "Confidence": 90.0},
                "Emotions": [{"Type": "SAD", "Confidence": 5.0}, {"Type": "CALM", "Confidence": 95.0}],
            }
        return {"FaceDetails": [face] * count}
