"""The least time that the hardware would need, from its measured rates."""

import timeit
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from simplot.backends.plans import Plan
from simplot_export.config import Config, Stack

_VALUE_BYTES = {"int8": 1, "fp16": 2, "fp32": 4}


@dataclass(frozen=True)
class Roofline:
    """The encoder is bound by arithmetic, and the decoder by memory."""

    flops_per_second: float
    bytes_per_second: float
    encoder_flops: int
    weight_bytes: int  # read by each step
    chart_bytes: int  # read by each step, for each chart

    @classmethod
    def measure(cls, plan: Plan, config: Config, patches: int) -> "Roofline":
        encoder, decoder, size = config.encoder, config.decoder, _VALUE_BYTES[plan.precision]
        attention = 2 * patches * encoder.attention_width
        per_patch = encoder.layers * (_layer_weights(encoder, attentions=1) + attention)
        # On a CPU, each chart's keys and values are projected once. On a GPU, queries are instead.
        moved = 2 * decoder.layers * decoder.width * decoder.attention_width
        weights = decoder.layers * _layer_weights(decoder, attentions=2)
        weights += config.vocabulary * decoder.width
        if plan.target == "cpu":
            per_patch, weights = per_patch + moved, weights - moved
        chart = 2 * decoder.layers * patches * decoder.attention_width
        rates = _cpu_rates() if plan.device == "cpu" else _gpu_rates(plan)
        return cls(*rates, 2 * patches * per_patch, weights * size, chart * size)

    def step_bytes(self, batch: int) -> int:
        return self.weight_bytes + batch * self.chart_bytes

    def seconds_per_chart(self, steps: float, batch: int) -> float:
        decode = steps * self.step_bytes(batch) / batch / self.bytes_per_second
        return self.encoder_flops / self.flops_per_second + decode


def _layer_weights(stack: Stack, attentions: int) -> int:
    return stack.width * (4 * attentions * stack.attention_width + 3 * stack.mlp_width)


def _cpu_rates() -> tuple[float, float]:
    """NumPy has only fp32 products. Those in int8 may well be faster."""
    square, tall = np.ones((1536, 1536), np.float32), np.ones((65_536, 1536), np.float32)
    flops = 2 * len(square) ** 3 / _fastest(lambda: square @ square)
    return flops, tall.nbytes / _fastest(lambda: tall @ square[0])


def _gpu_rates(plan: Plan) -> tuple[float, float]:
    import torch

    dtype = torch.float16 if plan.precision == "fp16" else torch.float32
    square = torch.randn(8192, 8192, dtype=dtype, device=plan.device)
    source, target = torch.zeros(2, 2**28, dtype=torch.uint8, device=plan.device)

    def seconds(work: Callable[[], object], repeats: int = 10) -> float:
        def run() -> None:
            for _ in range(repeats):
                work()
            torch.cuda.synchronize(plan.device)

        return _fastest(run) / repeats

    flops = 2 * len(square) ** 3 / seconds(lambda: square @ square)
    return flops, 2 * source.nbytes / seconds(lambda: target.copy_(source))


def _fastest(run: Callable[[], object]) -> float:
    return min(timeit.repeat(run, repeat=5, number=1))
