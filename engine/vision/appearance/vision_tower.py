"""The vision half of SigLIP (Zhai et al., 2023), for one image at a time.

It is written on PyTorch alone, since importing transformers takes a worker as long as thirty faces do.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from torch import Tensor
from torch.nn import functional

from ageaudit.engine.vision.appearance.quantised import IntegerLinear

LAYERS, HEADS, PATCH = 12, 12, 16
MOST_SENSITIVE = "encoder.layers.0.mlp.fc1"
"""Rounding in this layer moves some faces' vectors far more than in any other, so it stays in float32."""
Function = Callable[[Tensor], Tensor]


class Weights:
    """Makes layers from the model's file, given their names in it."""

    def __init__(self, model_folder: Path, device: str) -> None:
        self._file: Any = safe_open(model_folder / "model.safetensors", "pt", device)

    def tensor(self, name: str) -> Tensor:
        return self._file.get_tensor(f"vision_model.{name}")

    def weight_and_bias(self, *names: str) -> tuple[Tensor, Tensor]:
        """Of layers that share an input, with their outputs side by side."""
        weight = torch.cat([self.tensor(f"{name}.weight") for name in names])
        return weight, torch.cat([self.tensor(f"{name}.bias") for name in names])

    def linear(self, *names: str, integers: bool = False) -> Function:
        weight, bias = self.weight_and_bias(*names)
        if integers and MOST_SENSITIVE not in names:
            return IntegerLinear(weight, bias)
        return partial(functional.linear, weight=weight, bias=bias)

    def layer_norm(self, name: str) -> Function:
        weight, bias = self.weight_and_bias(name)
        return partial(functional.layer_norm, normalized_shape=bias.shape, weight=weight, bias=bias, eps=1e-6)

    def perceptron(self, name: str, *, integers: bool = False) -> Function:
        first, second = (self.linear(f"{name}.{part}", integers=integers) for part in ("fc1", "fc2"))
        # The exact GELU is several times quicker than the model's tanh formula, and within 0.0005 of it.
        formula = "none" if integers else "tanh"
        return lambda batch: second(functional.gelu(first(batch), approximate=formula))


class VisionTower:
    """With `integers`, the large multiplications use 8 bits."""

    def __init__(self, model_folder: Path, device: str, *, integers: bool) -> None:
        weights = Weights(model_folder, device)
        self._device = device
        self._patch_filters = weights.weight_and_bias("embeddings.patch_embedding")
        self._positions = weights.tensor("embeddings.position_embedding.weight")
        self._layers: list[Function] = [
            *(EncoderLayer(weights, f"encoder.layers.{n}", integers=integers) for n in range(LAYERS)),
            weights.layer_norm("post_layernorm"),
            Pooling(weights),
        ]

    def __call__(self, rgb: Tensor) -> Tensor:
        """From an image's 8-bit rows of pixels to a batch that holds its vector."""
        image = rgb.to(self._device).permute(2, 0, 1)[None] / 127.5 - 1
        patches = functional.conv2d(image, *self._patch_filters, stride=PATCH)
        batch = patches.flatten(2).transpose(1, 2).contiguous() + self._positions
        for layer in self._layers:
            batch = layer(batch)
        return batch


class EncoderLayer:
    """Self-attention and then a perceptron, each of which adds to its input."""

    def __init__(self, weights: Weights, name: str, *, integers: bool) -> None:
        self._first_norm = weights.layer_norm(f"{name}.layer_norm1")
        self._project_in = weights.linear(*(f"{name}.self_attn.{x}_proj" for x in "qkv"), integers=integers)
        self._project_out = weights.linear(f"{name}.self_attn.out_proj", integers=integers)
        self._second_norm = weights.layer_norm(f"{name}.layer_norm2")
        self._perceptron = weights.perceptron(f"{name}.mlp", integers=integers)

    def __call__(self, batch: Tensor) -> Tensor:
        projected = self._project_in(self._first_norm(batch)).unflatten(-1, (3, HEADS, -1))
        queries, keys, values = projected.permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(queries, keys, values)
        batch = batch + self._project_out(attended.transpose(1, 2).flatten(2))
        return batch + self._perceptron(self._second_norm(batch))


class Pooling:
    """The attention that pools the patches into one vector, rearranged to give the same result sooner.

    Its one query is a constant, so it is multiplied into the keys' weights beforehand, and the patches are
    averaged before they are projected to values. The keys' bias cancels in the softmax.
    """

    def __init__(self, weights: Weights) -> None:
        by_head = (3, HEADS, -1)
        matrices = weights.tensor("head.attention.in_proj_weight").unflatten(0, by_head)
        query_weights, key_weights, self._value_weights = matrices
        query_bias, _, self._value_bias = weights.tensor("head.attention.in_proj_bias").unflatten(0, by_head)
        query = query_weights @ weights.tensor("head.probe").flatten() + query_bias
        self._scorers = torch.einsum("hd,hdw->hw", query / query.shape[1] ** 0.5, key_weights)
        self._project_out = weights.linear("head.attention.out_proj")
        self._norm = weights.layer_norm("head.layernorm")
        self._perceptron = weights.perceptron("head.mlp")

    def __call__(self, batch: Tensor) -> Tensor:
        (patches,) = batch
        averages = (self._scorers @ patches.T).softmax(dim=1) @ patches
        values = torch.einsum("hdw,hw->hd", self._value_weights, averages) + self._value_bias
        pooled = self._project_out(values.reshape(1, -1))
        return pooled + self._perceptron(self._norm(pooled))
