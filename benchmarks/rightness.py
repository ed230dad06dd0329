"""Whether every value of a table is right: the promise that `verified` makes."""

import numpy as np
from rapidfuzz import fuzz
from rapidfuzz.process import cdist
from scipy.optimize import linear_sum_assignment

from simplot import Table

TOLERANCE = 0.02  # of the largest value


def is_right(table: Table, truth: Table) -> bool:
    """Rows are paired by their labels, and series by their values, which some sets do not name."""
    true = _values(truth)
    slack = TOLERANCE * np.nanmax(np.abs(true))
    if "scatter" in (truth.kind, table.kind):
        try:
            return _same_points(_points(table), _points(truth))
        except ValueError:  # one of them has names for its rows
            return False
    options = [
        (table.columns[1:], _values(table).T),
        ([row[0] for row in table.rows], _values(table)),
    ]
    return any(_same_cells(labels, read, truth, slack) for labels, read in options)


def _same_cells(labels: list, read: np.ndarray, truth: Table, slack: float) -> bool:
    """No mark and a value of about zero are the same drawing."""
    read, true = np.nan_to_num(read), np.nan_to_num(_values(truth))
    if read.shape != true.shape:
        return False
    names = [str(row[0]) for row in truth.rows]
    likeness = cdist(names, list(map(str, labels)), scorer=fuzz.ratio, processor=str.lower)
    in_order = -np.abs(np.subtract(*np.indices(likeness.shape))) / 1000
    read = read[linear_sum_assignment(likeness + in_order, maximize=True)[1]]
    return _all_pair(np.abs(true[:, :, None] - read[:, None]).max(axis=0) <= slack)


def _same_points(read: np.ndarray, true: np.ndarray) -> bool:
    close = np.abs(true[:, None] - read) <= TOLERANCE * np.abs(true).max(axis=0)
    return len(read) == len(true) and _all_pair(close.all(axis=2))


def _all_pair(close: np.ndarray) -> bool:
    return bool(close[linear_sum_assignment(close, maximize=True)].all())


def _values(table: Table) -> np.ndarray:
    return np.array([row[1:] for row in table.rows], float)


def _points(table: Table) -> np.ndarray:
    return np.array([(x, y) for x, *ys in table.rows for y in ys if y is not None], float)
