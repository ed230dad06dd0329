"""Chooses the backend and the precision for the settings."""

from simplot.engine.backend import Backend
from simplot.errors import ModelError
from simplot.models.built import BuiltModel
from simplot.models.cache import cached_model
from simplot.settings import Settings


def prepare_model(settings: Settings) -> BuiltModel:
    precision = settings.precision
    if precision == "auto":
        precision = "fp32" if settings.exact else "int8"
    return cached_model(settings, precision)


def load_backend(settings: Settings, model: BuiltModel, max_patches: int) -> Backend:
    from loky import cpu_count

    from simplot.backends.onnx_cpu import OnnxCpuBackend

    # ONNX Runtime counts the host's cores, whatever a container's quota or the affinity allows.
    threads = settings.threads or cpu_count(only_physical_cores=True)
    try:
        return OnnxCpuBackend(model.folder, max_patches, threads)
    except Exception as error:  # the runtime's errors share no base class
        raise ModelError(f"the model in {model.folder} could not be loaded: {error}") from error
