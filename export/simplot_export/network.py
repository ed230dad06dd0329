"""Pix2Struct, written once against `Ops`. Each runtime supplies the operations."""

from typing import Protocol, TypeVar

import numpy as np

from simplot_export.checkpoint import Checkpoint, Floats
from simplot_export.config import Config, Stack

T = TypeVar("T")

HIDDEN = -30_000.0  # added to a score, it leaves no attention, and is still finite in fp16


class Ops(Protocol[T]):
    """Operations on [batch, length, width] values. A `str` names a weight in the checkpoint.

    No attention here divides its scores by the root of the head size.
    """

    def embed(self, indices: T, table: str) -> T: ...

    def project_patches(self, patches: T, weight: str, bias: str) -> T: ...

    def linear(self, x: T, *weights: str) -> list[T]:
        """One product for each weight. They come together so that they can share work on `x`."""

    def add(self, residual: T, x: T) -> T: ...

    def rms_norm(self, x: T, gain: str, epsilon: float) -> T: ...

    def gated_gelu(self, gate: T, x: T) -> T: ...

    def attend_patches(self, query: T, key: T, value: T) -> T:
        """Every patch attends to every patch of its chart."""

    def store_chart(self, chart: T) -> None:
        """Keep the encoder's output for `attend_chart`, in whichever form is quickest to read."""

    def attend_chart(self, layer: int, query: T) -> T:
        """Attend to the keys and values that `chart_projections` make of the stored chart."""

    def attend_tokens(self, layer: int, query: T, key: T, value: T) -> T:
        """Append to the layer's cache, then attend causally with `distance_bias`."""

    def likeliest_token(self, x: T, weight: str) -> tuple[T, T]:
        """The token with the highest logit, and its log-probability. Both are [batch, length]."""


def encode(ops: Ops[T], config: Config, patches: T, rows: T, columns: T) -> None:
    """Read patches [batch, patches, values], and store all that the decoder needs of them."""
    stack = config.encoder
    x = ops.project_patches(patches, "encoder.patch", "encoder.patch_bias")
    x = ops.add(x, ops.embed(rows, "encoder.row"))
    x = ops.add(x, ops.embed(columns, "encoder.column"))
    for layer in range(stack.layers):
        block = f"encoder.{layer}.self"
        query, key, value = _enter(ops, stack, x, block, "query", "key", "value")
        x = _leave(ops, x, ops.attend_patches(query, key, value), f"{block}.output")
        x = _mlp(ops, stack, x, f"encoder.{layer}.mlp")
    ops.store_chart(ops.rms_norm(x, "encoder.norm", stack.norm_epsilon))


def decode(ops: Ops[T], config: Config, tokens: T) -> tuple[T, T]:
    """Tokens [batch, length] to each one's likeliest successor, and its log-probability."""
    stack = config.decoder
    x = ops.embed(tokens, "decoder.token")
    for layer in range(stack.layers):
        block = f"decoder.{layer}.self"
        query, key, value = _enter(ops, stack, x, block, "query", "key", "value")
        x = _leave(ops, x, ops.attend_tokens(layer, query, key, value), f"{block}.output")
        block = f"decoder.{layer}.cross"
        (query,) = _enter(ops, stack, x, block, "query")
        x = _leave(ops, x, ops.attend_chart(layer, query), f"{block}.output")
        x = _mlp(ops, stack, x, f"decoder.{layer}.mlp")
    x = ops.rms_norm(x, "decoder.norm", stack.norm_epsilon)
    return ops.likeliest_token(x, "decoder.logits")


def chart_projections(layer: int) -> tuple[str, str]:
    return f"decoder.{layer}.cross.key", f"decoder.{layer}.cross.value"


def distance_bias(checkpoint: Checkpoint) -> Floats:
    """T5's position bias as [heads, distance]. The last column serves all longer distances."""
    config = checkpoint.config
    distance = np.arange(config.bias_distance + 1)
    # Half of the buckets hold one distance each; the others widen geometrically.
    near = config.bias_buckets // 2
    growth = np.log(np.maximum(distance, near) / near) / np.log(config.bias_distance / near)
    far = near + (growth * (config.bias_buckets - near)).astype(int)
    bucket = np.where(distance < near, distance, np.minimum(far, config.bias_buckets - 1))
    return np.ascontiguousarray(checkpoint["decoder.position_bias"][bucket].T)


def causal_bias(checkpoint: Checkpoint) -> Floats:
    """`distance_bias` after one more column, which hides a token from those before it."""
    return np.pad(distance_bias(checkpoint), [(0, 0), (1, 0)], constant_values=HIDDEN)


def _mlp(ops: Ops[T], stack: Stack, x: T, block: str) -> T:
    gate, up = _enter(ops, stack, x, block, "gate", "up")
    return _leave(ops, x, ops.gated_gelu(gate, up), f"{block}.down")


def _enter(ops: Ops[T], stack: Stack, residual: T, block: str, *projections: str) -> list[T]:
    x = ops.rms_norm(residual, f"{block}.norm", stack.norm_epsilon)
    return ops.linear(x, *(f"{block}.{name}" for name in projections))


def _leave(ops: Ops[T], residual: T, x: T, weight: str) -> T:
    return ops.add(residual, *ops.linear(x, weight))
