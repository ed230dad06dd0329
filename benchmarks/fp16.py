"""Runs the torch backend on a CPU with a GPU's fp16 rounding: its largest values, and its scores.

A product takes fp16 values, sums in fp32 and rounds once, as tensor cores do. Attention rounds its
scores and weights too, as it does where a runtime cannot fuse it, which is the worst case.
"""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from unittest.mock import patch

import torch
from torch.nn import functional

from accuracy import beside_exact, part
from setting import Blocks, Setting, grid

LIMIT = torch.finfo(torch.float16).max
peaks: defaultdict[str, float] = defaultdict(float)


def record(name: str, values: torch.Tensor) -> None:
    largest = max(values.max(), -values.min()).nan_to_num(torch.inf, torch.inf).item()
    peaks[name] = max(peaks[name], largest)


@functools.cache
def wide(weight: torch.Tensor) -> torch.Tensor:
    return weight.float()


def rounded(name: str, values: torch.Tensor) -> torch.Tensor:
    record(name, values)
    return values.half()


@contextmanager
def fp16_rounding() -> Iterator[None]:
    """Quicker than torch's own fp16 kernels for a CPU, and it sees a value before it overflows."""
    linear, bmm = functional.linear, torch.bmm

    def half_linear(x: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None = None):
        record("Inputs of linear layers", x)
        product = linear(x.float(), wide(weight), None if bias is None else wide(bias))
        return rounded("Outputs of linear layers", product)

    def half_bmm(first: torch.Tensor, second: torch.Tensor) -> torch.Tensor:
        return rounded("Products in attention to the chart", bmm(first.float(), second.float()))

    def half_attention(*tensors: torch.Tensor, scale: float) -> torch.Tensor:
        query, key, value, bias = (x.float() for x in tensors)
        heads = []
        for head in range(query.shape[1]):
            scores = rounded("Scores in self-attention", query[:, head] @ key[:, head].mT * scale)
            biased = scores + bias[:, head % bias.shape[1]].half()
            heads.append(biased.softmax(-1).float() @ value[:, head])
        return torch.stack(heads, 1).half()

    attention = for_fp16(half_attention, functional.scaled_dot_product_attention)
    baddbmm = for_fp16(lambda bias, *pair: bias + half_bmm(*pair), torch.baddbmm)
    with (
        patch.multiple(
            functional, linear=for_fp16(half_linear, linear), scaled_dot_product_attention=attention
        ),
        patch.multiple(torch, bmm=for_fp16(half_bmm, bmm), baddbmm=baddbmm),
    ):
        yield
    wide.cache_clear()


def for_fp16(replacement: Callable, original: Callable) -> Callable:
    def call(first: torch.Tensor, *arguments: object, **options: object) -> torch.Tensor:
        chosen = replacement if first.dtype == torch.float16 else original
        return chosen(first, *arguments, **options)

    return call


def rounding(setting: Setting) -> Blocks:
    options = {"reader": "model", "backend": "torch", "device": "cpu", "precision": "fp16"}
    with fp16_rounding():
        scores = beside_exact(part(setting, "chartqa", [0], 3), "fp16", **options)
    rows = [[name, f"{peak:,.0f}", f"{peak / LIMIT:.1%}"] for name, peak in sorted(peaks.items())]
    return {"fp16": f"{scores}\n\n{grid(['fp16 values', 'Largest', 'Of the limit'], rows)}"}
