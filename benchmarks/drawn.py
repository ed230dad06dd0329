"""Seeded charts of any length and size."""

import random
from pathlib import Path

from matplotlib.figure import Figure


def bar_chart(path: Path, rows: int = 8, width: int = 800, seed: int = 0) -> Path:
    """`width` is in pixels. The suffix names the format. Each row adds to a long chart's height."""
    chance, figure = random.Random(seed), Figure((7.5, max(5, 0.2 * rows)), layout="constrained")
    axes = figure.add_subplot(title=f"Survey {seed}", xlabel="Visits")
    values = [chance.randint(90, 999) for _ in range(rows)]
    axes.bar_label(axes.barh([f"Branch {row + 1}" for row in range(rows)], values), padding=2)
    axes.margins(x=0.1, y=0.3 / rows)
    figure.savefig(path, dpi=width / 7.5)
    return path
