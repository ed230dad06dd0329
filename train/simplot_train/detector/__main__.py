"""Trains the detector on a CPU, and writes it as ONNX. See docs/geometry.md."""

from pathlib import Path

import click

from simplot_train.detector.task import TASK
from simplot_train.fitting import fit


@click.command()
@click.option("-o", "--output", type=click.Path(path_type=Path), required=True, help="ONNX file.")
@click.option("--steps", default=11_500, show_default=True)
@click.option("--seed", default=0, show_default=True)
@click.option("--start-from", type=Path, help="The .safetensors file beside an earlier output.")
def main(output: Path, steps: int, seed: int, start_from: Path | None) -> None:
    fit(TASK, output, steps, seed, start_from)


if __name__ == "__main__":
    main()
