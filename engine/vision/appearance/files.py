"""The image-text model's files: where they are looked for, and how they get there."""

import os
import shutil
import tempfile
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from ageaudit.engine.errors import AuditError
from ageaudit.engine.vision.appearance.pinned import (
    IDENTITY,
    LICENCE,
    NAME,
    PARTS,
    REPOSITORY,
    REVISION,
    Part,
)
from ageaudit.engine.vision.models import sha256_of, user_cache

__all__ = ["IDENTITY", "LICENCE", "NAME", "add", "fetch", "found_in", "is_installed", "locate", "require"]

PURPOSE = (
    "sees glasses, facial hair, make-up, hair, expression and occlusion, and is the `reference` provider"
)
WITHOUT = "`run --appearance`, `describe` and `reference` cannot be used; `models fetch appearance` gets it"

_HOW_TO_GET = "Run `ageaudit models fetch appearance`, or `ageaudit models add FOLDER` on an offline machine."
_OTHER_WAY = (
    f"Get {', '.join(part.name for part in PARTS)} from https://huggingface.co/{REPOSITORY}/tree/{REVISION},"
    " put them in one folder, and run `ageaudit models add FOLDER`."
)


def is_installed() -> bool:
    """Whether the `appearance` extra is installed. This imports none of it."""
    return all(find_spec(library) for library in ("torch", "transformers"))


def require_extra() -> None:
    if not is_installed():
        raise AuditError(
            "The `appearance` extra is not installed.",
            "In ageaudit's checkout, run: pip install '.[appearance]'",
        )


def locate(folder: Path | None) -> Path | None:
    """The model's own folder: in `folder` if one is given, else in the user's cache.

    The contents were hashed when they were put there, so only their sizes are checked now.
    """
    model_folder = _target(folder)
    if not os.path.isdir(model_folder):  # noqa: PTH112  (Path.is_dir raises on a folder that we may not enter)
        return None
    for part in PARTS:
        path = model_folder / part.name
        if not os.access(path, os.R_OK) or path.stat().st_size != part.size:
            raise AuditError(f"{path} is missing, unreadable or of the wrong size.", _HOW_TO_GET)
    return model_folder


def require(folder: Path | None) -> Path:
    """Like `locate`, but it raises an error with the next step if the extra or the model is absent."""
    require_extra()
    model_folder = locate(folder)
    if model_folder is None:
        raise AuditError(f"The appearance model is not in {_target(folder).parent}.", _HOW_TO_GET)
    return model_folder


def fetch(folder: Path | None) -> Path:
    """Download the model, unless a good copy is already where it would go. Returns its own folder."""
    require_extra()
    return _with_prompts(_install(_download, _target(folder)))


def add(source_folder: Path, folder: Path | None) -> Path:
    """Copy in a model that came another way. Returns its own folder."""
    require_extra()
    for part in PARTS:
        if not os.access(source_folder / part.name, os.R_OK):
            raise AuditError(f"{source_folder} holds no readable {part.name}.", _OTHER_WAY)

    def copy(staging: Path) -> None:
        for part in PARTS:
            shutil.copyfile(source_folder / part.name, staging / part.name)

    return _with_prompts(_install(copy, _target(folder)))


def found_in(given: Path) -> Path | None:
    """The folder that holds some of the model's files: the given one, or the model's own inside it."""
    places = (given, given / NAME)
    return next((place for place in places if any((place / part.name).is_file() for part in PARTS)), None)


def _target(folder: Path | None) -> Path:
    return ((folder or user_cache()) / NAME).absolute()


def _with_prompts(model_folder: Path) -> Path:
    """Embed the built-in prompts now, while the folder can be written to. That takes about a minute."""
    from ageaudit.engine.vision.appearance.prompt_store import load_prompts

    load_prompts(model_folder)
    return model_folder


def _download(staging: Path) -> None:
    from huggingface_hub import hf_hub_download

    for part in PARTS:
        try:
            hf_hub_download(REPOSITORY, part.name, revision=REVISION, local_dir=staging, token=False)
        except Exception as error:  # The client raises its own errors, its HTTP library's and the disk's.
            status = getattr(getattr(error, "response", None), "status_code", None)
            cause = f"the server answered {status}" if status else getattr(error, "strerror", None)
            raise AuditError(
                f"Could not download {part.name} ({cause or type(error).__name__}).", _OTHER_WAY
            ) from None
    shutil.rmtree(staging / ".cache", ignore_errors=True)  # The client's notes on its downloads.


def _first_wrong_part(model_folder: Path) -> Part | None:
    for part in PARTS:
        path = model_folder / part.name
        if not os.access(path, os.R_OK) or sha256_of(path) != part.sha256:
            return part
    return None


def _install(fill: Callable[[Path], None], target: Path) -> Path:
    """Fill a folder beside the target, check it, then rename it, so that nobody finds half a model."""
    if _first_wrong_part(target) is None:
        return target
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
            staging = Path(scratch) / NAME
            staging.mkdir()
            fill(staging)
            if wrong := _first_wrong_part(staging):
                raise AuditError(f"{wrong.name} is not the expected file: its SHA-256 differs.", _OTHER_WAY)
            if target.exists():
                target.rename(Path(scratch) / "damaged")
            return staging.rename(target)
    except OSError as error:
        raise AuditError(
            f"Cannot write to {target.parent}: {error.strerror}.", "Name another folder with --models."
        ) from None
