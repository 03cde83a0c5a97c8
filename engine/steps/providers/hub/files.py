"""A model's files: fetching them from the hub, and checking them before any is loaded."""

import json
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ageaudit.engine.errors import AuditError
from ageaudit.engine.paths import is_readable_file
from ageaudit.engine.text import described, printable

CONFIG = "config.json"
PROCESSOR_FILES = ("preprocessor_config.json", "processor_config.json")
WHOLE_WEIGHTS, WEIGHTS_IN_PARTS = "model.safetensors", "model-*-of-*.safetensors"

_ONLY_IF_TRUSTED = "If you trust it, load it yourself in a py: function."


def require_extra() -> None:
    if not all(find_spec(library) for library in ("torch", "transformers")):
        raise AuditError(
            "An hf: provider needs the `hf` extra.", "In ageaudit's checkout, run: pip install '.[hf]'"
        )


def fetch_settings(repository: str, revision: str | None) -> Path:
    """Fetch all but the weights into the hub's cache. The folder is named after the revision's commit."""
    from huggingface_hub.utils import disable_progress_bars

    with disable_progress_bars():  # These files are tiny.
        return _fetch(repository, revision, [CONFIG, *PROCESSOR_FILES])


def fetch_weights(repository: str, commit: str) -> None:
    _fetch(repository, commit, [WHOLE_WEIGHTS, WEIGHTS_IN_PARTS])


def _fetch(repository: str, revision: str | None, patterns: Sequence[str]) -> Path:
    from huggingface_hub import errors, snapshot_download

    name = printable(repository)
    try:
        return Path(snapshot_download(repository, revision=revision, allow_patterns=list(patterns)))
    except errors.RevisionNotFoundError:
        raise AuditError(
            f"{name} has no revision `{printable(revision)}`.", "Give a branch, a tag or a commit."
        ) from None
    except errors.RepositoryNotFoundError:
        raise AuditError(
            f"There is no folder {name}, and the hub offers no such model.",
            "Check the name. For a private or gated model, accept its terms and set HF_TOKEN.",
        ) from None
    except Exception as error:  # The client raises its own errors, its HTTP library's and the disk's.
        raise AuditError(
            f"{name} could not be fetched from the hub ({described(error.__cause__ or error)}).",
            "Check the name and the network, or copy the model to this machine and give hf:FOLDER.",
        ) from None


def read_config(folder: Path, model: str) -> dict[str, Any]:
    """The model's settings, unless it is no image model or would need code of its own."""
    config = _read_json(folder / CONFIG, model)
    processors = [_read_json(path, model) for path in _present(folder, PROCESSOR_FILES)]
    if any("auto_map" in settings for settings in (config, *processors)):
        raise AuditError(f"{model} comes with code of its own, which ageaudit never runs.", _ONLY_IF_TRUSTED)
    if "quantization_config" in config:  # Some of those load kernels from the hub.
        raise AuditError(f"{model} is quantised, which hf: does not load.", _ONLY_IF_TRUSTED)
    if not processors:
        raise AuditError(
            f"{model} has no {PROCESSOR_FILES[0]}, which says how to prepare a photo for it.",
            "If it is an image model of yours, save its image processor in the same folder.",
        )
    return config


def weights_in(folder: Path) -> list[Path]:
    return _present(folder, [WHOLE_WEIGHTS]) or sorted(folder.glob(WEIGHTS_IN_PARTS))


def require_weights(folder: Path, model: str) -> None:
    if not weights_in(folder):
        raise AuditError(
            f"{model} has no {WHOLE_WEIGHTS}. Weights in other formats are pickles, which can run code.",
            "If you trust it, load it with transformers, write it to a folder with `save_pretrained`, "
            "and give hf:FOLDER.",
        )


def used_in(folder: Path) -> list[Path]:
    """Every file that the model's answers depend on."""
    return [*_present(folder, [CONFIG, *PROCESSOR_FILES]), *weights_in(folder)]


def _present(folder: Path, names: Sequence[str]) -> list[Path]:
    return [folder / name for name in names if is_readable_file(folder / name)]


def _read_json(path: Path, model: str) -> dict[str, Any]:
    hint = "Give a model that transformers has saved, as `save_pretrained` does."
    if not is_readable_file(path):
        raise AuditError(f"{model} has no readable {path.name}.", hint)
    try:
        settings = json.loads(path.read_bytes())
    except ValueError as error:
        raise AuditError(f"The {path.name} of {model} is not JSON: {printable(error)}.", hint) from None
    if not isinstance(settings, dict):
        raise AuditError(f"The {path.name} of {model} holds no settings.", hint)
    return settings
