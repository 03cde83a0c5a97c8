"""One request to Rekognition through boto3, and what each way of failing means."""

import os
import warnings
from getpass import GetPassWarning
from typing import Any

import boto3
from botocore import UNSIGNED
from botocore import exceptions as boto
from botocore.config import Config

from ageaudit.engine.errors import AuditError, JobStopped
from ageaudit.engine.steps.remote import service
from ageaudit.engine.steps.remote.aws_responses import SETTINGS, TITLE
from ageaudit.engine.steps.remote.secrecy import check_key, endpoint_host, quoted, without_keys
from ageaudit.engine.steps.remote.service import Refused, Reply, Throttled, TryAgain

THROTTLES = ("ProvisionedThroughputExceededException", "ThrottlingException")
BAD_PICTURES = ("InvalidImageFormatException", "ImageTooLargeException", "InvalidParameterException")
SIGN_IN = "Run `aws configure` or `aws sso login`, or set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
EXPORT_KEYS = 'Run `eval "$(aws configure export-credentials --format env)"` in this shell, then run again.'
FIXES = {
    "AccessDeniedException": "Allow the action rekognition:DetectFaces for this user or role.",
    "UnrecognizedClientException": f"AWS does not know this key. {SIGN_IN}",
    "ExpiredTokenException": f"The credentials have expired. {SIGN_IN}",
    "InvalidSignatureException": "Check AWS_SECRET_ACCESS_KEY, and that this machine's clock is right.",
}


def destination() -> str:
    # An unsigned client looks for no credentials, which could mean asking the network for them.
    client = _client(_session(), signature_version=UNSIGNED)
    return f"in {client.meta.region_name} ({_host(client)})"


def _session() -> Any:
    try:
        # The AWS command line reads AWS_REGION first, and users expect the same here.
        session = boto3.Session(region_name=os.environ.get("AWS_REGION") or None)
        region = session.region_name
    except boto.BotoCoreError as error:
        raise AuditError(f"The AWS set-up cannot be read: {quoted(error, ())}.", SIGN_IN) from None
    if not region:
        raise AuditError("No AWS region is set.", "Set AWS_REGION, say to eu-west-1, or run `aws configure`.")
    return session


def _client(session: Any, **options: Any) -> Any:
    config = Config(
        retries={"mode": "standard", "total_max_attempts": 1},
        defaults_mode="standard",  # The mode "auto" would ask the network where this machine is.
        connect_timeout=service.CONNECT_SECONDS,
        read_timeout=service.READ_SECONDS,
        **options,
    )
    try:
        return session.client("rekognition", api_version=SETTINGS["api_version"], config=config)
    except (boto.BotoCoreError, ValueError):
        raise AuditError(
            "The AWS region or endpoint is not valid.",
            "AWS_REGION should look like eu-west-1. Check AWS_ENDPOINT_URL too, if it is set.",
        ) from None


def _host(client: Any) -> str:
    example = "https://rekognition.eu-west-1.amazonaws.com"
    return endpoint_host(client.meta.endpoint_url, "The AWS endpoint", example)


def _sign_in_trouble(error: Exception) -> tuple[str, str] | None:
    """The message and the next step, if the error comes from a profile that uses MFA or `aws login`."""
    if isinstance(error, GetPassWarning | EOFError):
        return "The AWS profile needs an MFA code, and none could be read from a terminal.", EXPORT_KEYS
    if isinstance(error, boto.RefreshWithMFAUnsupportedError):
        return "The AWS profile's MFA session has expired.", "Run again, and give a new MFA code."
    if isinstance(error, boto.MissingDependencyException):
        message = "The AWS profile signs in with `aws login`, which boto3 reads only with an extra package."
        return message, f'{EXPORT_KEYS} For a long job, run `pip install "boto3[crt]"` instead.'
    if isinstance(error, boto.LoginError):
        return "The AWS profile's `aws login` session cannot be used.", "Run `aws login`, then run again."
    return None


def _keep_body(response_dict: dict[str, Any], customized_response_dict: dict[str, Any], **_: Any) -> None:
    """Hand over the body as it came: boto3 would drop fields it does not know, and pass off HTML as empty."""
    if response_dict["status_code"] == 200:
        customized_response_dict["Body"] = response_dict["body"]
        response_dict["body"] = b"{}"


class RekognitionConnection:
    def __init__(self, threads: int) -> None:
        session = _session()
        self._keys: frozenset[str] = frozenset()
        try:
            self._credentials = session.get_credentials()
            if self._credentials is None:
                raise boto.NoCredentialsError
            # With no terminal to ask for an MFA code at, Python would only warn, and then wait on stdin.
            with warnings.catch_warnings(action="error", category=GetPassWarning):
                self._note_keys()
        except (boto.BotoCoreError, boto.ClientError, ValueError, GetPassWarning, EOFError) as error:
            if trouble := _sign_in_trouble(error):
                raise AuditError(*trouble) from None
            # Only the kind of error: a credential helper's output may hold the keys themselves.
            raise AuditError(f"No usable AWS credentials ({type(error).__name__}).", SIGN_IN) from None
        for key in self._keys:
            check_key(key, "An AWS credential")
        self._client = _client(session, max_pool_connections=threads)
        self._client.meta.events.register("before-parse.rekognition.DetectFaces", _keep_body)
        self._options = {"region": self._client.meta.region_name, "endpoint": _host(self._client)}

    def _note_keys(self) -> None:
        """Temporary credentials are renewed during a long job, and every set must stay hidden."""
        current = self._credentials.get_frozen_credentials()
        self._keys |= {key for key in (current.access_key, current.secret_key, current.token) if key}

    def send(self, image: bytes) -> Reply:
        try:
            self._note_keys()
            response = self._client.detect_faces(Image={"Bytes": image}, Attributes=["ALL"])
        except Exception as error:
            fault = self._fault(error)
        else:
            body = response.get("Body", b"").decode(errors="replace")
            return Reply(without_keys(body, self._keys), self._options | SETTINGS)
        raise fault  # Outside the handler, so that no traceback shows the SDK's error.

    def _fault(self, error: Exception) -> Exception:
        if isinstance(error, boto.ConnectionError | boto.HTTPClientError):
            return TryAgain(quoted(error, self._keys))
        if trouble := _sign_in_trouble(error):
            return JobStopped(*trouble)
        if not isinstance(error, boto.ClientError):
            return JobStopped(f"{TITLE} could not be asked ({type(error).__name__}).", SIGN_IN)
        details = error.response.get("Error", {})
        code, status = details.get("Code") or "", error.response["ResponseMetadata"]["HTTPStatusCode"]
        named = code.isalpha()  # A proxy's page has no type, and boto3 then puts the status in its place.
        said = f"{code}: {details.get('Message')}" if named else f"HTTP {status}"
        reason = f"{TITLE} answered {quoted(said, self._keys)}"
        if code in THROTTLES or status == 429:
            return Throttled(reason)
        if code in BAD_PICTURES or status == 413:
            return Refused(reason)
        if code in FIXES:
            return JobStopped(f"{reason}.", FIXES[code])
        if code == "InternalServerError" or status >= 500 or status == 408:
            return TryAgain(reason)
        return JobStopped(f"{reason}.", "Check the AWS account, the region and any proxy, then run again.")

    def close(self) -> None:
        self._client.close()
