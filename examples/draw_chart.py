"""Draws the example chart, whose true values are below. Needs matplotlib."""

from pathlib import Path

from matplotlib.figure import Figure

YEARS = ["2021", "2022", "2023", "2024", "2025"]
SALES = {"Online": [42, 58, 71, 86, 104], "Stores": [95, 91, 88, 79, 74]}

figure = Figure(figsize=(7, 4), layout="constrained")
axes = figure.subplots()
for shift, (channel, values), colour in zip(
    (-0.2, 0.2), SALES.items(), ("#2a6fb0", "#e59a35"), strict=True
):
    places = [index + shift for index in range(len(YEARS))]
    axes.bar_label(axes.bar(places, values, 0.38, label=channel, color=colour), padding=2)
axes.set_xticks(range(len(YEARS)), YEARS)
axes.set(title="Bicycles sold by channel", xlabel="Year", ylim=(0, 125))
axes.spines[["top", "right"]].set_visible(False)
axes.legend(frameon=False, ncols=2, loc="upper left")
figure.savefig(Path(__file__).with_name("chart.png"), dpi=100)
