"""Slides a cloud's points along their lines of sight, until the surface has the slopes seen.

The network judges a slope on the spot better than a distance, which it blurs.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from simplot.surfaces.cloud import STEP, UNITS, Cloud
from simplot.surfaces.sight import Camera, away

_REACH = 12.0  # neighbours over which slopes count for more than the network's distances
_CLIFF = 0.01  # of u; neighbours that miss their slope by more may be parted by an outline
_ROUNDS = 4


def integrated(cloud: Cloud, camera: Camera) -> Cloud:
    planes = (camera[:2] - cloud.pixels[:, :, None] * camera[2])[..., :3] * UNITS
    rays = np.cross(planes[:, 0], planes[:, 1])
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)
    x, y = away(camera)
    normals, points = cloud.normals @ [[y, -x, 0], [x, y, 0], [0, 0, 1]], cloud.points / UNITS
    a, b = _neighbours(cloud)
    between = (normals[a] + normals[b]) / 2
    misses = (between * (points[b] - points[a])).sum(axis=1)
    ends = np.concatenate([-(between * rays[a]).sum(axis=1), (between * rays[b]).sum(axis=1)])
    places = np.tile(np.arange(len(a)), 2), np.concatenate([a, b])
    links = sparse.csr_array((ends, places), (len(a), len(points)))
    anchors = sparse.diags_array(np.where(cloud.is_blurred, 0.02, cloud.weights) / _REACH**2)
    moves = np.zeros(len(points))
    for _ in range(_ROUNDS):
        weighted = links.T.multiply(1 / (1 + ((links @ moves + misses) / _CLIFF) ** 2))
        moves = spsolve((weighted @ links + anchors).tocsc(), -weighted @ misses)
    return cloud._replace(points=(points + moves[:, None] * rays) * UNITS)


def _neighbours(cloud: Cloud) -> tuple[np.ndarray, np.ndarray]:
    columns, rows = (cloud.pixels // STEP).astype(int).T
    numbers = np.full((rows.max() + 2, columns.max() + 2), -1)
    numbers[rows, columns] = np.arange(len(rows))
    own = np.tile(np.arange(len(rows)), 2)
    others = np.concatenate([numbers[rows, columns + 1], numbers[rows + 1, columns]])
    return own[others >= 0], others[others >= 0]
