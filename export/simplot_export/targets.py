"""What each runtime needs written."""

import shutil
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

from simplot_export.checkpoint import Checkpoint, tensors
from simplot_export.graphs.build import write_graphs


def write_target(checkpoint: Checkpoint, target: str, precision: str, folder: Path) -> None:
    if target == "torch":
        _write_weights(checkpoint, np.float16 if precision == "fp16" else np.float32, folder)
    else:
        write_graphs(checkpoint, target, precision, folder)


def _write_weights(checkpoint: Checkpoint, dtype: type[np.floating], folder: Path) -> None:
    """A checkpoint again, with its matrices in the precision that they will run in."""
    weights = {
        stored: checkpoint[name].astype(dtype if len(shape) > 1 else np.float32)
        for name, stored, shape in tensors(checkpoint.config)
    }
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    shutil.copyfile(checkpoint.config_file, folder / "config.json")
    shutil.copymode(folder / "config.json", folder / "model.safetensors")  # it is saved private
