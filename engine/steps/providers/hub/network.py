"""Loading and running the neural network. Only workers import this, since it loads PyTorch."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from PIL import Image
from safetensors.torch import load_file

from ageaudit.engine.errors import AuditError
from ageaudit.engine.steps.providers.hub import files
from ageaudit.engine.text import described, printable
from ageaudit.engine.vision.raster import Array

_FROM_FOLDER_ONLY = {"local_files_only": True, "trust_remote_code": False}


class Network:
    def __init__(self, folder: Path, model: str, gpu: bool) -> None:
        if not files.weights_in(folder):
            raise AuditError(
                f"A worker cannot see {printable(folder)}.", "Each needs the model's files at the same path."
            )
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.device = _gpu_if_any() if gpu else "cpu"
        try:
            self._processor = transformers.AutoImageProcessor.from_pretrained(
                folder, backend="pil", **_FROM_FOLDER_ONLY
            )
            network, lacking = _load(folder)
            self._network = network.eval().to(self.device)
        except Exception as error:  # The library raises many kinds, by architecture.
            raise AuditError(
                f"{model} cannot be loaded as an image classifier ({described(error)}).",
                "If it needs loading in another way, do that in a py: function.",
            ) from None
        if lacking:  # The library would fill those layers at random, and the model would still answer.
            raise AuditError(
                f"{model} has no weights for `{printable(min(lacking))}`, so it is no finished classifier.",
                "Give the fine-tuned model, or load it in a py: function if it has layers of its own.",
            )

    def logits(self, faces: Sequence[Array], batch_size: int) -> Array:
        """A row for each face. A short batch is padded, since the last digits depend on a batch's size."""
        images = [Image.fromarray(face) for face in faces]
        pixels = self._processor(images=images, return_tensors="pt")["pixel_values"]
        padding = pixels[:1].expand(batch_size - len(faces), *pixels.shape[1:])
        with torch.inference_mode():
            outputs = self._network(pixel_values=torch.cat([pixels, padding]).to(self.device, torch.float32))
        return np.asarray(outputs.logits[: len(faces)].cpu(), dtype=float)


def _gpu_if_any() -> str:
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    return "cpu" if accelerator is None else str(accelerator.type)


def _load(folder: Path) -> tuple[Any, set[str]]:
    """The network, and the names of the weights that its files lack.

    A model's settings can point the library to a pickle, to another repository or to a kernel on the hub.
    So it is handed the weights, and told which attention to use.
    """
    weights = {name: tensor for path in files.weights_in(folder) for name, tensor in load_file(path).items()}
    config = transformers.AutoConfig.from_pretrained(folder, **_FROM_FOLDER_ONLY)
    network, report = _classifier_for(config).from_pretrained(
        None,
        config=config,
        state_dict=weights,
        dtype=torch.float32,
        attn_implementation="eager",
        output_loading_info=True,
        **_FROM_FOLDER_ONLY,
    )
    return network, set(report["missing_keys"])


def _classifier_for(config: Any) -> Any:
    """The library's own class. A few architectures have two, and then the model's settings name one."""
    found = transformers.MODEL_FOR_IMAGE_CLASSIFICATION_MAPPING.get(type(config), None)
    if found is None:
        raise ValueError(f"transformers has no image classifier of the type `{config.model_type}`")
    classes = found if isinstance(found, tuple) else (found,)
    return next((one for one in classes if one.__name__ in (config.architectures or ())), classes[0])
