"""Trains the surface network on a CPU, and writes it as ONNX. See docs/surfaces.md."""

from pathlib import Path

import click

from simplot_train.fitting import fit
from simplot_train.surfaces.samples import write_samples
from simplot_train.surfaces.task import task


@click.command()
@click.option("-o", "--output", type=click.Path(path_type=Path), required=True, help="ONNX file.")
@click.option("--data", type=Path, required=True, help="A file of samples, made if it is missing.")
@click.option("--samples", default=40_000, show_default=True, help="Each takes 230 KB.")
@click.option("--steps", default=19_000, show_default=True)
@click.option("--seed", default=0, show_default=True)
@click.option("--start-from", type=Path, help="The .safetensors file beside an earlier output.")
def main(
    output: Path, data: Path, samples: int, steps: int, seed: int, start_from: Path | None
) -> None:
    if not data.exists():
        write_samples(data, samples, seed)
    fit(task(data), output, steps, seed, start_from)


if __name__ == "__main__":
    main()
