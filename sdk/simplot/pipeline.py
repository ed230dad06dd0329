"""From an image to its table, through the model."""

import time
from concurrent.futures import Future
from dataclasses import replace

from PIL import Image

from simplot.backends.selection import load_fastest
from simplot.engine.drafts import Drafter, NgramDrafter
from simplot.engine.engine import Engine
from simplot.engine.sequence import Generation, Request
from simplot.futures import then
from simplot.images.header import with_header
from simplot.images.patches import reduced
from simplot.models.vocabulary import Vocabulary
from simplot.parsing.drafts import TableDrafter
from simplot.parsing.generation import table_from
from simplot.parsing.loops import LoopDetector
from simplot.settings import Settings
from simplot.table import Table


class Pipeline:
    """Holds a loaded model. Any thread may submit to it."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.plan, self.model, backend, self.max_patches = load_fastest(settings)
        self.slots = backend.slots
        self._vocabulary = Vocabulary(self.model.tokenizer)
        self._piece = self._vocabulary.piece
        config = self.model.config
        self.engine = Engine(backend, config.start_token, config.end_token)

    def submit(
        self, image: Image.Image, settings: Settings, draft: Table | None = None
    ) -> Future[Table]:
        """A `draft` that is nearly right saves decoder steps, and never changes the result."""
        drafter = TableDrafter(draft, self._vocabulary) if draft else None
        generation = self.generate(image, settings, drafter=drafter)
        return then(generation, lambda done: self.parse(done.result()))

    def generate(
        self,
        image: Image.Image,
        settings: Settings | None = None,
        length: int | None = None,
        drafter: Drafter | None = None,
    ) -> Future[Generation]:
        """Prepare the image on this thread, and queue it for the engine's.

        `settings` may ask for fewer patches or tokens than the pipeline's own. A `length` is for
        timing: it replaces `max_tokens`, with no drafts and no loop check.
        """
        settings, started = settings or self._settings, time.perf_counter()
        budget = settings.max_patches or self.max_patches
        if not settings.exact:
            image = reduced(image, budget)
        request = Request(
            self.engine.backend.prepare(with_header(image, self.model.prompt), budget),
            length or settings.token_limit,
            drafter=None if length or settings.exact else drafter or NgramDrafter(self._piece),
            loop_check=None if length else LoopDetector(self._piece).add,
            timings={"preprocess": time.perf_counter() - started},
        )
        return self.engine.submit(request)

    def parse(self, generation: Generation) -> Table:
        started = time.perf_counter()
        pieces = [self._piece(token) for token in generation.tokens]
        table = table_from(pieces, generation.logprobs, generation.ending)
        return replace(table, timings=generation.timings | {"parse": time.perf_counter() - started})

    def close(self) -> None:
        self.engine.close()
