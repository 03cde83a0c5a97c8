"""Faster stand-ins for the vision tower's layers, for one image at a time on an x86 processor."""

from typing import Any

import torch
from torch import Tensor, nn

WEIGHT_STEPS = 63
"""Weights use 7 bits of 8, or sums would overflow on processors that lack the VNNI instructions."""
INPUT_STEPS = 255


def speed_up(tower: Any) -> None:
    """Replace the costly layers of a `SiglipVisionModel`, in place."""
    for layer in tower.encoder.layers:
        layer.self_attn = SelfAttention(layer.self_attn)
        layer.mlp.fc1 = IntegerLinear(layer.mlp.fc1)
        layer.mlp.fc2 = IntegerLinear(layer.mlp.fc2)
        # The exact GELU is several times quicker than the model's tanh formula, and within 0.0005 of it.
        layer.mlp.activation_fn = nn.GELU()
    tower.head.attention = ProbeAttention(tower.head.attention, tower.head.probe)


class IntegerLinear(nn.Module):
    """Linear layers that share an input, multiplied in 8-bit integers, with their outputs side by side.

    Each row of weights has its own scale, and so has each patch of the image. With one scale for the
    whole image, a few patches with huge values would take all the precision.
    """

    def __init__(self, *layers: nn.Linear) -> None:
        super().__init__()
        weights = torch.cat([layer.weight for layer in layers])
        self.bias = torch.cat([layer.bias for layer in layers])
        self.scales = weights.abs().amax(dim=1) / WEIGHT_STEPS
        self.zero_points = torch.zeros(len(weights), dtype=torch.long)
        integers = weights.div_(self.scales[:, None]).round_()
        self.row_sums = integers.sum(dim=1) * self.scales
        self.packed = torch.ops.onednn.qlinear_prepack(integers.to(torch.int8), None)

    def forward(self, batch: Tensor) -> Tensor:
        (patches,) = batch
        low = patches.amin(dim=1, keepdim=True)
        step = (patches.amax(dim=1, keepdim=True) - low).clamp_(min=1e-12) / INPUT_STEPS
        # Casting rounds down, so half a step is added first. It is quicker by way of 32 bits.
        integers = (patches - (low - step / 2)).mul_(1 / step).to(torch.int32).to(torch.uint8)
        product: Tensor = torch.ops.onednn.qlinear_pointwise(
            qx=integers,
            x_scale=1.0,
            x_zero_point=0,
            qw=self.packed,
            w_scale=self.scales,
            w_zero_point=self.zero_points,
            bias=None,
            output_scale=1.0,
            output_zero_point=0,
            output_dtype=torch.float32,
            post_op_name="none",
            post_op_args=[],
            post_op_algorithm="",
        )
        # A patch is step * integers + low, so its output is step * product + low * row_sums + bias.
        return product.mul_(step).addr_(low[:, 0], self.row_sums).add_(self.bias)[None]


class SelfAttention(nn.Module):
    """The model's self-attention, with queries, keys and values from a single multiplication."""

    def __init__(self, original: Any) -> None:
        super().__init__()
        self.heads: int = original.num_heads
        self.project_in = IntegerLinear(original.q_proj, original.k_proj, original.v_proj)
        self.project_out = IntegerLinear(original.out_proj)

    def forward(self, hidden_states: Tensor, **_: object) -> tuple[Tensor, None]:
        projected = self.project_in(hidden_states).unflatten(-1, (3, self.heads, -1))
        queries, keys, values = projected.permute(2, 0, 3, 1, 4)
        attended = nn.functional.scaled_dot_product_attention(queries, keys, values)
        return self.project_out(attended.transpose(1, 2).flatten(2)), None


class ProbeAttention(nn.Module):
    """The attention that pools the patches into one vector, rearranged to give the same result sooner.

    Its one query is a constant, so it is multiplied into the keys' weights beforehand, and the patches are
    averaged before they are projected to values. The keys' bias cancels in the softmax.
    """

    def __init__(self, original: nn.MultiheadAttention, probe: Tensor) -> None:
        super().__init__()
        by_head = (3, original.num_heads, original.head_dim)
        query_weights, key_weights, self.value_weights = original.in_proj_weight.unflatten(0, by_head)
        query_bias, _, self.value_bias = original.in_proj_bias.unflatten(0, by_head)
        query = (query_weights @ probe.flatten() + query_bias) / original.head_dim**0.5
        self.scorers = torch.einsum("hd,hdw->hw", query, key_weights)
        self.project_out = original.out_proj

    def forward(self, _probe: Tensor, batch: Tensor, *_: object, **__: object) -> tuple[Tensor, None]:
        (patches,) = batch
        averages = (self.scorers @ patches.T).softmax(dim=1) @ patches
        values = torch.einsum("hdw,hw->hd", self.value_weights, averages) + self.value_bias
        return self.project_out(values.reshape(1, 1, -1)), None
