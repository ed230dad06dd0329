"""Builds a TensorRT engine from one of the standard graphs."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import onnx
import tensorrt as trt

# For each named dimension: its least size, the size to tune for, and its greatest.
Profile = Mapping[str, tuple[int, int, int]]

# TensorRT keeps the first logger that it is given, for the life of the process.
LOGGER = trt.Logger(trt.Logger.WARNING)


def build_engine(graph: Path, profiles: Sequence[Profile]) -> bytes:
    """For the current GPU."""
    builder = trt.Builder(LOGGER)
    # Version 11 has no precision flags, and 10 follows the graph's types only when told to.
    network = builder.create_network(1 << int(trt.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
    parser = trt.OnnxParser(network, LOGGER)
    if not parser.parse_from_file(str(graph)):  # from the file, so that its weights are found
        errors = "; ".join(str(parser.get_error(index)) for index in range(parser.num_errors))
        raise RuntimeError(f"TensorRT could not read {graph}: {errors}")
    config = builder.create_builder_config()
    config.clear_flag(trt.BuilderFlag.TF32)  # it would round an fp32 model to ten bits
    inputs = onnx.load(graph, load_external_data=False).graph.input
    for sizes in profiles:
        profile = builder.create_optimization_profile()
        for value in inputs:
            dimensions = value.type.tensor_type.shape.dim
            ranges = [sizes[d.dim_param] if d.dim_param else [d.dim_value] * 3 for d in dimensions]
            profile.set_shape(value.name, *zip(*ranges, strict=True))
        config.add_optimization_profile(profile)
    engine = builder.build_serialized_network(network, config)
    if engine is None:
        raise RuntimeError(f"TensorRT could not build {graph}; its log is on stderr")
    return bytes(engine)
