"""Draws the example surface plot, docs/wireframe.png. Needs matplotlib."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

x, y = np.meshgrid(np.linspace(0, 8, 33), np.linspace(-3, 3, 33))
z = 40 * np.exp(-((x - 3) ** 2) / 5 - (y - 1) ** 2 / 3) + 2 * x + 3 * np.cos(y)
figure = Figure((6.4, 4.8))
figure.add_subplot(projection="3d", xlabel="x", ylabel="y").plot_wireframe(x, y, z, linewidth=0.8)
figure.savefig(Path(__file__).parents[1] / "docs" / "wireframe.png")
