"""A folder that holds all that a backend needs to run a model."""

import json
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path

from simplot.errors import ModelError
from simplot.images.header import DEPLOT_PROMPT
from simplot.models.sources import CONFIG, PREPROCESSOR, TOKENIZER, WEIGHTS, Source
from simplot_export.config import Config

FORMAT = 1
MANIFEST = "simplot.json"


@dataclass(frozen=True)
class BuiltModel:
    folder: Path
    precision: str
    config: Config
    prompt: str
    max_patches: int

    @property
    def tokenizer(self) -> Path:
        return self.folder / TOKENIZER


def read_built(folder: Path) -> BuiltModel | None:
    """None unless the folder is whole."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if any((folder / name).stat().st_size != size for name, size in manifest["files"].items()):
            return None
    except (OSError, ValueError):
        return None
    return BuiltModel(
        folder,
        manifest["precision"],
        Config.from_dict(manifest["config"]),
        manifest["prompt"],
        manifest["max_patches"],
    )


def build(source: Source, precision: str, folder: Path) -> None:
    """Fill an empty folder. The manifest comes last, so that a killed build is never whole."""
    # Imported here, because onnx takes longer to import than a built model takes to load.
    from simplot_export.checkpoint import Checkpoint, CheckpointError
    from simplot_export.graphs.build import write_graphs

    config, preprocessor = source.file(CONFIG), source.file(PREPROCESSOR)
    try:
        max_patches = int(json.loads(preprocessor.read_bytes())["max_patches"])
    except (KeyError, TypeError, ValueError) as error:
        raise ModelError(f"{preprocessor} gives no max_patches") from error
    shutil.copyfile(source.file(TOKENIZER), folder / TOKENIZER)
    try:
        checkpoint = Checkpoint(source.file(WEIGHTS), config)
    except CheckpointError as error:
        raise ModelError(str(error)) from error
    write_graphs(checkpoint, precision, folder)
    manifest = {
        "format": FORMAT,
        "precision": precision,
        "config": asdict(checkpoint.config),
        "prompt": DEPLOT_PROMPT,
        "max_patches": max_patches,
        "files": {file.name: file.stat().st_size for file in sorted(folder.iterdir())},
    }
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=2), "utf-8")
