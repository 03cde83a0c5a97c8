"""Azure Face's detect, on the wire."""

from urllib.parse import parse_qsl, urlsplit

from azure.ai.vision.face.models import FaceAttributeType, FaceAttributeTypeDetection01

from tests.support.servers.base import Response, Server, age_for, mark

KEY = "loopback0azure0key0123456789abcd"
ERRORS = {
    "throttle": (429, "429", {}),
    "throttle_with_wait": (429, "429", {"Retry-After": "1"}),
    "server_error": (500, "InternalServerError", {}),
    "unavailable": (503, "ServiceUnavailable", {}),
    "timeout": (408, "OperationTimeOut", {}),
    "bad_image": (400, "InvalidImage", {}),
    "bad_size": (400, "InvalidImageSize", {}),
    "bad_argument": (400, "BadArgument", {}),
    "bad_key": (401, "401", {}),
    "not_found": (404, "404", {}),
    "quota": (403, "403", {"Retry-After": "86400"}),
    "unsupported": (403, "UnsupportedFeature", {}),
    "redirect": (307, "Moved", {"Location": "/face/v1.2/detect"}),
}
# The lists are the SDK's own, so that this server cannot share a mistake with the client.
OPEN = {each.value for each in FaceAttributeTypeDetection01}
NEED_NEWER_MODELS = {"mask", "qualityForRecognition"}
NEED_APPROVAL = {each.value for each in FaceAttributeType} - OPEN - NEED_NEWER_MODELS


class Face(Server):
    CONTENT_TYPE = "application/json; charset=utf-8"
    FORMATS = ("JPEG", "PNG", "GIF", "BMP")
    KEYS = (KEY,)

    def __init__(self, *, approved=True, **settings):
        """`approved` is True, False, or the set of attributes for which the account has approval."""
        super().__init__(**settings)
        self.approved = approved

    @property
    def environment(self):
        return {"AZURE_FACE_ENDPOINT": f"{self.url}/", "AZURE_FACE_KEY": KEY}

    def image(self, request):
        request.query = dict(parse_qsl(urlsplit(request.path).query))
        request.wanted = set(request.query["returnFaceAttributes"].split(","))
        return request.body

    def refusal(self, request):
        if request.headers["Ocp-Apim-Subscription-Key"] != KEY:
            return self.error("bad_key", request)
        if urlsplit(request.path).path != "/face/v1.2/detect":
            return self.error("not_found", request)
        if request.query.get("detectionModel", "detection_01") != "detection_01":
            return self.error("bad_argument", request)
        if request.wanted - OPEN - NEED_APPROVAL:
            return self.error("bad_argument", request)
        allowed = OPEN | (NEED_APPROVAL if self.approved is True else self.approved or set())
        if request.query.get("returnFaceId") != "false" or request.wanted - allowed:
            inner = {"code": "UnsupportedFeature", "message": "Approval is missing."}
            return Response(403, {"error": {"code": "InvalidRequest", "message": "No.", "innererror": inner}})
        return None

    def error(self, fault, request):
        """Errors quote the request's key, as a careless gateway might."""
        status, code, headers = ERRORS[fault]
        message = f"Refused {request.headers['Ocp-Apim-Subscription-Key']}"
        return Response(status, {"error": {"code": code, "message": message}}, headers)

    def within_limits(self, length, size):
        return 1024 <= length <= 6_000_000 and min(size) >= 36

    def faces(self, request, pixels, count):
        attributes = {
            "age": float(age_for(pixels)),
            "smile": 0.25,
            "facialHair": {"moustache": 0.0, "beard": 0.1, "sideburns": 0.0},
            "hair": {"bald": 0.1, "invisible": False, "hairColor": [{"color": "brown", "confidence": 0.9}]},
            "accessories": [],
            "blur": {"blurLevel": "low", "value": 0.1},
            "exposure": {"exposureLevel": "goodExposure", "value": float(pixels[::8, ::8].mean()) / 255},
            "glasses": "NoGlasses",
            "headPose": {"pitch": -2.0, "roll": 1.0, "yaw": mark(pixels)},
            "noise": {"noiseLevel": "low", "value": 0.0},
            "occlusion": {"foreheadOccluded": False, "eyeOccluded": False, "mouthOccluded": False},
        }
        face = {
            "faceRectangle": {"top": 10, "left": 10, "width": 50, "height": 50},
            "faceAttributes": {name: attributes[name] for name in sorted(request.wanted)},
        }
        return [face] * count
