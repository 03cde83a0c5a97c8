"""What the servers share: the socket, the rate limit, the faults, and a record of what arrived."""

import io
import json
import random
import threading
import time
import zlib
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
from PIL import Image

PAGE = "<html><body>Sign in to use this network</body></html>"
HANG_SECONDS = 1.0


def mark(pixels):
    """A number that stands for these pixels. The servers return it as the face's yaw."""
    return zlib.crc32(np.ascontiguousarray(pixels)) / 2**32


def age_for(pixels):
    """The age that the servers give for these pixels."""
    return 2 + int(mark(pixels) * 40)


@dataclass
class Response:
    status: int
    body: object
    headers: dict = field(default_factory=dict)


@dataclass
class Arrival:
    time: float
    image: bytes
    fault: str | None = None
    status: int | None = None
    finished: float | None = None
    over_limit: bool = False
    path: str = ""
    headers: object = None


class Server:
    """Use it in a `with`, and put `environment` into the client's. Settings may change while it runs.

    `script` names the faults of the first requests, None being no fault. After those, `fault(image)` may
    name one, and then `fault_share` of requests draw one from `PASSING`. A picture of one flat colour has
    no face, and one over twice as wide as it is high has two.
    """

    PASSING = ("throttle", "server_error", "drop", "cut", "html", "bad_gateway")

    def __init__(self, *, latency=0.0, limit=None, fault_share=0.0, script=(), fault=lambda image: None):
        self.latency = latency
        self.limit = limit
        self.fault_share = fault_share
        self.script = deque(script)
        self.fault = fault
        self.arrivals = []
        self._admitted = deque()
        self._random = random.Random(0)
        self._lock = threading.Lock()
        self._http = _Http(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.close()

    def secure(self, context):
        """Speak HTTPS from now on."""
        self._http.context = context
        self.url = self.url.replace("http:", "https:")

    def close(self):
        self._http.shutdown()
        self._http.server_close()

    @property
    def answered(self):
        return [each for each in self.arrivals if each.status == 200 and not each.fault]

    def admit(self, image):
        with self._lock:
            arrival = Arrival(time.monotonic(), image)
            self.arrivals.append(arrival)
            while self._admitted and self._admitted[0] <= arrival.time - 1:
                self._admitted.popleft()
            if self.limit and len(self._admitted) >= self.limit:
                arrival.fault, arrival.over_limit = "throttle", True
                return arrival
            self._admitted.append(arrival.time)
            arrival.fault = self.script.popleft() if self.script else self.fault(image)
            if not arrival.fault and self._random.random() < self.fault_share:
                arrival.fault = self._random.choice(self.PASSING)
            return arrival

    def respond(self, request, arrival):
        if refusal := self.refusal(request):
            return refusal
        if arrival.fault in ("html", "bad_gateway"):
            status = 200 if arrival.fault == "html" else 502
            return Response(status, PAGE, {"Content-Type": "text/html"})
        if arrival.fault not in (None, "drop", "cut", "hang"):
            return self.error(arrival.fault, request)
        try:
            image = Image.open(io.BytesIO(arrival.image), formats=self.FORMATS)
            pixels = np.asarray(image.convert("RGB"))
        except OSError:
            return self.error("bad_image", request)
        if not self.within_limits(len(arrival.image), image.size):
            return self.error("bad_size", request)
        flat = (pixels == pixels[0, 0]).all()
        faces = 0 if flat else 2 if image.width > 2 * image.height else 1
        reply = self.faces(request, pixels, faces)
        return reply if isinstance(reply, Response) else Response(200, reply)


class _Http(ThreadingHTTPServer):
    request_queue_size = 256
    context = None

    def get_request(self):
        connection, address = super().get_request()
        if self.context:
            connection = self.context.wrap_socket(connection, server_side=True)
        return connection, address


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        try:
            super().handle()
        except ConnectionError:  # The client was killed, or gave up waiting.
            self.close_connection = True

    def do_POST(self):
        server = self.server.owner
        length = int(self.headers["Content-Length"])
        self.body = self.rfile.read(length)
        if len(self.body) < length:
            raise ConnectionError
        arrival = server.admit(server.image(self))
        arrival.path, arrival.headers = self.path, self.headers
        response = server.respond(self, arrival)
        if arrival.fault != "throttle":
            wait = HANG_SECONDS if arrival.fault == "hang" else server.latency
            time.sleep(max(arrival.time + wait - time.monotonic(), 0))
        arrival.status, arrival.finished = response.status, time.monotonic()
        self.close_connection = arrival.fault in ("drop", "cut")
        if arrival.fault == "drop":
            return
        if isinstance(response.body, Iterator):
            self.stream(response)
            return
        body = (response.body if isinstance(response.body, str) else json.dumps(response.body)).encode()
        self.send_response(response.status)
        headers = {"Content-Type": server.CONTENT_TYPE, "Content-Length": len(body)} | response.headers
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if arrival.fault == "cut" else body)

    def stream(self, response):
        """A body of no stated length, which ends when its pieces do."""
        self.close_connection = True
        self.send_response(response.status)
        self.end_headers()
        for piece in response.body:
            self.wfile.write(piece)

    def log_message(self, *_):
        pass
