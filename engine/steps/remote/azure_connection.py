"""One request to Azure Face through its SDK, and what each way of failing means."""

import logging
import os
import re
import threading
from typing import Any

from azure.ai.vision.face import FaceClient
from azure.core.credentials import AzureKeyCredential
from azure.core.pipeline.transport import RequestsTransport
from requests import Session
from requests.adapters import HTTPAdapter

from ageaudit.engine.errors import AuditError, JobStopped
from ageaudit.engine.steps.remote import parsing, service
from ageaudit.engine.steps.remote.azure_responses import SETTINGS, TITLE, error_code
from ageaudit.engine.steps.remote.retry_after import LONGEST_PAUSE, pause_asked, throttling
from ageaudit.engine.steps.remote.secrecy import check_key, endpoint_host, quoted, without_keys
from ageaudit.engine.steps.remote.service import Refused, Reply, Tell, TryAgain

OPEN = ("accessories", "blur", "exposure", "glasses", "headPose", "noise", "occlusion")
WITH_AGE = (*OPEN, "age")
APPROVED = (*WITH_AGE, "facialHair", "hair", "smile")
# What to ask for when a set is refused: an account may be approved for age and nothing else.
NARROWER: dict[tuple[str, ...], tuple[str, ...]] = {APPROVED: WITH_AGE, WITH_AGE: OPEN}
BAD_PICTURES = ("InvalidImage", "InvalidImageSize")
PORTAL = "Copy AZURE_FACE_ENDPOINT and AZURE_FACE_KEY from the Face resource's page 'Keys and Endpoint'."
NOT_APPROVED = (
    "Azure Face refused age, which needs Microsoft's approval, so it gives no "
    "estimates. Its other attributes are still collected, and can explain other providers' errors. "
    "Once the account is approved, run again with --retry-failed to get the ages."
)
ONLY_AGE_APPROVED = (
    "Azure Face gives this account ages, but refused smile, hair and facial hair, which need "
    "Microsoft's approval too. Those attributes will be missing."
)
NOTICES: dict[tuple[str, ...], str] = {WITH_AGE: ONLY_AGE_APPROVED, OPEN: NOT_APPROVED}

# Without a handler, Python would print the SDK's warning about each cut-off response over the progress line.
logging.getLogger("azure").addHandler(logging.NullHandler())


def destination() -> str:
    return f"at {_endpoint()[1]}"


def _setting(name: str) -> str:
    if value := os.environ.get(name, "").strip():
        return value
    raise AuditError(f"{name} is not set.", PORTAL)


def _endpoint() -> tuple[str, str]:
    """The address for the SDK, which adds the API's own path, and the host to show."""
    url = _setting("AZURE_FACE_ENDPOINT")
    host = endpoint_host(url, "AZURE_FACE_ENDPOINT", "https://NAME.cognitiveservices.azure.com")
    return re.sub(r"(/face/v\d.*|/+)$", "", url), host


class Face:
    def __init__(self, threads: int, tell: Tell) -> None:
        url, self._host = _endpoint()
        self._keys = [_setting("AZURE_FACE_KEY")]
        check_key(self._keys[0], "AZURE_FACE_KEY")
        self._tell = tell
        self._attributes: tuple[str, ...] = APPROVED
        self._untold = dict(NOTICES)
        self._lock = threading.Lock()
        session = Session()
        adapter = HTTPAdapter(pool_maxsize=threads)
        session.mount("http://", adapter)
        session.mount("https://", adapter)
        self._client = FaceClient(
            url,
            AzureKeyCredential(self._keys[0]),
            api_version=SETTINGS["api_version"],
            retry_total=0,
            permit_redirects=False,  # The user agreed to one destination.
            transport=RequestsTransport(
                session=session, connection_timeout=service.CONNECT_SECONDS, read_timeout=service.READ_SECONDS
            ),
        )

    def send(self, image: bytes) -> Reply:
        attributes = self._attributes
        response = self._exchange(image, attributes)
        body = without_keys(response.content.decode(errors="replace"), self._keys)
        if response.status_code == 200:
            self._tell_what_is_missing(attributes)
            return Reply(body, {"endpoint": self._host, "attributes": ",".join(attributes), **SETTINGS})
        document = parsing.load(body)
        if attributes in NARROWER and error_code(document) == "UnsupportedFeature":
            self._narrow(attributes)
            raise TryAgain("the account is not approved for every attribute that was asked for")
        raise self._fault(response.status_code, document, response.headers.get("Retry-After", ""))

    def _exchange(self, image: bytes, attributes: tuple[str, ...]) -> Any:
        """The response as it came, whether or not the SDK could make sense of it."""
        responses: list[Any] = []
        trouble = ""
        try:
            self._client.detect(
                image,
                detection_model=SETTINGS["detection_model"],
                recognition_model="recognition_01",
                return_face_id=False,
                return_face_attributes=list(attributes),
                raw_response_hook=lambda exchange: responses.append(exchange.http_response),
            )
        except Exception as error:
            trouble = quoted(error, self._keys)
        if not responses:
            raise TryAgain(trouble)  # Outside the handler, so that no traceback shows the SDK's error.
        return responses[0]

    def _narrow(self, refused: tuple[str, ...]) -> None:
        with self._lock:
            if self._attributes == refused:  # Another thread may have met the same refusal first.
                self._attributes = NARROWER[refused]

    def _tell_what_is_missing(self, granted: tuple[str, ...]) -> None:
        with self._lock:
            if notice := self._untold.pop(granted, None):
                self._tell(notice)

    def _fault(self, status: int, document: parsing.Node, retry_after: str) -> Exception:
        code, message = error_code(document), document["error.message"].value
        said = f"{code}: {message}" if code else f"HTTP {status}"
        reason = f"{TITLE} answered {quoted(said, self._keys)}"
        pause = pause_asked(retry_after)
        if status == 429 or (status == 403 and pause > LONGEST_PAUSE):
            return throttling(reason, pause)
        if status == 408 or status >= 500:
            return TryAgain(reason)
        if code in BAD_PICTURES or status == 413:
            return Refused(reason)
        if status in (401, 404):
            return JobStopped(f"{reason}.", PORTAL)
        return JobStopped(f"{reason}.", "Check the Face resource's quota and network rules, and any proxy.")

    def close(self) -> None:
        self._client.close()
