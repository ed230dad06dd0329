"""The one import of ONNX Runtime, with its telemetry off."""

import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when the library loads

import onnxruntime

onnxruntime.disable_telemetry_events()  # for a program that imported it before us

__all__ = ["CUDA_PROVIDER", "onnxruntime", "session_options"]

CUDA_PROVIDER = "CUDAExecutionProvider"


def session_options(threads: int) -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4  # errors reach the caller as exceptions
    return options
