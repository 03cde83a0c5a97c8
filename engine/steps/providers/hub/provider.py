"""The provider: its spec, its version, and the part of the photo that the model is given."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
from PIL import Image

from ageaudit.engine.attributes import Attribute
from ageaudit.engine.errors import AuditError
from ageaudit.engine.paths import absolute
from ageaudit.engine.steps.providers import model_files
from ageaudit.engine.steps.providers.hub import files
from ageaudit.engine.steps.providers.settings import Settings, refuse_other_settings, split_settings
from ageaudit.engine.steps.step import DETECT, Input, Placement, Provider, Result
from ageaudit.engine.text import printable
from ageaudit.engine.vision.boxes import Box
from ageaudit.engine.vision.decode import Picture
from ageaudit.engine.vision.raster import Array

if TYPE_CHECKING:
    from ageaudit.engine.steps.providers.hub.labels import Outputs
    from ageaudit.engine.steps.providers.hub.network import Network

SETTINGS = ("own_process", "batch", "gpu", "margin")
MARGIN = 0.25
"""What is added to each side of the face, as a share of its width."""
LARGE_SIDE = 1024
"""A crop of twice this side or more is shrunk towards it, so that a batch of large faces fits in memory."""
RECIPE = "1"
"""Raise this with any change to the crop, or to how outputs become answers."""

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*(@[\w./-]+)?", re.ASCII)
_CROPPED = "cropped"


@dataclass(frozen=True)
class HubModel(Provider):
    folder: Path | None = None
    """Where its files are, once it is made ready. Workers read only this, and never ask the hub."""

    usage = "hf:MODEL"
    needs = (DETECT,)
    loads_to_identify = True
    attributes = (
        Attribute("confidence", "number", "0-1", "The model's probability for the class that it chose."),
    )

    @classmethod
    def resolve(cls, spec: str) -> tuple[str, str] | None:
        place, settings = _parts(spec)
        if not place:
            return None
        folder = absolute(place).resolve() if Path(place).name in ("", "..") else absolute(place)
        if os.path.isdir(folder):  # noqa: PTH112  (Path.is_dir raises on a long name)
            return f"hf:{folder}{settings}", folder.name
        refuse_other_settings(place.rpartition("/")[2], SETTINGS)
        # A mistyped path such as `models/agee` must not be sent to the hub as a name.
        if not _HUB_NAME.fullmatch(place) or os.path.isdir(folder.parent):  # noqa: PTH112
            raise AuditError(
                f"There is no folder {printable(folder)}.",
                "Give the folder that holds config.json, or a model on the hub as hf:OWNER/NAME[@REVISION].",
            )
        return f"hf:{place}{settings}", place.partition("@")[0].partition("/")[2]

    @property
    def placement(self) -> Placement:
        return self._settings.placement

    @property
    def _place(self) -> str:
        """An absolute path, or else `OWNER/NAME[@REVISION]`."""
        return _parts(self.spec)[0]

    @property
    def _settings(self) -> Settings:
        return _parts(self.spec)[1]

    @property
    def _is_on_hub(self) -> bool:
        return not Path(self._place).is_absolute()

    @property
    def _margin(self) -> float:
        return MARGIN if self._settings.margin is None else self._settings.margin

    def made_ready(self) -> Self:
        files.require_extra()
        repository, _, revision = self._place.partition("@")
        folder = files.fetch_settings(repository, revision or None) if self._is_on_hub else Path(self._place)
        if not folder.is_dir():
            raise AuditError(f"{printable(folder)} is gone.", "Name its new place with --provider.")
        _read_outputs(folder, printable(self._place))  # Before the long download.
        if self._is_on_hub:
            files.fetch_weights(repository, commit=folder.name)
        files.require_weights(folder, printable(self._place))
        return replace(self, folder=folder)

    def fingerprint(self) -> dict[str, str]:
        folder, network, _ = _loaded(self)
        fingerprint = {"version": RECIPE, "margin": f"{self._margin:g}", "device": network.device}
        if self._is_on_hub:
            fingerprint[model_files.REVISION] = f"{self._place.partition('@')[0]}@{folder.name}"
        return fingerprint | model_files.hashes(files.used_in(folder), folder)

    def remarks(self, fingerprint: Mapping[str, str]) -> list[str]:
        assert self.folder, "a job has made it ready"
        remarks = [f"`{self.name}` gives {_read_outputs(self.folder, printable(self._place)).description}."]
        if self._is_on_hub:
            remarks.append(f"`{self.name}` is {fingerprint[model_files.REVISION]}.")
        if self._settings.gpu and fingerprint["device"] == "cpu":
            remarks.append(f"PyTorch finds no GPU, so `{self.name}` runs on the processor.")
        return remarks

    def changed_files(self, fingerprint: Mapping[str, str]) -> list[str]:
        folder = Path(self._place)
        used = [] if self._is_on_hub else files.used_in(folder)
        # A study can be judged on a machine that lacks the folder.
        return model_files.changed(fingerprint, model_files.hashes(used, folder)) if used else []

    def moved_spec(self, move: Callable[[Path], Path]) -> str:
        return self.spec if self._is_on_hub else f"hf:{move(Path(self._place))}{self._settings}"

    def prepare(self, one: Input) -> Input:
        """Keep only the face, so that a batch holds no whole photos."""
        if _CROPPED in one.shared:
            return one
        face = crop(one.picture, one.box, self._margin) if one.box else np.zeros((1, 1, 3), np.uint8)
        return replace(one, picture=Picture.from_pixels(face), shared={_CROPPED: True})

    def run(self, inputs: Sequence[Input]) -> list[Result]:
        faces = [self.prepare(one).picture.pixels for one in inputs if one.box]
        size = self._settings.batch or 1
        batches = (faces[start : start + size] for start in range(0, len(faces), size))
        answers = iter([answer for batch in batches for answer in self._answers(batch, size)])
        return [next(answers) if one.box else _without_face(one.results[DETECT]) for one in inputs]

    def _answers(self, faces: Sequence[Array], batch_size: int) -> list[Result]:
        _, network, outputs = _loaded(self)
        start = time.perf_counter()
        logits = network.logits(faces, batch_size)
        seconds = (time.perf_counter() - start) / batch_size
        return [
            replace(outputs.answer(row), seconds=seconds)
            if np.isfinite(row).all()
            else Result("failed", reason="the model's output is not a number")
            for row in logits
        ]


def crop(picture: Picture, box: Box, margin: float) -> Array:
    """A square around the face, with this share of its width added on each side, and cut to the photo."""
    left, top, right, bottom = box
    reach = max(right - left, bottom - top, 2) * (0.5 + margin)
    centre = np.array([left + right, top + bottom]) / 2
    left, top = np.clip(np.rint(centre - reach), 0, picture.size).astype(int)
    right, bottom = np.clip(np.rint(centre + reach), 0, picture.size).astype(int)
    face = Image.fromarray(picture.pixels[top:bottom, left:right])
    return np.asarray(face.reduce(max(max(face.size) // LARGE_SIDE, 1)))


def _without_face(detection: Result) -> Result:
    """A classifier would give an age for any picture at all, so it is asked only about faces."""
    if detection.outcome == "failed":
        return Result("failed", reason=f"looking for the face failed: {detection.reason}", retry=True)
    return Result("no_face", reason="no face was found to give to the model")


@cache
def _parts(spec: str) -> tuple[str, Settings]:
    return split_settings(spec.partition(":")[2], SETTINGS)


def _read_outputs(folder: Path, title: str) -> Outputs:
    from ageaudit.engine.steps.providers.hub.labels import outputs_of

    return outputs_of(files.read_config(folder, title), title)


@cache
def _loaded(model: HubModel) -> tuple[Path, Network, Outputs]:
    """The model's folder, its network and the meaning of its outputs, loaded once in each process."""
    folder, title = model.folder or model.made_ready().folder, printable(model._place)
    assert folder

    from ageaudit.engine.steps.providers.hub.network import Network

    return folder, Network(folder, title, model._settings.gpu), _read_outputs(folder, title)
