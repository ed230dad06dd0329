"""Writes a model for one runtime into a folder of the user's, and checks it."""

import logging
from dataclasses import replace
from pathlib import Path

from simplot.backends.plans import Plan, obstacle, plans_for
from simplot.backends.selection import load
from simplot.errors import DeviceError, OutputError, UsageError
from simplot.formats.writers import writing_to
from simplot.models.built import build, read_exported
from simplot.models.sources import find_source
from simplot.settings import TARGETS, Settings

logger = logging.getLogger("simplot")


def export(settings: Settings, folder: Path, target: str, onnx_only: bool) -> None:
    if target not in TARGETS:
        raise UsageError(f"target must be one of {', '.join(TARGETS)}, not {target!r}")
    if read_exported(settings.model):
        raise UsageError(f"{settings.model} is an export; give the checkpoint that it came from")
    precision = "fp32" if settings.exact else settings.precision
    precision = TARGETS[target][0] if precision == "auto" else precision
    if precision not in TARGETS[target]:
        raise UsageError(f"{target} is exported in {' or '.join(TARGETS[target])}, not {precision}")
    builds_engines = target == "tensorrt" and not onnx_only
    plan = _plan_to_check(settings, target, precision, builds_engines)
    source = find_source(settings)
    is_new = not folder.exists()
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise OutputError("the folder is not empty", str(folder))
        try:
            model = build(source, target, precision, folder, True, settings.max_patches)
            load(plan, model, settings, engines=folder).backend.close()
            for lock in folder.glob("*.lock"):
                lock.unlink()
        except BaseException:
            for file in folder.iterdir():
                file.unlink()
            if is_new:
                folder.rmdir()
            raise
    logger.info("Checked against the reference with %s.", plan)


def _plan_to_check(settings: Settings, target: str, precision: str, builds_engines: bool) -> Plan:
    """On the GPU if there is one. Engines can be built nowhere else."""
    devices = [settings.device]
    if target == "tensorrt" and not builds_engines:
        devices = ["cpu"]
    elif settings.device == "auto" and not builds_engines:
        devices.append("cpu")
    for device in devices:
        plan = plans_for(replace(settings, device=device, backend="auto"), (target, precision))[0]
        if builds_engines and plan.backend != "tensorrt":
            raise UsageError("engines are built by TensorRT on a GPU; add --onnx-only to skip them")
        if (reason := obstacle(plan)) is None:
            return plan
    hint = " Or add --onnx-only, and the engines are built on first use." * builds_engines
    raise DeviceError(f"The export cannot be checked with {plan}: {reason}.{hint}")
