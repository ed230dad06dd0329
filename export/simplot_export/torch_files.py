"""Reads the tensors in a file from `torch.save`, without torch, and without running its pickle."""

import io
import pickle
import zipfile
from collections import OrderedDict
from pathlib import Path
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

_STORAGES: dict[str, Any] = {
    "FloatStorage": np.float32,
    "HalfStorage": np.float16,
    "BFloat16Storage": ml_dtypes.bfloat16,
    "DoubleStorage": np.float64,
    "LongStorage": np.int64,
    "IntStorage": np.int32,
    "ByteStorage": np.uint8,
    "BoolStorage": np.bool_,
}
_PICKLE = "data.pkl"
_LARGEST_PICKLE = 16 * 2**20  # bytes; it holds names and shapes, and no values


class StoredTensor(NamedTuple):
    storage: tuple[str, str]  # its kind, and its file in the archive
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]


def stored_tensors(path: Path) -> dict[str, StoredTensor]:
    """Those of a state dict, alone or under `model_state_dict`. The values are not read."""
    with zipfile.ZipFile(path) as archive:
        saved = _Unpickler(io.BytesIO(_read(archive, _PICKLE, _LARGEST_PICKLE))).load()
    state = saved.get("model_state_dict", saved)
    return {name: found for name, found in state.items() if isinstance(found, StoredTensor)}


def values_of(path: Path, tensor: StoredTensor) -> NDArray[Any]:
    kind, name = tensor.storage
    with zipfile.ZipFile(path) as archive:
        data = _read(archive, f"data/{name}", path.stat().st_size)
    size = np.dtype(_STORAGES[kind]).itemsize
    steps = zip(tensor.shape, tensor.strides, strict=True)
    last = tensor.offset + sum((length - 1) * stride for length, stride in steps)
    # NumPy checks this too, but not for a buffer that is empty.
    if min(tensor.offset, *tensor.strides, 0) < 0 or (last + 1) * size > len(data):
        raise ValueError("a tensor reaches outside its buffer")
    strides = [size * stride for stride in tensor.strides]
    return np.ndarray(tensor.shape, _STORAGES[kind], data, size * tensor.offset, strides).copy()


def _read(archive: zipfile.ZipFile, name: str, limit: int) -> bytes:
    """All are in one folder, which has the name that the file was first saved under."""
    member = archive.getinfo(f"{archive.namelist()[0].partition('/')[0]}/{name}")
    if member.file_size > limit:
        raise ValueError(f"its {name} would unpack to over {limit:,} bytes")
    return archive.read(member)


class _Unpickler(pickle._Unpickler):  # the one in C allocates whatever a memo's index asks for
    """A pickle runs code only through the names that it looks up. It gets none but these."""

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("collections", "OrderedDict"):
            return OrderedDict
        if (module, name) == ("torch._utils", "_rebuild_tensor_v2"):
            return lambda *parts: StoredTensor(*parts[:4])
        if (module, name) == ("torch._utils", "_rebuild_parameter"):
            return lambda tensor, *_: tensor
        if module == "torch" and name in _STORAGES:
            return name
        raise pickle.UnpicklingError(f"it would run {module}.{name}, and only tensors are read")

    def persistent_load(self, saved: Any) -> tuple[str, str]:
        _, kind, name, *_ = saved
        return kind, name
