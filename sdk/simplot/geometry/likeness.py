"""Tells a chart, of any kind, from a photo, a logo or a page of text."""

from copy import copy

from simplot.geometry.chart import Chart
from simplot.geometry.figures import figures_in
from simplot.geometry.maps import LABEL_ROLES
from simplot.geometry.ocr import LEGIBLE, Recogniser
from simplot.geometry.scene import Scene

_MANY_TEXTS, _SAMPLE = 150, 20
_SURELY_TEXT = 0.9  # OCR's confidence; it finds a faint letter or two in any photo


def has_labels(scene: Scene, recogniser: Recogniser) -> bool:
    """Asked before all of the text is read, which in prose or in a texture would take seconds."""
    labels = scene.with_role(*LABEL_ROLES)
    if len(scene.texts) < _MANY_TEXTS or len(labels) < 2:
        return len(labels) >= 2
    sample = [copy(text) for text in labels[:: len(labels) // _SAMPLE + 1]]
    recogniser.read(scene.picture, sample)
    return sum(len(t.string) > 1 and t.confidence >= _SURELY_TEXT for t in sample) >= 2


def is_chart(chart: Chart) -> bool:
    """It has an axis, or marks with labels. It need not be of a kind that can be measured."""
    scene = chart.scene
    if _has_a_scale(chart):
        return True
    labels = [t.string for t in scene.with_role(*LABEL_ROLES) if t.confidence >= _SURELY_TEXT]
    words = sum(len(label) > 1 for label in labels)
    numbers = sum(any(map(str.isdigit, label)) for label in labels)
    is_round = (scene.pies > 0.5).mean() > 0.01
    has_lines = (scene.lines > 0.5).sum() > 3 * scene.text_height
    has_marks = is_round or has_lines or len(scene.bars) + len(scene.markers) >= 2
    return bool(has_marks and (words >= 3 or (words >= 2 and (is_round or numbers >= 2))))


def shows_amounts(chart: Chart) -> bool:
    """A document's diagrams have marks and labels too, but neither a scale nor printed values."""
    if _has_a_scale(chart):
        return True
    labels = [t for t in chart.scene.with_role(*LABEL_ROLES) if t.confidence >= LEGIBLE]
    amounts = sum(bool(figures_in(text.string)) or "%" in text.string for text in labels)
    return amounts >= max(2, len(labels) / 5) and is_chart(chart)


def _has_a_scale(chart: Chart) -> bool:
    return any(len(axis.ticks) >= 3 for axes in chart.axes for axis in axes)
