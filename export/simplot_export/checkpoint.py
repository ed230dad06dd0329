"""A checkpoint, checked and read under the names that `network` uses."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import ml_dtypes  # noqa: F401 (registers bfloat16 with NumPy)
import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from simplot_export.config import Config, Stack
from simplot_export.torch_files import StoredTensor, stored_tensors, values_of

Floats = NDArray[np.float32]
_Tensor = tuple[str, str, tuple[int, ...]]  # our name, the stored name, the shape
_TORCH_SUFFIXES = (".pth", ".pt")


class CheckpointError(Exception):
    """The files are not a Pix2Struct checkpoint that can be exported."""


class Checkpoint:
    """Maps a weight's name to its fp32 values. A matrix is [outputs, inputs]."""

    def __init__(self, weights: Path, config: Path) -> None:
        self._file = weights
        self.config_file = config
        try:
            self.config = Config.from_transformers(json.loads(config.read_bytes()))
        except KeyError as error:
            raise CheckpointError(f"{config} has no setting {error}") from error
        except (OSError, ValueError) as error:
            raise CheckpointError(f"{config} cannot be used: {error}") from error
        self._pickled = _pickled(weights) if weights.suffix in _TORCH_SUFFIXES else None
        found = (
            _shapes(weights)
            if self._pickled is None
            else {n: t.shape for n, t in self._pickled.items()}
        )
        # The Simplot paper's code keeps the whole model under this name, beside its teacher.
        self.is_the_authors = any(name.startswith("base.") for name in found)
        self._stored_names = {}
        for name, stored, shape in tensors(self.config):
            stored = f"base.{stored}" if self.is_the_authors else stored
            if stored not in found:
                raise CheckpointError(f"{weights} has no tensor {stored}")
            if found[stored] != shape:
                raise CheckpointError(f"{stored} in {weights} is {found[stored]}, not {shape}")
            self._stored_names[name] = stored

    def __getitem__(self, name: str) -> Floats:
        stored = self._stored_names[name]
        if self._pickled is not None:
            with _reading(self._file):
                return np.asarray(values_of(self._file, self._pickled[stored]), np.float32)
        # Reopened each time, so that pages already read do not stay in this process's memory.
        with safe_open(self._file, "np") as file:
            return np.asarray(file.get_tensor(stored), np.float32)


def _shapes(weights: Path) -> dict[str, tuple[int, ...]]:
    try:
        with safe_open(weights, "np") as file:
            return {key: tuple(file.get_slice(key).get_shape()) for key in file.keys()}  # noqa: SIM118
    except (OSError, SafetensorError) as error:
        raise CheckpointError(f"{weights} is not a whole safetensors file: {error}") from error


def _pickled(weights: Path) -> dict[str, StoredTensor]:
    with _reading(weights):
        return {str(name): tensor for name, tensor in stored_tensors(weights).items()}


@contextmanager
def _reading(weights: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # a damaged pickle can raise nearly anything
        raise CheckpointError(
            f"{weights} cannot be read as a file of torch.save: {error}"
        ) from error


def tensors(config: Config) -> Iterator[_Tensor]:
    """Every tensor that a checkpoint of this shape holds."""
    encoder, decoder = config.encoder, config.decoder
    stem = "encoder.embeddings"
    yield "encoder.patch", f"{stem}.patch_projection.weight", (encoder.width, config.patch_values)
    yield "encoder.patch_bias", f"{stem}.patch_projection.bias", (encoder.width,)
    yield "encoder.row", f"{stem}.row_embedder.weight", (config.grid_limit, encoder.width)
    yield "encoder.column", f"{stem}.column_embedder.weight", (config.grid_limit, encoder.width)
    for layer in range(encoder.layers):
        ours, stem = f"encoder.{layer}", f"encoder.encoder.layer.{layer}"
        yield f"{ours}.self.norm", f"{stem}.pre_attention_layer_norm.weight", (encoder.width,)
        yield from _attention(f"{ours}.self", f"{stem}.attention", encoder)
        yield f"{ours}.mlp.norm", f"{stem}.pre_mlp_layer_norm.weight", (encoder.width,)
        yield from _mlp(f"{ours}.mlp", f"{stem}.mlp", encoder)
    yield "encoder.norm", "encoder.layernorm.weight", (encoder.width,)

    yield "decoder.token", "decoder.embed_tokens.weight", (config.vocabulary, decoder.width)
    yield (
        "decoder.position_bias",
        "decoder.layer.0.self_attention.attention.relative_attention_bias.weight",
        (config.bias_buckets, decoder.heads),
    )
    for layer in range(decoder.layers):
        ours, stem = f"decoder.{layer}", f"decoder.layer.{layer}"
        for kind, part in ("self", "self_attention"), ("cross", "encoder_decoder_attention"):
            yield f"{ours}.{kind}.norm", f"{stem}.{part}.layer_norm.weight", (decoder.width,)
            yield from _attention(f"{ours}.{kind}", f"{stem}.{part}.attention", decoder)
        yield f"{ours}.mlp.norm", f"{stem}.mlp.layer_norm.weight", (decoder.width,)
        yield from _mlp(f"{ours}.mlp", f"{stem}.mlp.DenseReluDense", decoder)
    yield "decoder.norm", "decoder.final_layer_norm.weight", (decoder.width,)
    yield "decoder.logits", "decoder.lm_head.weight", (config.vocabulary, decoder.width)


def _attention(ours: str, stem: str, stack: Stack) -> Iterator[_Tensor]:
    for part in "query", "key", "value":
        yield f"{ours}.{part}", f"{stem}.{part}.weight", (stack.attention_width, stack.width)
    yield f"{ours}.output", f"{stem}.output.weight", (stack.width, stack.attention_width)


def _mlp(ours: str, stem: str, stack: Stack) -> Iterator[_Tensor]:
    yield f"{ours}.gate", f"{stem}.wi_0.weight", (stack.mlp_width, stack.width)
    yield f"{ours}.up", f"{stem}.wi_1.weight", (stack.mlp_width, stack.width)
    yield f"{ours}.down", f"{stem}.wo.weight", (stack.width, stack.mlp_width)
