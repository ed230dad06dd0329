"""From a page to its table, through the model."""

import time
from concurrent.futures import Future
from dataclasses import replace
from functools import partial

from PIL import Image

from simplot.backends.selection import load_backend, prepare_model
from simplot.engine.drafts import NgramDrafter
from simplot.engine.engine import Engine
from simplot.engine.sequence import Generation, Request
from simplot.errors import UsageError
from simplot.futures import then
from simplot.images.header import with_header
from simplot.images.patches import cut_patches
from simplot.models.vocabulary import Vocabulary
from simplot.parsing.generation import table_from
from simplot.parsing.loops import LoopDetector
from simplot.settings import Settings
from simplot.table import Table


class Pipeline:
    """Holds a loaded model. Any thread may submit to it."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._model = model = prepare_model(settings)
        self._max_patches = settings.max_patches or model.max_patches
        if self._max_patches > model.config.grid_limit:
            raise UsageError(f"this model takes at most {model.config.grid_limit} patches")
        self._vocabulary = Vocabulary(model.tokenizer)
        backend = load_backend(settings, model, self._max_patches)
        self._engine = Engine(backend, model.config.start_token, model.config.end_token)
        self.slots = backend.slots

    def submit(self, image: Image.Image) -> Future[Table]:
        """Prepare an RGB image on this thread, and queue it for the engine's."""
        started = time.perf_counter()
        request = Request(
            cut_patches(with_header(image, self._model.prompt), self._max_patches),
            self._settings.max_tokens,
            drafter=None if self._settings.exact else NgramDrafter(self._vocabulary.piece),
            loop_check=LoopDetector(self._vocabulary.piece).add,
        )
        timings = {"preprocess": time.perf_counter() - started}
        return then(self._engine.submit(request), partial(self._parse, timings))

    def close(self) -> None:
        self._engine.close()

    def _parse(self, timings: dict[str, float], done: Future[Generation]) -> Table:
        generation, started = done.result(), time.perf_counter()
        pieces = [self._vocabulary.piece(token) for token in generation.tokens]
        table = table_from(pieces, generation.logprobs, generation.ending)
        timings |= generation.timings | {"parse": time.perf_counter() - started}
        return replace(table, timings=timings)
