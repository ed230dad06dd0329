"""The network in plain fp32 NumPy, which needs no runtime, and so can judge any of them."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simplot_export import network
from simplot_export.checkpoint import Checkpoint

Array = NDArray[Any]


def greedy_tokens(
    checkpoint: Checkpoint, patches: Array, rows: Array, columns: Array, count: int
) -> tuple[list[int], list[float]]:
    """A chart's first tokens and their log-probabilities, going on past an end token."""
    ops, config = _NumpyOps(checkpoint), checkpoint.config
    network.encode(ops, config, patches, rows, columns)
    ops.weight.cache_clear()
    tokens, logprobs = [config.start_token], []
    for _ in range(count):
        token, logprob = network.decode(ops, config, np.array(tokens[-1:]))
        tokens.append(token.item())
        logprobs.append(logprob.item())
    return tokens[1:], logprobs


class _NumpyOps:
    """One chart and one token at a time, so values are [length, width]."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self.weight = cache(checkpoint.__getitem__)
        self._config = checkpoint.config
        self._bias = network.distance_bias(checkpoint)
        self._chart: list[list[Array]] = []
        self._cache: dict[int, list[tuple[Array, Array]]] = {}

    def embed(self, indices: Array, table: str) -> Array:
        return self.weight(table).take(indices, axis=0)

    def project_patches(self, patches: Array, weight: str, bias: str) -> Array:
        return self.add(self.linear(patches, weight)[0], self.weight(bias))

    def linear(self, x: Array, *weights: str) -> list[Array]:
        return [x @ self.weight(name).T for name in weights]

    def add(self, residual: Array, x: Array) -> Array:
        return np.asarray(residual + x)

    def rms_norm(self, x: Array, gain: str, epsilon: float) -> Array:
        return np.asarray(
            x / np.sqrt((x * x).mean(-1, keepdims=True) + epsilon) * self.weight(gain)
        )

    def gated_gelu(self, gate: Array, x: Array) -> Array:
        curve = np.tanh((2 / np.pi) ** 0.5 * (gate + 0.044715 * gate * gate * gate))
        return np.asarray(0.5 * gate * (1 + curve) * x)

    def attend_patches(self, query: Array, key: Array, value: Array) -> Array:
        return _attend(self._config.encoder.heads, query, key, value)

    def store_chart(self, chart: Array) -> None:
        for layer in range(self._config.decoder.layers):
            self._chart.append(self.linear(chart, *network.chart_projections(layer)))

    def attend_chart(self, layer: int, query: Array) -> Array:
        return _attend(self._config.decoder.heads, query, *self._chart[layer])

    def attend_tokens(self, layer: int, query: Array, key: Array, value: Array) -> Array:
        seen = self._cache.setdefault(layer, [])
        seen.append((key, value))
        keys, values = np.concatenate(seen, axis=1)
        bias = self._bias.take(np.arange(len(seen))[None, ::-1], axis=1, mode="clip")
        return _attend(self._config.decoder.heads, query, keys, values, bias)

    def likeliest_token(self, x: Array, weight: str) -> tuple[Array, Array]:
        (logits,) = self.linear(x, weight)
        return logits.argmax(-1), np.log(_softmax(logits).max(-1))


def _attend(heads: int, query: Array, key: Array, value: Array, bias: Array | float = 0) -> Array:
    query, key, value = (x.reshape(len(x), heads, -1).swapaxes(0, 1) for x in (query, key, value))
    attended = (_softmax(query @ key.swapaxes(1, 2) + bias) @ value).swapaxes(0, 1)
    return attended.reshape(len(attended), -1)


def _softmax(scores: Array) -> Array:
    weights = np.exp(scores - scores.max(-1, keepdims=True))
    return np.asarray(weights / weights.sum(-1, keepdims=True))
