"""Muon for the inner convolutions, and AdamW for the rest."""

import torch
from torch import Tensor, nn

_MUON_RATE = 3e-3
_ADAM_RATE = 2e-3


class Optimiser:
    def __init__(self, network: nn.Module) -> None:
        self._network = network
        parameters = list(network.parameters())
        self._kernels = [p for p in parameters if p.ndim == 4 and min(p.shape[:2]) >= 16]
        self._matrices = [_as_matrix(kernel.detach()) for kernel in self._kernels]
        others = [p for p in parameters if all(p is not kernel for kernel in self._kernels)]
        self._rates = {
            torch.optim.Muon(
                self._matrices, weight_decay=0.02, adjust_lr_fn="match_rms_adamw"
            ): _MUON_RATE,
            torch.optim.AdamW(others, weight_decay=0, fused=True): _ADAM_RATE,
        }

    def step(self, share_of_rate: float) -> None:
        nn.utils.clip_grad_norm_(self._network.parameters(), 2)
        for kernel, matrix in zip(self._kernels, self._matrices, strict=True):
            assert kernel.grad is not None
            matrix.grad = _as_matrix(kernel.grad)
        for optimiser, rate in self._rates.items():
            optimiser.param_groups[0]["lr"] = rate * share_of_rate
            optimiser.step()
        self._network.zero_grad()


def _as_matrix(kernel: Tensor) -> Tensor:
    """A view of a kernel that is stored with its channels last."""
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)
