"""The layers of the small U-Nets."""

import torch
from torch import Tensor, nn
from torch.nn import functional


def convolution(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, (size - 1) // 2, bias=False),
        nn.BatchNorm2d(outputs, momentum=0.02),
        nn.ReLU(inplace=True),
    )


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.body = convolution(width, width)

    def forward(self, x: Tensor) -> Tensor:
        return torch.add(x, self.body(x))


class Up(nn.Module):
    def __init__(self, coarse: int, width: int) -> None:
        super().__init__()
        self.narrow = nn.Conv2d(coarse, width, 1, bias=False)
        self.body = convolution(width, width)

    def forward(self, coarse: Tensor, fine: Tensor) -> Tensor:
        merged: Tensor = self.body(
            fine + functional.interpolate(self.narrow(coarse), scale_factor=2)
        )
        return merged
