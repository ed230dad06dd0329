"""Names the rows that a crowded axis leaves without a label."""

import numpy as np

from simplot.geometry.axis import Axis
from simplot.geometry.figures import figure
from simplot.geometry.labels import Label
from simplot.geometry.reading import rounded


def rows_at(places: list[float], labels: list[Label], axis: Axis | None) -> list[Label]:
    """Each place takes the label on it, or else its number if the axis is numeric."""
    pitch = float(np.median(np.diff(places))) if len(places) > 1 else np.inf
    axis = _under(labels, axis) if axis else None
    rows = [Label(number_at(axis, place, pitch) if axis else "", place) for place in places]
    for label in labels:
        index = int(np.abs(np.subtract(places, label.place)).argmin())
        miss = abs(places[index] - label.place)
        misnamed = axis and miss > 2 and rows[index].string != number_at(axis, label.place, pitch)
        if miss < 0.35 * pitch and not misnamed:
            rows[index] = label._replace(place=places[index])
    return rows


def _under(labels: list[Label], axis: Axis) -> Axis | None:
    """The axis moved to where the labels were placed. None if their numbers are not a scale."""
    places = dict(zip(axis.ticks, axis.places, strict=True))
    shifts = [
        label.place - places[label.texts[0]]
        for label in labels
        if label.texts and label.texts[0] in places
    ]
    if not shifts or any(text.confidence > 0.95 and figure(text.string) for text in axis.strays):
        return None
    return axis.shifted(float(np.median(shifts)))


def number_at(axis: Axis, place: float, pitch: float) -> str:
    """The roundest one within a pixel or two, that still tells the place from the next."""
    value, pixel = axis.value(place), axis.resolution(place)
    for pixels in min(pitch, 40.0), min(pitch, 10.0), 1.0:
        number = rounded(value, pixels * pixel * 1.05)
        if abs(number - value) <= min(2.5, pitch / 3) * pixel:
            break
    return f"{number:.12g}"
