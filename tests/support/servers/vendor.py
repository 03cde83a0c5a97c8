"""An imaginary vendor's age API, which takes a photo in any of the encodings of an `api:` file.

with Vendor(send="multipart") as server:
    os.environ.update(server.environment)
    spec = server.spec(tmp_path)  # Or server.spec(tmp_path, gives="decision"), and so on.
"""

import base64
import json
from email import message_from_bytes, policy
from urllib.parse import parse_qsl

from tests.support.servers.base import Response, Server, age_for, mark

KEY = "loopback+vendor/key=0123456789abcd"
ERRORS = {
    "throttle": (429, "SLOW_DOWN", {}),
    "throttle_with_wait": (429, "SLOW_DOWN", {"Retry-After": "1"}),
    "quota": (429, "SLOW_DOWN", {"Retry-After": "86400"}),
    "server_error": (500, "INTERNAL", {}),
    "unavailable": (503, "UNAVAILABLE", {}),
    "bad_image": (400, "BAD_IMAGE", {}),
    "bad_size": (413, "TOO_LARGE", {}),
    "bad_key": (401, "DENIED", {}),
    "no_face": (422, "NO_FACE", {}),
}
ANSWERS = {
    "age": 'age = "result.age"',
    "range": 'low = "result.range.low"\nhigh = "result.range.high"',
    "decision": 'decision = "result.adult"\nover = 18',
    "score": 'score = "result.confidence"\nover = 18',
}
FILE = """\
url = "{url}/v1/age"
send = "{send}"
field = "image"
rate = {rate}
[headers]
Authorization = "Bearer ${{VENDOR_KEY}}"
[read]
{answer}
no_face = "error.code == 'NO_FACE'"
bad_photo = "error.code == 'BAD_IMAGE'"
[read.attributes]
yaw = "result.yaw"
liveness = "result.live"
"""


class Vendor(Server):
    """It gives `age_for(pixels)`, a range of two years either side, whether that is 18 or over, and age / 50.

    Set `reply` to a function of the request and the pixels to give another body, or a whole `Response`.
    """

    CONTENT_TYPE = "application/json"
    FORMATS = ("JPEG", "PNG")
    KEYS = (KEY,)

    def __init__(self, *, send="json", reply=None, **settings):
        super().__init__(**settings)
        self.send = send
        self.reply = reply
        self.key = KEY
        self.model = "age-1"

    @property
    def environment(self):
        return {"VENDOR_KEY": KEY}

    def spec(self, folder, *, gives="age", rate=1000, name="vendor"):
        """Write an API file for this server, and return the provider's spec."""
        path = folder / f"{name}.toml"
        path.write_text(FILE.format(url=self.url, send=self.send, rate=rate, answer=ANSWERS[gives]))
        return f"api:{path}"

    def image(self, request):
        """A body in another encoding than this server's holds no image."""
        kind = request.headers["Content-Type"] or ""
        if self.send == "raw" and kind.startswith("image/"):
            return request.body
        if self.send == "multipart" and kind.startswith("multipart/form-data"):
            message = message_from_bytes(
                f"Content-Type: {kind}\r\n\r\n".encode() + request.body, policy=policy.HTTP
            )
            request.fields = {
                part.get_param("name", header="Content-Disposition"): part.get_payload(decode=True)
                for part in message.iter_parts()
            }
            return request.fields.get("image", b"")
        if self.send == "json" and kind == "application/json":
            request.fields = json.loads(request.body)
        elif self.send == "form" and kind == "application/x-www-form-urlencoded":
            request.fields = dict(parse_qsl(request.body.decode()))
        else:
            return b""
        return base64.b64decode(request.fields.get("image", ""))

    def refusal(self, request):
        if request.headers["Authorization"] != f"Bearer {self.key}":
            return self.error("bad_key", request)
        return None

    def error(self, fault, request):
        """Errors quote the request's key, as a careless gateway might."""
        status, code, headers = ERRORS[fault]
        message = f"Refused for {request.headers['Authorization']}"
        return Response(status, {"error": {"code": code, "message": message}}, headers)

    def within_limits(self, length, size):
        return length <= 10_000_000

    def faces(self, request, pixels, count):
        if self.reply:
            return self.reply(request, pixels)
        if not count:
            return self.error("no_face", request)
        age = age_for(pixels)
        result = {
            "age": age,
            "range": {"low": age - 2, "high": age + 2},
            "adult": age >= 18,
            "confidence": age / 50,
            "yaw": mark(pixels),
            "live": True,
        }
        return {"model": self.model, "result": result}
