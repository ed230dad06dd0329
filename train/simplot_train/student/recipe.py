"""The settings of a run. The defaults are the paper's, and else those of its authors' code."""

import math
from dataclasses import dataclass

LEARNING_RATES = {"teacher": 1e-4, "student": 1e-5}
WEIGHT_DECAY = 1e-5
LONGEST_TABLE = 800  # tokens
PRECISIONS = ("auto", "bf16", "fp16", "fp32")
# What a resumed run must share with the run that it continues.
FIXED = ("phase", "learning_rate", "max_patches", "triplet_weight", "margin", "seed")


@dataclass(frozen=True)
class Recipe:
    phase: str  # "teacher" or "student"
    learning_rate: float
    epochs: int = 10
    max_steps: int | None = None  # in place of the epochs
    batch_size: int = 2  # charts on each device at one time
    accumulate: int = 1  # batches to a step
    max_patches: int | None = None
    triplet_weight: float = 0.1
    margin: float = 0.0
    seed: int = 42
    device: str = "auto"
    precision: str = "auto"
    gradient_checkpointing: bool = False
    workers: int | None = None
    validate_every: int | None = None  # steps; by default, an epoch
    save_minutes: float = 5


@dataclass(frozen=True)
class Schedule:
    """All that depends on the step is computed from it, so that a resumed run needs no more."""

    recipe: Recipe
    charts: int
    processes: int

    @property
    def charts_a_step(self) -> int:
        return self.recipe.batch_size * self.recipe.accumulate * self.processes

    @property
    def steps_an_epoch(self) -> int:
        return math.ceil(self.charts / self.charts_a_step)

    @property
    def steps(self) -> int:
        return self.recipe.max_steps or self.recipe.epochs * self.steps_an_epoch

    def learning_rate(self, step: int) -> float:
        """From step 1, it rises for an epoch or a tenth of the run, and falls along a cosine."""
        warm_up = min(self.steps_an_epoch, math.ceil(self.steps / 10))
        if step <= warm_up:
            return self.recipe.learning_rate * step / warm_up
        done = (step - warm_up) / (self.steps - warm_up + 1)
        return self.recipe.learning_rate * (1 + math.cos(math.pi * done)) / 2

    def validates_after(self, step: int) -> bool:
        return step == self.steps or step % (self.recipe.validate_every or self.steps_an_epoch) == 0

    def places(self, step: int, process: int) -> list[range]:
        """A process's batches in a step, as places in the endless run of shuffled epochs."""
        size, first = self.recipe.batch_size, (step - 1) * self.charts_a_step
        starts = range(first + process * size, first + self.charts_a_step, size * self.processes)
        return [range(start, start + size) for start in starts]
