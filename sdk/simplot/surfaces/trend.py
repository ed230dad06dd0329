"""Carries the broad shape of what is seen on into what is hidden, as a Gaussian process."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve
from scipy.spatial.distance import cdist

from simplot.surfaces.sight import Floats, lattice

_LENGTHS = 0.25, 0.35, 0.5, 0.7, 1.0, 1.5  # in u, over which a surface may turn
_SIZES = 1, 6  # its variance, beside that of what is seen
_SLIP, _SLIP_LENGTH = 0.05, 0.12  # the variance of what was misjudged, and its extent
_NOISE = 0.003
_STEP = 4  # nodes


def trend_of(heights: Floats, is_seen: NDArray[np.bool_]) -> Floats:
    """At the length that best explains what is seen."""
    nodes, some = lattice(heights), np.s_[1::_STEP, 1::_STEP]
    known = nodes[some][is_seen[some]]
    if len(known) < 10 or np.ptp(known[:, 2]) == 0:
        return np.full_like(heights, np.median(heights))
    mean, spread = known[:, 2].mean(), known[:, 2].std()
    values, apart = (known[:, 2] - mean) / spread, cdist(known[:, :2], known[:, :2])
    errors = _SLIP * _alike(apart, _SLIP_LENGTH) + _NOISE * np.eye(len(known))
    fits = []
    for length in _LENGTHS:
        for size in _SIZES:
            factor = cho_factor(size * _alike(apart, length) + errors)
            weights = cho_solve(factor, values)
            fits.append(
                (values @ weights / 2 + np.log(np.diag(factor[0])).sum(), length, size * weights)
            )
    _, length, weights = min(fits, key=lambda fit: fit[0])
    alike = _alike(cdist(nodes[..., :2].reshape(-1, 2), known[:, :2]), length)
    return np.asarray(mean + spread * (alike @ weights).reshape(heights.shape))


def _alike(apart: Floats, length: float) -> Floats:
    return np.exp(-((apart / length) ** 2) / 2)
