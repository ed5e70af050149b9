"""Convolutions that train about twice as fast as PyTorch's own on an Arm processor.

PyTorch has fast kernels there for the forward pass only. So both gradients are written as forward
operations, and all three are done in bfloat16 if the processor has it.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

_FAST = torch.bfloat16 if torch.ops.mkldnn._is_mkldnn_bf16_supported() else torch.float32


def _fast(tensor: Tensor) -> Tensor:
    return tensor.contiguous(memory_format=torch.channels_last).to(_FAST)


def _input_gradient(gradient: Tensor, weight: Tensor, stride: int) -> Tensor:
    flipped = weight.transpose(0, 1).flip(2, 3)
    if stride == 1:
        return functional.conv2d(gradient, _fast(flipped), padding=1)
    # Each of the four pixels in a 2x2 block of the input has a 2x2 kernel of its own.
    spaced = functional.pad(flipped, (0, 1, 0, 1))
    taps = ([1, 3], [0, 2])
    kernels = torch.cat([spaced[:, :, down][..., across] for down in taps for across in taps])
    blocks = functional.conv2d(gradient, _fast(kernels), padding=1)[:, :, 1:, 1:]
    count, _, height, width = blocks.shape
    blocks = blocks.permute(0, 2, 3, 1).unflatten(3, (2, -1)).transpose(2, 3)
    return blocks.reshape(count, 2 * height, 2 * width, -1).permute(0, 3, 1, 2)


def _weight_gradient(gradient: Tensor, features: Tensor, stride: int) -> Tensor:
    padded = functional.pad(features.permute(0, 2, 3, 1), (0, 0, 1, 1, 1, 1))
    windows = padded.unfold(1, 3, stride).unfold(2, 3, stride).permute(0, 1, 2, 4, 5, 3)
    patches = windows.reshape(len(features), -1, 9 * features.shape[1])
    total = (patches.transpose(1, 2) @ gradient.flatten(2).transpose(1, 2)).float().sum(0)
    return total.view(3, 3, features.shape[1], -1).permute(3, 2, 0, 1)


class _Convolve(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, features: Tensor, weight: Tensor, stride: int) -> Tensor:
        features = _fast(features)
        ctx.save_for_backward(features, weight)
        ctx.stride = stride
        return functional.conv2d(features, _fast(weight), stride=stride, padding=1).float()

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, Tensor, None]:
        (features, weight), gradient = ctx.saved_tensors, _fast(gradients[0])
        passed = None
        if ctx.needs_input_grad[0]:
            passed = _input_gradient(gradient, weight, ctx.stride)
            passed = passed[:, :, : features.shape[2], : features.shape[3]].float()
        return passed, _weight_gradient(gradient, features, ctx.stride), None


class Convolution(nn.Conv2d):
    """Outside training it is an ordinary 3x3 convolution with no bias."""

    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__(inputs, outputs, 3, stride, padding=1, bias=False)

    def forward(self, features: Tensor) -> Tensor:
        if not self.training:
            return super().forward(features)
        result: Tensor = _Convolve.apply(features, self.weight, self.stride[0])  # type: ignore[no-untyped-call]
        return result


def block(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    convolution = Convolution(inputs, outputs, stride)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Pointwise(nn.Conv2d):
    """Outside training it is an ordinary 1x1 convolution."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, 1)

    def forward(self, features: Tensor) -> Tensor:
        if not self.training:
            return super().forward(features)
        mixed = functional.linear(features.permute(0, 2, 3, 1), self.weight.flatten(1), self.bias)
        return mixed.permute(0, 3, 1, 2)
