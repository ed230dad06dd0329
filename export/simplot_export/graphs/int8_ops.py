"""The CPU operations with int8 products and caches.

Rounding magnifies the smallest difference in its input, so each step here gives a token the same
bits whether it runs alone, in a batch or inside a draft. Scales belong to a token or to a chart.
"""

import math
from typing import Any

import numpy as np
from onnx import TensorProto

from simplot_export.checkpoint import Checkpoint, Floats
from simplot_export.graphs.cpu_ops import CpuOps
from simplot_export.graphs.writer import GraphWriter, Shape, Value
from simplot_export.quantize import LEVELS, TINY, hadamard, quantize_weight

_ROTATION_BLOCK = 128  # larger blocks cost more and hardly lower the error
_SHORTLIST = 8  # tokens
_ZERO = np.uint8(128)  # the fast kernels take unsigned activations


class Int8Ops(CpuOps):
    cache_dtype = np.int8

    def __init__(self, graph: GraphWriter, checkpoint: Checkpoint) -> None:
        super().__init__(graph, checkpoint)
        self._rounded: dict[Value, tuple[Value, Value]] = {}
        self._rotations: dict[int, Value] = {}

    def linear(self, x: Value, *weights: str) -> list[Value]:
        """A decoder step is quicker with one wide product. The encoder would pay to split it."""
        matrices = [self.checkpoint[name] for name in weights]
        if self.graph.name == "encoder" or len(matrices) == 1:
            return [self._product(x, matrix) for matrix in matrices]
        joined, widths = self._product(x, np.concatenate(matrices)), list(map(len, matrices))
        return self.graph.op_with_outputs(len(widths), "Split", joined, widths, axis=2)

    def store_layer(self, layer: int, key: Value, value: Value) -> None:
        """Centre and scale each channel over the chart's patches."""
        stored = []
        for part, x in ("key", key), ("value", value):
            by_channel = self.op("Transpose", x, perm=[0, 2, 1])  # the last axis reduces fastest
            low, high = (
                self.op("Reshape", self.op(extreme, by_channel, [2]), [0, 1, -1])
                for extreme in ("ReduceMin", "ReduceMax")
            )
            centre = self.op("Mul", self.op("Add", low, high), np.float32(0.5))
            peak = self.op("Add", self.op("Sub", high, centre), TINY)
            unit = self.op("Div", self.op("Sub", x, centre), peak)
            stored.append(self.op("QuantizeLinear", unit, np.float32(1 / LEVELS), np.int8(0)))
            self.graph.output(peak, f"chart.{layer}.{part}_peak", np.float32, self._channels)
            if part == "value":  # the keys' centre moves all scores alike, which softmax ignores
                self.graph.output(centre, f"chart.{layer}.centre", np.float32, self._channels)
        super().store_layer(layer, *stored)

    def attend_chart(self, layer: int, query: Value, **options: Any) -> Value:
        # The kernel shares its scales across the batch, so each chart's own are applied around it.
        key_peak, value_peak, centre = (
            self.graph.input(f"chart.{layer}.{name}", np.float32, self._channels)
            for name in ("key_peak", "value_peak", "centre")
        )
        step = np.array([1 / LEVELS], np.float32)
        query = self.op("Mul", query, key_peak)
        unit = super().attend_chart(layer, query, **self._int8_cache("PER_TENSOR", step, step))
        return self.op("Add", self.op("Mul", unit, value_peak), centre)

    def attend_tokens(
        self, layer: int, query: Value, key: Value, value: Value, widen: int = 2, **options: Any
    ) -> Value:
        """Cache each number as two bytes: its nearest coarse step, and what is left.

        The fp32 kernel sums one query in another order than several; the int8 kernel does not.
        A single byte would need scales calibrated on data. Two cover the worst case.
        """
        op, halves, steps = self.op, [], []
        for part, x in ("key", key), ("value", value):
            coarse = self._largest_projection(f"decoder.{layer}.self", part) / LEVELS
            x = self._split_heads(x)
            rounded = op("Mul", op("Round", op("Div", x, coarse)), coarse)
            halves.append(self._join_heads(rounded, op("Sub", x, rounded)))
            steps.append(np.concatenate([coarse, coarse / (2 * LEVELS)], axis=1)[None, :, None])
        query = self._split_heads(query)
        options = self._int8_cache("PER_CHANNEL", *steps)
        both = super().attend_tokens(
            layer, self._join_heads(query, query), halves[0], halves[1], widen, **options
        )
        parts = self.graph.op_with_outputs(
            2, "Split", self._split_heads(both), axis=3, num_outputs=2
        )
        return op("Reshape", op("Add", *parts), [0, 0, -1])

    def logits(self, x: Value, weight: str) -> Value:
        """The highest are redone in floats: this product errs as much as all others together."""
        op, rough = self.op, super().logits(x, weight)
        _, shortlist = self.graph.op_with_outputs(2, "TopK", rough, [_SHORTLIST])
        rows = op("Gather", self.checkpoint[weight].astype(np.float16), shortlist)
        products = op("Mul", op("Cast", rows, to=TensorProto.FLOAT), op("Unsqueeze", x, [2]))
        precise = op("ReduceSum", products, [3], keepdims=0)
        return op("ScatterElements", rough, shortlist, precise, axis=2)

    def _product(self, x: Value, weight: Floats) -> Value:
        block = math.gcd(weight.shape[1], _ROTATION_BLOCK)
        if x not in self._rounded:
            self._rounded[x] = self._round_tokens(self._rotate(x, weight.shape[1], block))
        integers, peaks = self._rounded[x]
        steps, scales = quantize_weight(weight, block)
        product = self.op(
            "com.microsoft.MatMulIntegerToFloat",
            *[integers, steps.T, np.float32(1 / LEVELS), scales, _ZERO],
        )
        return self.op("Mul", product, peaks)

    def _rotate(self, x: Value, width: int, block: int) -> Value:
        if block not in self._rotations:
            self._rotations[block] = self.graph.constant(hadamard(block))
        rotated = self.op("MatMul", self.op("Reshape", x, [0, -1, block]), self._rotations[block])
        return self.op("Reshape", rotated, [0, -1, width])

    def _round_tokens(self, x: Value) -> tuple[Value, Value]:
        peaks = self.op("Add", self.op("ReduceMax", self.op("Abs", x), [-1]), TINY)
        unit = self.op("Div", x, peaks)
        return self.op("QuantizeLinear", unit, np.float32(1 / LEVELS), _ZERO), peaks

    def _largest_projection(self, block: str, part: str) -> Any:
        """Per [head, channel], a bound from the fixed length of a normalised vector."""
        weight = self.checkpoint[f"{block}.{part}"] * self.checkpoint[f"{block}.norm"]
        bound = np.linalg.norm(weight, axis=1) * math.sqrt(self.decoder.width) + TINY
        return bound.reshape(self.decoder.heads, -1)

    def _join_heads(self, first: Value, second: Value) -> Value:
        return self.op("Reshape", self.op("Concat", first, second, axis=3), [0, 0, -1])

    def _int8_cache(self, scaling: str, key_step: Any, value_step: Any) -> dict[str, Any]:
        # A sink that takes no weight selects the kernel that never splits a row between threads.
        sink = np.full(self.decoder.heads, np.finfo(np.float32).min)
        return {
            "further_inputs": (sink, key_step, value_step),
            "k_quant_type": scaling,
            "v_quant_type": scaling,
            "kv_cache_bit_width": 8,
        }

    @property
    def _channels(self) -> Shape:
        return ["batch", 1, self.decoder.attention_width]
