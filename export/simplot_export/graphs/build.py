"""Writes the encoder and the decoder. Their inputs and outputs are listed in docs/runtime.md."""

from pathlib import Path

import numpy as np

from simplot_export import network
from simplot_export.checkpoint import Checkpoint
from simplot_export.graphs.cpu_ops import CpuOps
from simplot_export.graphs.int8_ops import Int8Ops
from simplot_export.graphs.writer import GraphWriter, Shape

_OPS = {"fp32": CpuOps, "int8": Int8Ops}


def write_graphs(checkpoint: Checkpoint, precision: str, folder: Path) -> None:
    make_ops = _OPS[precision]
    for name, define in ("encoder", _define_encoder), ("decoder", _define_decoder):
        graph = GraphWriter(folder / f"{name}.onnx", make_ops.opset)
        define(make_ops(graph, checkpoint))
        graph.save()


def _define_encoder(ops: CpuOps) -> None:
    graph, config = ops.graph, ops.checkpoint.config
    network.encode(
        ops,
        config,
        graph.input("patches", np.float32, ["batch", "patches", config.patch_values]),
        graph.input("rows", np.int64, ["batch", "patches"]),
        graph.input("columns", np.int64, ["batch", "patches"]),
    )


def _define_decoder(ops: CpuOps) -> None:
    graph = ops.graph
    shape: Shape = ["batch", "length"]
    tokens = graph.input("tokens", np.int64, shape)
    next_tokens, logprobs = network.decode(ops, ops.checkpoint.config, tokens)
    graph.output(next_tokens, "next_tokens", np.int64, shape)
    graph.output(logprobs, "logprobs", np.float32, shape)
