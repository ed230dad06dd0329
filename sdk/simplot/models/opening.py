"""A source's weights, with the header and the patch budget that they were trained for."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from simplot.errors import ModelError
from simplot.models.prompts import STUDENT_PATCHES, STUDENT_PROMPT, recorded_prompt
from simplot.models.sources import CONFIG, PREPROCESSOR, WEIGHTS, Source
from simplot_export.checkpoint import Checkpoint, CheckpointError


class Opened(NamedTuple):
    checkpoint: Checkpoint
    prompt: str
    max_patches: int


@contextmanager
def reading_weights() -> Iterator[None]:
    try:
        yield
    except CheckpointError as error:
        raise ModelError(str(error)) from error


def open_model(source: Source) -> Opened:
    config, preprocessor = source.file(CONFIG), source.file(PREPROCESSOR)
    try:
        max_patches = int(json.loads(preprocessor.read_bytes())["max_patches"])
    except (KeyError, TypeError, ValueError) as error:
        raise ModelError(f"{preprocessor} gives no max_patches") from error
    with reading_weights():
        checkpoint = Checkpoint(source.file(WEIGHTS), config)
    if checkpoint.is_the_authors:  # their file records neither
        return Opened(checkpoint, STUDENT_PROMPT, min(max_patches, STUDENT_PATCHES))
    return Opened(checkpoint, recorded_prompt(config), max_patches)
