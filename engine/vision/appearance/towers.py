"""Loads and runs the model's two halves: the vision tower and the text tower."""

import platform
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ageaudit.engine.vision.appearance.vision_tower import VisionTower
from ageaudit.engine.vision.raster import Array

TEXT_TOKENS = 64
"""The model was trained on texts padded to this length, and reads its answer from the last position."""
INTEGERS, FLOATS, GPU = "int8", "float32", "float32-cuda"


@cache
def arithmetic() -> str:
    if torch.cuda.is_available():
        return GPU
    return INTEGERS if platform.machine().lower() in ("x86_64", "amd64") else FLOATS


def instruction_set() -> str:
    """Such as AVX2. Each rounds in its own way, and the 8-bit steps enlarge the difference."""
    return str(torch.backends.cpu.get_cpu_capability())


def image_vector(pixels: Array, model_folder: Path) -> Array:
    """The unit vector of one RGB image of the model's size. There are no batches: they change the result."""
    with _one_thread(), torch.inference_mode():
        tower = _vision_tower(model_folder, arithmetic())
        return _unit_vector(tower(torch.tensor(pixels)))


def text_vectors(texts: Sequence[str], model_folder: Path) -> Array:
    """A unit vector for each text, always in float32 on the processor. The tower is not kept in memory."""
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(model_folder / "tokenizer.json"))
    tokenizer.enable_truncation(TEXT_TOKENS)
    tokenizer.enable_padding(length=TEXT_TOKENS, pad_id=tokenizer.token_to_id("</s>"), pad_token="</s>")
    with _one_thread(), torch.inference_mode():
        tower = _text_tower(model_folder)
        tokens = [torch.tensor([tokenizer.encode(text).ids]) for text in texts]
        return np.stack([_unit_vector(tower(input_ids=one_text).pooler_output) for one_text in tokens])


@cache
def _vision_tower(model_folder: Path, kind: str) -> VisionTower:
    return VisionTower(model_folder, "cuda" if kind == GPU else "cpu", integers=kind == INTEGERS)


def _text_tower(model_folder: Path) -> Any:
    import transformers

    # Otherwise it draws a progress bar, and lists each weight of the other tower as unexpected.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    tower = transformers.SiglipTextModel.from_pretrained(
        model_folder, local_files_only=True, use_safetensors=True, dtype=torch.float32
    )
    return tower.eval().requires_grad_(False)


def _unit_vector(batch: torch.Tensor) -> Array:
    return np.asarray(torch.nn.functional.normalize(batch)[0].cpu())


@contextmanager
def _one_thread() -> Iterator[None]:
    """Sums depend on how threads share them. The setting is put back for a user's model in this process."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
