"""A faster linear layer, for one image at a time on an x86 processor."""

import torch
from torch import Tensor

WEIGHT_STEPS = 63
"""Weights use 7 bits of 8, or sums would overflow on processors that lack the VNNI instructions."""
INPUT_STEPS = 255


class IntegerLinear:
    """Multiplies in 8-bit integers. It overwrites the weights that it is given.

    Each row of weights has its own scale, and so has each patch of the image. With one scale for the
    whole image, a few patches with huge values would take all the precision. Inputs that have
    large weights are first scaled up, and their weights down, as in SmoothQuant (Xiao et al., 2023).
    """

    def __init__(self, weights: Tensor, bias: Tensor) -> None:
        self.bias = bias
        importance = weights.norm(dim=0)
        self.input_scales = (importance / importance.mean()).clamp_(min=1e-3).sqrt_()
        weights.div_(self.input_scales)
        self.scales = weights.abs().amax(dim=1) / WEIGHT_STEPS
        self.zero_points = torch.zeros(len(weights), dtype=torch.long)
        integers = weights.div_(self.scales[:, None]).round_()
        self.row_sums = integers.sum(dim=1) * self.scales
        self.packed = torch.ops.onednn.qlinear_prepack(integers.to(torch.int8), None)

    def __call__(self, batch: Tensor) -> Tensor:
        (patches,) = batch * self.input_scales
        low = patches.amin(dim=1, keepdim=True)
        step = (patches.amax(dim=1, keepdim=True) - low).clamp_(min=1e-12) / INPUT_STEPS
        # Casting rounds down, so half a step is added first. It is quicker by way of 32 bits.
        integers = patches.sub_(low - step / 2).mul_(1 / step).to(torch.int32).to(torch.uint8)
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
