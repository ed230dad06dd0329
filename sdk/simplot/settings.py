"""The client's options, checked in one place for the SDK and the CLI."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from simplot.errors import UsageError

DEFAULT_MODEL = "google/deplot"
MAX_PATCHES = 4096  # the rows of the model's position tables
CHOICES = {
    "reader": ("auto", "model"),
    "backend": ("auto", "onnxruntime", "torch", "tensorrt"),
    "precision": ("auto", "int8", "fp16", "fp32"),
}
# What a model can be built for, with its precisions. The first is the usual one.
TARGETS = {
    "cpu": ("int8", "fp32"),
    "cuda": ("fp16", "fp32"),
    "tensorrt": ("fp16", "fp32"),
    "torch": ("fp16", "fp32"),
}
_RANGES = {
    "max_patches": (64, MAX_PATCHES),  # the CPU kernel needs more patches than a draft has tokens
    "max_tokens": (1, 16_384),
    "threads": (1, 1024),
    "slots": (1, 256),
}


@dataclass(frozen=True)
class Settings:
    model: str | os.PathLike[str]
    reader: str
    exact: bool
    device: str
    backend: str
    precision: str
    max_patches: int | None
    max_tokens: int
    threads: int | None
    slots: int | None
    cache_dir: Path | None
    offline: bool
    progress: bool

    def __post_init__(self) -> None:
        if not isinstance(self.model, str | os.PathLike) or not os.fspath(self.model):
            raise UsageError(f"model must be a hub name or a path, not {self.model!r}")
        if not (
            isinstance(self.device, str) and re.fullmatch("auto|cpu|cuda(:[0-9]+)?", self.device)
        ):
            raise UsageError(f"device must be auto, cpu, cuda or cuda:N, not {self.device!r}")
        for name, choices in CHOICES.items():
            if (value := getattr(self, name)) not in choices:
                raise UsageError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
        for name, (low, high) in _RANGES.items():
            value = getattr(self, name)
            optional = value is None and name != "max_tokens"
            if not optional and not (type(value) is int and low <= value <= high):
                raise UsageError(f"{name} must be an integer from {low} to {high}, not {value!r}")
        for name in "exact", "offline", "progress":
            if not isinstance(value := getattr(self, name), bool):
                raise UsageError(f"{name} must be True or False, not {value!r}")
        if self.exact and self.precision not in ("auto", "fp32"):
            raise UsageError(f"exact runs in fp32, so precision cannot be {self.precision}")


def cache_dir_or_default(cache_dir: str | os.PathLike[str] | None) -> Path | None:
    chosen = cache_dir or os.environ.get("SIMPLOT_CACHE_DIR")
    return user_path(chosen, "cache_dir") if chosen else None


def user_path(path: str | os.PathLike[str], name: str = "a path") -> Path:
    if not isinstance(path, str | os.PathLike):
        raise UsageError(f"{name} must be text or a Path, not {path!r}")
    return Path(os.path.expanduser(path)).absolute()


def offline_or_default(offline: bool | None) -> bool:
    """Any value of the variable but a plain no means offline, so that a typo sends nothing."""
    if offline is not None:
        return offline
    return os.environ.get("SIMPLOT_OFFLINE", "").strip().lower() not in (
        "",
        "0",
        "false",
        "no",
        "off",
    )
