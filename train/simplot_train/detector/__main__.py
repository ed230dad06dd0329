"""Trains the detector on a CPU, and writes it as ONNX. See docs/geometry.md."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import click
import cv2
import torch
from safetensors.torch import load_file, save_file
from torch import distributed
from torch.multiprocessing.spawn import spawn
from tqdm import trange

from simplot.workers import cores
from simplot_train.detector.dice import Dice
from simplot_train.detector.drawings import any_drawing
from simplot_train.detector.loss import Batch, batch_of, mask_losses, trait_losses
from simplot_train.detector.network import Detector, save_onnx
from simplot_train.detector.optimiser import Optimiser
from simplot_train.detector.samples import sample

_BATCH = 4  # for each core
_SETTLED = 0.5  # of the run; then batch statistics, which a few charts skew, are frozen
_DRAWINGS_AT_ONCE = 80
_CROPS = 3  # of each drawing, which costs more than its crop


@click.command()
@click.option("-o", "--output", type=click.Path(path_type=Path), required=True, help="ONNX file.")
@click.option("--steps", default=11_500, show_default=True)
@click.option("--seed", default=0, show_default=True)
@click.option("--start-from", type=Path, help="The .safetensors file beside an earlier output.")
def main(output: Path, steps: int, seed: int, start_from: Path | None) -> None:
    # Otherwise glibc returns each step's large buffers to the system, and faults them in again.
    os.environ.update(MALLOC_MMAP_THRESHOLD_=str(2**32), MALLOC_TRIM_THRESHOLD_=str(2**32))
    from simplot_train.detector.__main__ import train  # by a name that a worker can import

    with tempfile.TemporaryDirectory() as folder:
        spawn(train, (Path(folder, "meeting"), output, steps, seed, start_from), cores())


def train(
    rank: int, meeting: Path, output: Path, steps: int, seed: int, start_from: Path | None
) -> None:
    distributed.init_process_group("gloo", meeting.as_uri(), rank=rank, world_size=cores())
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    torch.manual_seed(seed)
    detector = Detector().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    if start_from:
        detector.load_state_dict(load_file(start_from))
    shared = torch.nn.parallel.DistributedDataParallel(detector)
    optimiser, recent = Optimiser(detector), torch.zeros(1)
    progress = trange(steps, disable=rank > 0, mininterval=30)
    for step, batch in zip(progress, _batches(Dice(f"{seed} {rank}")), strict=False):
        detector.train(step < _SETTLED * steps)
        with torch.autocast("cpu", torch.bfloat16):
            masks, traits = shared(batch.pixels.bfloat16())
        losses = torch.cat([mask_losses(masks, batch), trait_losses(traits, batch)])
        losses.sum().backward()
        optimiser.step(min((step + 1) / 60, 1 - step / steps))
        recent = 0.99 * recent + 0.01 * losses.detach()
        progress.set_postfix_str(" ".join(f"{loss:.3f}" for loss in recent), refresh=False)
        if rank == 0 and (step % 500 == 499 or step == steps - 1):
            weights = {name: value.contiguous() for name, value in detector.state_dict().items()}
            save_file(weights, output.with_suffix(".safetensors"))
    if rank == 0:
        save_onnx(detector, output)
    distributed.destroy_process_group()


def _batches(dice: Dice) -> Iterator[Batch]:
    while True:
        drawings = [any_drawing(dice) for _ in range(_DRAWINGS_AT_ONCE)]
        for _ in range(_CROPS):
            dice.shuffle(drawings)
            for first in range(0, len(drawings), _BATCH):
                yield batch_of([sample(d, dice) for d in drawings[first : first + _BATCH]])


if __name__ == "__main__":
    main()
