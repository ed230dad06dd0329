"""The network's operations in fp32, on ONNX Runtime's fused CPU kernels."""

from functools import cached_property
from typing import Any

import numpy as np
from onnx import TensorProto

from simplot_export.checkpoint import Checkpoint
from simplot_export.graphs.writer import GraphWriter, Shape, Value
from simplot_export.network import chart_projections, distance_bias


class CpuOps:
    """A decoder step takes one token of several charts, or several tokens of one chart.

    GroupQueryAttention allows no other mix when it reads a cache without appending to it.
    """

    opset = 23
    dtype: type[np.generic] = np.float32
    cache_dtype: type[np.generic] = np.float32

    def __init__(self, graph: GraphWriter, checkpoint: Checkpoint) -> None:
        self.graph = graph
        self.op = graph.op
        self.checkpoint = checkpoint
        self.decoder = checkpoint.config.decoder

    def embed(self, indices: Value, table: str) -> Value:
        return self.op("Gather", self.checkpoint[table], indices)

    def project_patches(self, patches: Value, weight: str, bias: str) -> Value:
        product = self.op("MatMul", patches, self.checkpoint[weight].T)
        return self.op("Add", product, self.checkpoint[bias])

    def linear(self, x: Value, *weights: str) -> list[Value]:
        return [self.op("MatMul", x, self.checkpoint[name].T) for name in weights]

    def add(self, residual: Value, x: Value) -> Value:
        return self.op("Add", residual, x)

    def rms_norm(self, x: Value, gain: str, epsilon: float) -> Value:
        return self.op("RMSNormalization", x, self.checkpoint[gain], epsilon=epsilon)

    def gated_gelu(self, gate: Value, x: Value) -> Value:
        return self.op("Mul", self.op("com.microsoft.FastGelu", gate), x)

    def attend_patches(self, query: Value, key: Value, value: Value) -> Value:
        heads = self.checkpoint.config.encoder.heads
        return self.op(
            "com.microsoft.MultiHeadAttention", query, key, value, num_heads=heads, scale=1.0
        )

    def store_chart(self, chart: Value) -> None:
        for layer in range(self.decoder.layers):
            self.store_layer(layer, *self.linear(chart, *chart_projections(layer)))

    def store_layer(self, layer: int, key: Value, value: Value) -> None:
        shape = self._cache_shape("patches", self.decoder.head_size)
        for part, x in ("key", key), ("value", value):
            by_head = self.op("Transpose", self._split_heads(x), perm=[0, 2, 1, 3])
            self.graph.output(by_head, f"chart.{layer}.{part}", self.cache_dtype, shape)

    def attend_chart(self, layer: int, query: Value, **options: Any) -> Value:
        nothing_new = self.op("Slice", query, [0], [0], [1])
        return self._attend_cache(
            f"chart.{layer}",
            self._cache_shape("patches", self.decoder.head_size),
            [query, nothing_new, nothing_new],
            self._chart_lengths,
            causal=0,
            **options,
        )

    def attend_tokens(
        self, layer: int, query: Value, key: Value, value: Value, widen: int = 1, **options: Any
    ) -> Value:
        lengths, bias = self._token_lengths_and_bias
        shape = self._cache_shape("capacity", widen * self.decoder.head_size)
        return self._attend_cache(
            f"cache.{layer}", shape, [query, key, value], lengths, bias, **options
        )

    def likeliest_token(self, x: Value, weight: str) -> tuple[Value, Value]:
        logits = self.logits(x, weight)
        best = self.op("ArgMax", logits, axis=2)
        logprob = self.op("GatherElements", self.op("LogSoftmax", logits), best, axis=2)
        return self.op("Squeeze", best, [2]), self.op("Squeeze", logprob, [2])

    def logits(self, x: Value, weight: str) -> Value:
        return self.linear(x, weight)[0]

    def _attend_cache(
        self,
        name: str,
        shape: Shape,
        new: list[Value],
        lengths: list[Value],
        bias: Value = "",
        further_inputs: tuple[Any, ...] = (),
        **attributes: Any,
    ) -> Value:
        names = [f"{name}.key", f"{name}.value"]
        caches = [self.graph.input(name, self.cache_dtype, shape) for name in names]
        no_rotary = ["", "", ""]
        attended, *updated = self.graph.op_with_outputs(
            3,
            "com.microsoft.GroupQueryAttention",
            *[*new, *caches, *lengths, *no_rotary, bias, *further_inputs],
            num_heads=self.decoder.heads,
            kv_num_heads=self.decoder.heads,
            scale=1.0,
            **attributes,
        )
        for cache, value in zip(names, updated, strict=True):
            self.graph.output(value, f"{cache}.updated", self.cache_dtype, shape)
        return attended

    def _cache_shape(self, length: str, head_size: int) -> Shape:
        return ["batch", self.decoder.heads, length, head_size]

    def _split_heads(self, x: Value) -> Value:
        return self.op("Reshape", x, [0, 0, self.decoder.heads, -1])

    def _lengths(self, last: Value, bound: Value) -> list[Value]:
        """As the kernel takes them: each row's last index, and a bound on all lengths."""
        return [self.op("Cast", x, to=TensorProto.INT32) for x in (last, bound)]

    @cached_property
    def _chart_lengths(self) -> list[Value]:
        counts = self.graph.input("patch_counts", np.int64, ["batch"])
        capacity = self.op("Gather", self.op("Shape", "chart.0.key"), 2)
        return self._lengths(self.op("Sub", counts, 1), capacity)

    @cached_property
    def _token_lengths_and_bias(self) -> tuple[list[Value], Value]:
        op = self.op
        positions = self.graph.input("positions", np.int64, ["batch", "length"])
        last = op("ReduceMax", positions, [1], keepdims=0)
        longest = op("Add", op("ReduceMax", last, keepdims=0), 1)
        distance = op("Sub", op("Unsqueeze", positions, [2]), op("Range", 0, longest, 1))
        table = distance_bias(self.checkpoint)
        bias = op("Gather", table, op("Clip", distance, 0, table.shape[1] - 1), axis=1)
        return self._lengths(last, longest), op("Transpose", bias, perm=[1, 0, 2, 3])
