"""Reads the tensors in a file from `torch.save`, without torch, and without running its pickle."""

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


class StoredTensor(NamedTuple):
    storage: tuple[str, str]  # its kind, and its file in the archive
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]


def stored_tensors(path: Path) -> dict[str, StoredTensor]:
    """Those of a state dict, alone or under `model_state_dict`. The values are not read."""
    with zipfile.ZipFile(path) as archive, archive.open(_member(archive, _PICKLE)) as file:
        saved = _Unpickler(file).load()
    state = saved.get("model_state_dict", saved)
    return {name: found for name, found in state.items() if isinstance(found, StoredTensor)}


def values_of(path: Path, tensor: StoredTensor) -> NDArray[Any]:
    kind, name = tensor.storage
    with zipfile.ZipFile(path) as archive:
        data = archive.read(_member(archive, f"data/{name}"))
    size = np.dtype(_STORAGES[kind]).itemsize
    strides = [size * stride for stride in tensor.strides]
    # Unlike `as_strided`, this refuses a view that reaches outside its buffer.
    return np.ndarray(tensor.shape, _STORAGES[kind], data, size * tensor.offset, strides).copy()


def _member(archive: zipfile.ZipFile, name: str) -> str:
    """All are in one folder, which has the name that the file was first saved under."""
    return f"{archive.namelist()[0].partition('/')[0]}/{name}"


class _Unpickler(pickle.Unpickler):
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
