"""Compares tables with known ones."""

from simplot.scoring.labelled import LabelledChart, labelled_charts, read_truth
from simplot.scoring.metrics import Scores, mean_scores, score

__all__ = ["LabelledChart", "Scores", "labelled_charts", "mean_scores", "read_truth", "score"]
