"""The network's operations for a GPU, with the precision written into the graph.

No shape depends on a value, so a run can be captured as a CUDA graph. The residual stream and the
norms are fp32, because the squares of its values do not fit fp16.
"""

import math
from functools import cached_property
from typing import Any

import numpy as np
from onnx import helper

from simplot_export.checkpoint import Checkpoint
from simplot_export.graphs.writer import GraphWriter, Shape, Value
from simplot_export.network import causal_bias, chart_projections

_BY_HEAD = [0, 2, 1, 3]  # between [batch, length, heads, size] and [batch, heads, length, size]
_TURNED = [0, 1, 3, 2]


class StandardOps:
    """Only operators that every TensorRT from 10.0 on imports."""

    opset = 17

    def __init__(
        self, graph: GraphWriter, checkpoint: Checkpoint, dtype: type[np.floating]
    ) -> None:
        self.graph = graph
        self.op = graph.op
        self.checkpoint = checkpoint
        self.dtype = dtype
        self.decoder = checkpoint.config.decoder
        self._new: list[Value] = []  # each layer's keys and values for the cache
        self._residuals: set[Value] = set()  # the values that are fp32 already

    def embed(self, indices: Value, table: str) -> Value:
        return self.op("Gather", self._weight(table), indices)

    def project_patches(self, patches: Value, weight: str, bias: str) -> Value:
        return self.op("Add", *self.linear(patches, weight), self._weight(bias))

    def linear(self, x: Value, *weights: str) -> list[Value]:
        return [self.op("MatMul", x, self._weight(name).T) for name in weights]

    def add(self, residual: Value, x: Value) -> Value:
        total = self.op("Add", self._widen(residual), self._widen(x))
        self._residuals.add(total)
        return total

    def rms_norm(self, x: Value, gain: str, epsilon: float) -> Value:
        # Spelled the way that both runtimes recognise and fuse.
        op, x = self.op, self._widen(x)
        power = op("ReduceMean", op("Pow", x, np.float32(2)), axes=[-1])
        unit = op("Div", x, op("Sqrt", op("Add", power, np.float32(epsilon))))
        return self._narrow(op("Mul", unit, self.checkpoint[gain]))

    def gated_gelu(self, gate: Value, x: Value) -> Value:
        op, gate = self.op, self._widen(gate)  # its cube does not fit fp16
        cubic = op("Add", gate, op("Mul", op("Pow", gate, np.float32(3)), np.float32(0.044715)))
        curve = op("Tanh", op("Mul", cubic, np.float32(math.sqrt(2 / math.pi))))
        gelu = op("Mul", op("Mul", gate, np.float32(0.5)), op("Add", curve, np.float32(1)))
        return op("Mul", self._narrow(gelu), x)

    def attend_patches(self, query: Value, key: Value, value: Value) -> Value:
        op, heads = self.op, self.checkpoint.config.encoder.heads
        keys = op("Transpose", op("Reshape", key, [0, 0, heads, -1]), perm=[0, 2, 3, 1])
        scores = op("Add", op("MatMul", self._split(query, heads), keys), self._patch_mask)
        return self._join(op("MatMul", op("Softmax", scores, axis=-1), self._split(value, heads)))

    def store_chart(self, chart: Value) -> None:
        self.graph.output(chart, "chart", self.dtype, self._chart_shape)

    def attend_chart(self, layer: int, query: Value) -> Value:
        """As in `TorchOps`. Each head takes a row of its own, with the others' channels at zero.

        That costs a few more products, and needs no transpose and no shape arithmetic.
        """
        op, stack = self.op, self.decoder
        key, value = chart_projections(layer)
        chart, mask, own_channels, own_places = self._chart_inputs
        rows = op("Mul", op("Unsqueeze", query, [2]), own_channels)
        probes = op(
            "MatMul", op("Reshape", rows, [0, -1, stack.attention_width]), self._weight(key)
        )
        scores = op("MatMul", chart, op("Transpose", probes, perm=[0, 2, 1]))
        weights = op("Softmax", op("Add", op("Transpose", scores, perm=[0, 2, 1]), mask), axis=-1)
        (rows,) = self.linear(op("MatMul", weights, chart), value)
        by_token = op("Reshape", rows, [0, -1, stack.heads * stack.attention_width])
        return op("Gather", by_token, own_places, axis=2)

    def attend_tokens(self, layer: int, query: Value, key: Value, value: Value) -> Value:
        """Reads the cache, and leaves the new keys and values for the caller to write into it.

        Writing it here would need an input that is also an output, which TensorRT before 10.15
        cannot do without copying the cache.
        """
        op, stack = self.op, self.decoder
        query, key, value = (self._split(x, stack.heads) for x in (query, key, value))
        self._hand_out(key, value)
        shape: Shape = ["batch", stack.heads, "capacity", stack.head_size]
        keys, values = (
            self.graph.input(f"cache.{layer}.{part}", self.dtype, shape)
            for part in ("key", "value")
        )
        bias, capacity = self._token_bias_and_capacity
        turned = op("Transpose", query, perm=_TURNED)  # smaller to turn than the cache
        scores = op("Concat", op("MatMul", keys, turned), op("MatMul", key, turned), axis=2)
        weights = op("Softmax", op("Add", op("Transpose", scores, perm=_TURNED), bias), axis=-1)
        cached = op("MatMul", op("Slice", weights, [0], capacity, [3]), values)
        new = op("MatMul", op("Slice", weights, capacity, [2**31 - 1], [3]), value)
        return self._join(op("Add", cached, new))

    def likeliest_token(self, x: Value, weight: str) -> tuple[Value, Value]:
        op, logits = self.op, self._widen(*self.linear(x, weight))
        # Through a sum, which passes on a NaN that a maximum might skip.
        below_best = op("Sub", logits, op("ReduceMax", logits, axes=[2]))
        total = op("ReduceSum", op("Exp", below_best), [2], keepdims=0)
        return op("ArgMax", logits, axis=2, keepdims=0), op("Neg", op("Log", total))

    def _hand_out(self, key: Value, value: Value) -> None:
        stack = self.decoder
        self._new += [self.op("Unsqueeze", x, [0]) for x in (key, value)]
        if len(self._new) == 2 * stack.layers:
            shape: Shape = [len(self._new), "batch", stack.heads, "length", stack.head_size]
            self.graph.output(self.op("Concat", *self._new, axis=0), "new_cache", self.dtype, shape)

    @cached_property
    def _patch_mask(self) -> Value:
        return self.op("Unsqueeze", self._mask_input(), [1, 2])

    @cached_property
    def _chart_inputs(self) -> tuple[Value, Value, Value, Value]:
        stack = self.decoder
        own = np.repeat(np.eye(stack.heads, dtype=self.dtype), stack.head_size, axis=1)
        return (
            self.graph.input("chart", self.dtype, self._chart_shape),
            self.op("Unsqueeze", self._mask_input(), [1]),
            self.graph.constant(own),
            self.graph.constant(np.flatnonzero(own)),
        )

    @cached_property
    def _token_bias_and_capacity(self) -> tuple[Value, Value]:
        """The bias is [batch, heads, length, capacity + length]."""
        op, table = self.op, causal_bias(self.checkpoint).astype(self.dtype)
        positions = self.graph.input("positions", np.int64, ["batch", "length"])
        places = self.graph.input("places", np.int64, ["capacity"])  # 0, 1, 2 and so on
        reach = op("Unsqueeze", op("Add", positions, 1), [2])
        is_filled = op("Less", places, op("Unsqueeze", op("Slice", positions, [0], [1], [1]), [2]))
        to_cached = op("Where", is_filled, op("Sub", reach, places), 0)
        to_new = op("Max", op("Sub", reach, op("Unsqueeze", positions, [1])), 0)
        columns = op("Min", op("Concat", to_cached, to_new, axis=2), table.shape[1] - 1)
        bias = op("Transpose", op("Gather", table, columns, axis=1), perm=[1, 0, 2, 3])
        return bias, op("Shape", places)

    @property
    def _chart_shape(self) -> Shape:
        return ["batch", "patches", self.checkpoint.config.encoder.width]

    def _mask_input(self) -> Value:
        return self.graph.input("patch_mask", self.dtype, ["batch", "patches"])

    def _split(self, x: Value, heads: int) -> Value:
        return self.op("Transpose", self.op("Reshape", x, [0, 0, heads, -1]), perm=_BY_HEAD)

    def _join(self, x: Value) -> Value:
        return self.op("Reshape", self.op("Transpose", x, perm=_BY_HEAD), [0, 0, -1])

    def _weight(self, name: str) -> Any:
        return self.checkpoint[name].astype(self.dtype)

    def _widen(self, x: Value) -> Value:
        return x if x in self._residuals else self._cast(x, np.float32)

    def _narrow(self, x: Value) -> Value:
        return self._cast(x, self.dtype)

    def _cast(self, x: Value, dtype: type[np.floating]) -> Value:
        if self.dtype is np.float32:
            return x
        return self.op("Cast", x, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))


class CudaOps(StandardOps):
    """With the fused kernels that ONNX Runtime would not find by itself."""

    def gated_gelu(self, gate: Value, x: Value) -> Value:
        return self.op("Mul", self.op("com.microsoft.FastGelu", gate), x)

    def attend_patches(self, query: Value, key: Value, value: Value) -> Value:
        # Padding goes in as a bias, because a 2-D mask would rule out the fused kernels.
        return self.op(
            "com.microsoft.MultiHeadAttention",
            *[query, key, value, "", "", self._square_mask],
            num_heads=self.checkpoint.config.encoder.heads,
            scale=1.0,
        )

    @cached_property
    def _square_mask(self) -> Value:
        zeros = self.op("Transpose", self.op("Mul", self._patch_mask, self.dtype(0)), perm=_TURNED)
        return self.op("Add", self._patch_mask, zeros)
