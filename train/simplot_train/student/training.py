"""The loop that both phases share."""

import hashlib
import logging
import math
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from filelock import FileLock, Timeout
from torch.utils.data import DataLoader
from tqdm import tqdm
from transformers.optimization import Adafactor

from simplot import DeviceError, ModelError, OutputError
from simplot.formats.writers import claim
from simplot.models.built import check_patches
from simplot.models.opening import open_model, reading_weights, student_budget
from simplot.models.prompts import takes_names
from simplot.models.sources import TOKENIZER, WEIGHTS, Source
from simplot.models.vocabulary import Vocabulary
from simplot_train.student.batches import Batch, Batches
from simplot_train.student.objectives import OBJECTIVES
from simplot_train.student.output import RUN, Output, Progress
from simplot_train.student.prepared import Prepared
from simplot_train.student.recipe import FIXED, LONGEST_TABLE, WEIGHT_DECAY, Recipe, Schedule
from simplot_train.student.validation import validate

logger = logging.getLogger("simplot")

_GPU_WORKERS = 4


class Training:
    """Each process of a launch makes one. Only the first writes and speaks."""

    def __init__(
        self, recipe: Recipe, source: Source, charts: Prepared, held_out: Prepared, folder: Path
    ) -> None:
        self._accelerator = _accelerator(recipe)
        checkpoint, prompt, budget = open_model(source)
        budget = recipe.max_patches or (budget if takes_names(prompt) else student_budget(budget))
        check_patches(budget, checkpoint.config)
        self._recipe = recipe = replace(recipe, max_patches=budget)
        self._source, self._checkpoint, self._output = source, checkpoint, Output(folder)
        self._header, self._held_out = charts.header, held_out.examples
        self._schedule = Schedule(recipe, len(charts.examples), self._accelerator.num_processes)
        views, tokenizer = OBJECTIVES[recipe.phase].views, source.file(TOKENIZER)
        self._vocabulary = Vocabulary(tokenizer)
        self._batches, self._held_out_batches = (
            Batches(part, views, tokenizer, checkpoint.config.end_token, budget, recipe.seed)
            for part in (charts, held_out)
        )
        with source.file(WEIGHTS).open("rb") as weights:
            start = hashlib.file_digest(weights, "sha256").hexdigest()
        self._run = {name: getattr(recipe, name) for name in FIXED} | {
            "charts a step": self._schedule.charts_a_step,
            "set of charts": charts.digest,
            "validation set": held_out.digest,
            "starting model": start,
        }

    def run(self, shows_progress: bool) -> Progress:
        accelerator, output = self._accelerator, self._output
        with ExitStack() as stack:
            if accelerator.is_main_process:
                stack.enter_context(self._claimed())
            accelerator.wait_for_everyone()
            progress, states = output.load()
            with reading_weights():
                self._start(states)
            states.clear()
            if progress.step < self._schedule.steps:
                self._train(progress, shows_progress and accelerator.is_main_process)
            elif progress.validated_step < progress.step:  # a run that was stopped is ended here
                self._validate(progress)
                self._save(progress)
        accelerator.end_training()  # after an error, it would wait for the other processes for ever
        return progress

    @property
    def is_first(self) -> bool:
        return bool(self._accelerator.is_main_process)

    @contextmanager
    def _claimed(self) -> Iterator[None]:
        folder = self._output.folder
        claim(folder, RUN)
        try:
            lock = FileLock(folder / ".lock").acquire(blocking=False)
        except Timeout:
            raise OutputError("another run is writing to this folder", str(folder)) from None
        with lock:
            self._output.check(self._run)
            self._output.begin(self._run, self._source, self._header)
            yield

    def _start(self, states: dict[str, Any]) -> None:
        accelerator, recipe = self._accelerator, self._recipe
        self._objective = (
            OBJECTIVES[recipe.phase](self._checkpoint, recipe).to(accelerator.device).train()
        )
        self._trained = {n: p for n, p in self._objective.named_parameters() if p.requires_grad}
        optimizer = Adafactor(
            self._trained.values(),
            recipe.learning_rate,
            weight_decay=WEIGHT_DECAY,
            relative_step=False,
            scale_parameter=False,
        )
        if states:
            self._objective.load_state_dict(states["weights"], strict=False)
            optimizer.load_state_dict(states["optimizer"])
            if accelerator.scaler and states["scaler"]:
                accelerator.scaler.load_state_dict(states["scaler"])
        self._model, self._optimizer = accelerator.prepare(self._objective, optimizer)

    def _train(self, progress: Progress, shows_progress: bool) -> None:
        schedule, saved = self._schedule, time.monotonic()
        steps = range(progress.step + 1, schedule.steps + 1)
        self._say(
            f"Training the {self._recipe.phase} from step {steps[0]:,} to {steps[-1]:,}, on "
            f"{self._accelerator.device.type}, with {schedule.charts:,} charts and "
            f"{len(self._held_out):,} more for validation."
        )
        if cut_short := self._batches.cut_short:
            self._say(f"{cut_short:,} tables are cut short at {LONGEST_TABLE} tokens.")
        batches = self._loaded(steps)
        hidden = None if shows_progress else True  # None: unless stderr is a terminal
        with tqdm(initial=progress.step, total=schedule.steps, unit="step", disable=hidden) as bar:
            for progress.step in steps:
                progress.history.append(entry := self._step(progress.step, batches))
                bar.set_postfix(loss=f"{entry['loss']:.3f}", refresh=False)
                bar.update()
                if is_due := schedule.validates_after(progress.step):
                    bar.clear()
                    self._validate(progress)
                if is_due or time.monotonic() - saved >= 60 * self._recipe.save_minutes:
                    self._save(progress)
                    saved = time.monotonic()

    def _loaded(self, steps: range) -> Iterator[Batch]:
        accelerator = self._accelerator
        places = (
            p for step in steps for p in self._schedule.places(step, accelerator.process_index)
        )
        on_gpu = accelerator.device.type == "cuda"  # on a CPU, the model wants every core
        workers = _GPU_WORKERS * on_gpu if self._recipe.workers is None else self._recipe.workers
        loader = DataLoader(
            self._batches, None, sampler=places, num_workers=workers, pin_memory=on_gpu
        )
        return iter(loader)

    def _step(self, step: int, batches: Iterator[Batch]) -> dict[str, float]:
        accelerator, started = self._accelerator, time.perf_counter()
        places = self._schedule.places(step, accelerator.process_index)
        sums: Counter[str] = Counter()
        for own, batch in zip(places, islice(batches, len(places)), strict=True):
            # Dropout depends on the batch alone, and not on when or where that is run.
            torch.manual_seed(
                int(np.random.SeedSequence([self._recipe.seed, own[0]]).generate_state(1)[0])
            )
            with nullcontext() if own == places[-1] else accelerator.no_sync(self._model):
                losses = self._model(batch.to(accelerator.device))
                accelerator.backward(losses["loss"] / len(places))
            sums.update({name: loss.detach() / len(places) for name, loss in losses.items()})
        means = {name: float(mean) for name, mean in accelerator.reduce(dict(sums), "mean").items()}
        _require_finite(means["loss"], step)
        if accelerator.scaler is None:  # one skips such a step by itself
            gradients = [
                weight.grad for weight in self._trained.values() if weight.grad is not None
            ]
            _require_finite(float(torch.nn.utils.get_total_norm(gradients)), step)
        for group in self._optimizer.param_groups:
            group["lr"] = self._schedule.learning_rate(step)
        self._optimizer.step()
        self._optimizer.zero_grad()
        return {"step": step, **means, "seconds": time.perf_counter() - started}

    def _validate(self, progress: Progress) -> None:
        """Notes the best model so far. With no charts to tell, that is the latest."""
        progress.validated_step = progress.step
        if not self._held_out:
            progress.best_step = progress.step
            return
        scores = validate(
            self._objective,
            self._held_out_batches,
            self._held_out,
            self._vocabulary,
            self._accelerator,
        )
        progress.history[-1] |= {f"validation_{name}": value for name, value in scores.items()}
        loss = scores.get("table", scores["loss"])
        self._say(
            f"Step {progress.step:,}: validation loss {loss:.4f}, RD-F1 {scores['rd_f1']:.1f}."
        )
        _require_finite(loss, progress.step)
        if progress.best is None or loss < progress.best:
            progress.best, progress.best_step = loss, progress.step

    def _save(self, progress: Progress) -> None:
        if not self.is_first:
            return
        scaler = self._accelerator.scaler
        states = {
            "weights": {name: weight.detach() for name, weight in self._trained.items()},
            "optimizer": self._optimizer.state_dict(),
            "scaler": scaler and scaler.state_dict(),
        }
        if progress.best_step == progress.step:
            self._output.save_model(self._objective.network)
        self._output.save(progress, states)

    def _say(self, message: str) -> None:
        if self.is_first:
            logger.info(message)


def _require_finite(value: float, step: int) -> None:
    if not math.isfinite(value):
        raise ModelError(
            f"the loss or its gradient is not finite at step {step}; resume with --precision fp32, "
            "or start a new folder with a lower --learning-rate"
        )


def _accelerator(recipe: Recipe) -> Accelerator:
    on_gpu = recipe.device != "cpu" and torch.cuda.is_available()
    if not on_gpu and (recipe.device == "cuda" or recipe.precision == "fp16"):
        raise DeviceError("--device cuda and --precision fp16 need a GPU, and torch finds none")
    if on_gpu:
        has_bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        has_bf16 = any(has for name, has in torch.cpu.get_capabilities().items() if "bf16" in name)
    precision = {"auto": "bf16" if has_bf16 else "no", "fp32": "no"}.get(
        recipe.precision, recipe.precision
    )
    return Accelerator(cpu=not on_gpu, mixed_precision=precision)
