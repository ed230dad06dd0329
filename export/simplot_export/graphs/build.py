"""Writes the encoder and the decoder. Their inputs and outputs are listed in docs/runtime.md."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from simplot_export import network
from simplot_export.checkpoint import Checkpoint
from simplot_export.graphs.cpu_ops import CpuOps
from simplot_export.graphs.gpu_ops import CudaOps, StandardOps
from simplot_export.graphs.int8_ops import Int8Ops
from simplot_export.graphs.writer import GraphWriter, Shape

GraphOps = CpuOps | StandardOps

_OPS: dict[tuple[str, str], Callable[[GraphWriter, Checkpoint], GraphOps]] = {
    ("cpu", "fp32"): CpuOps,
    ("cpu", "int8"): Int8Ops,
    ("cuda", "fp32"): partial(CudaOps, dtype=np.float32),
    ("cuda", "fp16"): partial(CudaOps, dtype=np.float16),
    ("tensorrt", "fp32"): partial(StandardOps, dtype=np.float32),
    ("tensorrt", "fp16"): partial(StandardOps, dtype=np.float16),
}


def write_graphs(checkpoint: Checkpoint, target: str, precision: str, folder: Path) -> None:
    for name, define in ("encoder", _define_encoder), ("decoder", _define_decoder):
        ops = _OPS[target, precision](GraphWriter(folder / f"{name}.onnx"), checkpoint)
        define(ops)
        ops.graph.save(ops.opset)


def _define_encoder(ops: GraphOps) -> None:
    graph, config = ops.graph, ops.checkpoint.config
    network.encode(
        ops,
        config,
        graph.input("patches", ops.dtype, ["batch", "patches", config.patch_values]),
        graph.input("rows", np.int64, ["batch", "patches"]),
        graph.input("columns", np.int64, ["batch", "patches"]),
    )


def _define_decoder(ops: GraphOps) -> None:
    graph = ops.graph
    shape: Shape = ["batch", "length"]
    tokens = graph.input("tokens", np.int64, shape)
    next_tokens, logprobs = network.decode(ops, ops.checkpoint.config, tokens)
    graph.output(next_tokens, "next_tokens", np.int64, shape)
    graph.output(logprobs, "logprobs", np.float32, shape)
