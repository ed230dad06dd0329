"""Fits a smooth grid of heights to scattered points."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import solveh_banded
from scipy.spatial import KDTree

from simplot.surfaces.cloud import Cloud
from simplot.surfaces.maps import SIZE
from simplot.surfaces.sight import Camera, Floats, ground_seen, is_hidden, lattice, projected
from simplot.surfaces.trend import trend_of

COUNT = 64  # nodes a side

_STIFFNESS = 2.0  # against bending, beside the weight of one point
_TENSION = 0.004  # keeps a hidden part from running on uphill for ever
_PULL = 2e-3  # and this draws it to the trend
_RIM = 3  # pixels of the outline that a cloud leaves out
_BOUND = 0.3  # the weight of a node that is moved in
_UNSEEN = 0.06  # of u; a node with no point this near is a guess


def grid_of(cloud: Cloud, camera: Camera) -> tuple[Floats, NDArray[np.bool_]]:
    """[v, u]: the heights, and which are hidden. A first fit shows the trend for a second."""
    points, weights = cloud.points, cloud.weights
    rough = _fitted(points, weights, np.full((COUNT, COUNT), np.median(points[:, 2])))
    trend = trend_of(rough, ~_hidden_in(rough, cloud, camera))
    heights = _fitted(points, weights, trend)
    if len(bounds := _within_the_outline(heights, cloud, camera)):
        points, weights = np.vstack([points, bounds]), np.r_[weights, np.full(len(bounds), _BOUND)]
        heights = _fitted(points, weights, trend)
    return heights, _hidden_in(heights, cloud, camera)


def _fitted(points: Floats, base: Floats, trend: Floats) -> Floats:
    is_inside = (abs(points[:, :2]) < 1.08).all(axis=1)
    points, base = points[is_inside], base[is_inside]
    blend, weights = _blend(points[:, :2]), base
    wanted = points[:, 2] - blend @ trend.ravel()
    for _ in range(3):
        weighted = blend.T.multiply(weights)
        rest = _solved(weighted @ blend + _smoothness(), weighted @ wanted)
        misses = abs(blend @ rest - wanted)
        weights = base / (1 + (misses / (3 * np.median(misses) + 0.5)) ** 2)
    return trend + rest.reshape(COUNT, COUNT)


def _within_the_outline(heights: Floats, cloud: Cloud, camera: Camera) -> Floats:
    """A guess cannot stand where the plot shows only its background. Gives those, moved in."""
    nodes = lattice(heights).reshape(-1, 3)
    (x, y), (columns, rows) = projected(camera, nodes).T, cloud.pixels.T
    xs, places = np.unique(columns, return_inverse=True)
    top, foot = np.full(len(xs), np.inf), np.full(len(xs), -np.inf)
    np.minimum.at(top, places, rows)
    np.maximum.at(foot, places, rows)
    beyond = y - y.clip(np.interp(x, xs, top) - _RIM, np.interp(x, xs, foot) + _RIM)
    nodes[:, 2] += beyond
    return np.asarray(nodes[(beyond != 0) & (x > xs[0]) & (x < xs[-1])])


def _hidden_in(heights: Floats, cloud: Cloud, camera: Camera) -> NDArray[np.bool_]:
    nodes = lattice(heights)
    is_behind = is_hidden(nodes, camera, ground_seen(heights, camera, SIZE, SIZE), 0.12)
    return np.asarray(is_behind | (KDTree(cloud.points[:, :2]).query(nodes[..., :2])[0] > _UNSEEN))


def _blend(ground: Floats) -> Any:
    """[points, nodes]: each point as a mix of the four nodes around it."""
    cells = (ground + 1) / 2 * (COUNT - 1)
    first = np.floor(cells).clip(0, COUNT - 2).astype(int)
    (a, b), node = (cells - first).T, first @ [1, COUNT]
    shares = np.column_stack([(1 - a) * (1 - b), a * (1 - b), (1 - a) * b, a * b])
    nodes, starts = np.add.outer(node, [0, 1, COUNT, COUNT + 1]), 4 * np.arange(len(node) + 1)
    return sparse.csr_array((shares.ravel(), nodes.ravel(), starts), (len(node), COUNT**2))


@cache
def _smoothness() -> Any:
    same, slope, bend = (sparse.csr_array(np.diff(np.eye(COUNT), n, axis=0)) for n in range(3))

    def energy(*pairs: tuple[Any, Any]) -> Any:
        return sum(sparse.kron(a.T @ a, b.T @ b) for a, b in pairs)

    bending = energy((same, bend), (bend, same), (slope, slope), (slope, slope))
    return (
        _STIFFNESS * bending
        + _TENSION * energy((same, slope), (slope, same))
        + _PULL * energy((same, same))
    )


def _solved(matrix: Any, wanted: Floats) -> Floats:
    """A node is tied only to those within two rows, so the matrix is a band."""
    lower, band = sparse.tril(matrix).tocoo(), np.zeros((2 * COUNT + 1, COUNT**2))
    band[lower.row - lower.col, lower.col] = lower.data
    return np.asarray(solveh_banded(band, wanted, lower=True))
