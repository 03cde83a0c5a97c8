"""The two optional model files: where they are looked for, and how they get there."""

import hashlib
import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from ageaudit.engine.errors import AuditError

SYSTEM_FOLDER = Path("/usr/share/dlib")


@dataclass(frozen=True)
class ModelFile:
    name: str
    purpose: str
    licence: str
    without: str
    """What the user loses when the file is absent."""
    sha256: str
    url: str
    archive_sha256: str | None = None
    """The hash of the download, if the file comes packed with bzip2."""


YUNET = ModelFile(
    name="face_detection_yunet_2023mar.onnx",
    purpose="finds faces (YuNet)",
    licence="MIT",
    without="dlib's HOG detector is used, which misses more faces, dark-skinned ones most,"
    " and gives local models other boxes, so other estimates",
    sha256="8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
    url="https://huggingface.co/opencv/face_detection_yunet/resolve/"
    "3cc26e7f1014a5ee5d74a42acee58bafc9d0a310/face_detection_yunet_2023mar.onnx",
)
LANDMARKS = ModelFile(
    name="shape_predictor_68_face_landmarks.dat",
    purpose="places 68 points on a face (dlib)",
    licence="its training set, iBUG 300-W, bars commercial use",
    without="a mean face shape is used, and pose, eyes and mouth are not measured",
    sha256="fbdc2cb80eb9aa7a758672cbfdda32ba6300efe9b6e6c7a299ff7e736b11b92f",
    url="https://dlib.net/files/shape_predictor_68_face_landmarks.dat.bz2",
    archive_sha256="7d6637b8f34ddb0c1363e09a4628acb34314019ec3566fd66b80c04dda6980f5",
)
MODEL_FILES = (YUNET, LANDMARKS)
_YUNET_NAME, _LANDMARKS_NAME = f"yunet:{YUNET.sha256}", f"dlib68:{LANDMARKS.sha256}"


@dataclass(frozen=True)
class Setup:
    """The model files that measuring uses."""

    yunet: Path | None
    landmarks: Path | None
    folder: Path | None = None
    """The folder that the user named for model files, where the larger ones are looked for when needed."""

    @property
    def detector(self) -> str:
        """As fingerprints name it."""
        return _YUNET_NAME if self.yunet else "hog"

    @property
    def landmark_model(self) -> str:
        return _LANDMARKS_NAME if self.landmarks else "mean"

    def absent(self) -> dict[str, str]:
        """The model files that this set-up lacks: each one's name in a fingerprint, and in a sentence."""
        titles = {_YUNET_NAME: "YuNet", _LANDMARKS_NAME: "the landmark model"}
        return {
            name: title for name, title in titles.items() if name not in (self.detector, self.landmark_model)
        }


def find_setup(folder: Path | None) -> Setup:
    """The best set-up that the files at hand allow."""
    return Setup(
        yunet=locate(YUNET, folder), landmarks=locate(LANDMARKS, folder), folder=folder and folder.absolute()
    )


def locate(model: ModelFile, folder: Path | None) -> Path | None:
    """The checked file: in `folder` if one is given, else in the user's cache or the system's folder."""
    for place in [folder] if folder else [user_cache(), SYSTEM_FOLDER]:
        path = place / model.name
        if os.path.isfile(path):  # noqa: PTH113  (Path.is_file raises on a folder that we may not enter)
            if sha256_of(path) != model.sha256:
                raise AuditError(
                    f"{path} is not the expected model file: its SHA-256 differs.",
                    "Replace it with `ageaudit models fetch` or `ageaudit models add FILE`.",
                )
            return path.absolute()
    return None


def fetch(model: ModelFile, folder: Path | None) -> Path:
    """Download the file, unless a good copy is already where it would go."""
    import pooch

    target = (folder or user_cache()) / model.name
    if target.is_file() and sha256_of(target) == model.sha256:
        return target
    pooch.get_logger().setLevel("ERROR")
    hint = f"Get {model.url} another way, then run `ageaudit models add FILE`."
    with tempfile.TemporaryDirectory() as scratch:
        try:
            download = pooch.retrieve(
                model.url,
                known_hash=model.archive_sha256 or model.sha256,
                path=scratch,
                processor=pooch.Decompress("bzip2") if model.archive_sha256 else None,
            )
        except OSError as error:
            status = getattr(getattr(error, "response", None), "status_code", None)
            cause = f"the server answered {status}" if status else type(error).__name__
            raise AuditError(f"Could not download {model.name} ({cause}).", hint) from None
        except ValueError:  # This is how pooch reports a hash that differs.
            raise AuditError(f"The download of {model.name} has the wrong SHA-256.", hint) from None
        return _install(Path(download), target)


def add(path: Path, folder: Path | None) -> Path:
    """Copy in a model file that came another way. It is recognised by its contents."""
    digest = sha256_of(path)
    for model in MODEL_FILES:
        if model.sha256 == digest:
            return _install(path, (folder or user_cache()) / model.name)
    raise AuditError(
        f"{path} is not one of the model files: its SHA-256 matches neither.",
        f"They are {YUNET.name} and {LANDMARKS.name}. Unpack a .bz2 first.",
    )


def user_cache() -> Path:
    return platformdirs.user_cache_path("ageaudit") / "models"


def sha256_of(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise AuditError(f"Cannot read {path}: {error.strerror}.") from None


def _install(source: Path, target: Path) -> Path:
    """Copy, then rename, so that nobody ever finds half a file."""
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
            return shutil.copyfile(source, Path(scratch) / target.name).replace(target)
    except OSError as error:
        raise AuditError(
            f"Cannot write to {target.parent}: {error.strerror}.", "Name another folder with --models."
        ) from None
