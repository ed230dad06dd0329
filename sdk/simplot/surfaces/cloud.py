"""Points of a surface, each on the line of sight of its pixel, and the camera that fits them."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from simplot.surfaces.looking import View
from simplot.surfaces.maps import HEIGHT_UNIT, SIZE
from simplot.surfaces.sight import Camera, Floats, away, projected

STEP = 2  # pixels between points
FREE = 0.8  # the slack of a height that only the network tells
_CLIFF = 3  # times the usual change of ground from one pixel to the next: one part hides another
_PERSPECTIVE_DOUBT = 0.15  # a mild perspective is believed before a strong one
UNITS = np.array([1, 1, HEIGHT_UNIT])


class Cloud(NamedTuple):
    pixels: Floats  # [n, 2], in the view
    points: Floats  # [n, (u, v, h)]
    error: Floats  # [n], in the units of u
    height_slack: Floats  # [n]: how freely h may move, beside u and v
    normals: Floats  # [n, (right, away, up)]
    colours: Floats  # [n, RGB]
    is_blurred: NDArray[np.bool_]  # [n]: the network has mixed the two sides of an outline here

    def where(self, is_kept: NDArray[np.bool_]) -> "Cloud":
        return Cloud._make(part[is_kept] for part in self)

    @property
    def weights(self) -> Floats:
        weights = 1 / (self.error + np.median(self.error)) ** 2
        return np.asarray(weights / weights.mean())


def cloud_of(view: View, image: NDArray[np.uint8]) -> Cloud:
    change = np.linalg.norm(np.gradient(view.points[..., :2], axis=0), axis=2)
    inner = cv2.erode(view.mask.view(np.uint8), np.ones((3, 3), np.uint8)) > 0
    is_kept = inner if inner.sum() > view.mask.sum() / 2 else view.mask
    cells = rows, columns = tuple(STEP * np.argwhere(is_kept[::STEP, ::STEP]).T)
    pixels = np.column_stack([columns, rows]) + 0.5
    x, y = view.in_image(pixels).astype(int).clip(0, np.subtract(image.shape[1::-1], 1)).T
    return Cloud(
        pixels,
        view.points[cells],
        view.error[cells],
        np.full(len(rows), FREE),
        view.normals[cells],
        cv2.medianBlur(image, 3)[y, x].astype(float),  # without the thin lines between faces
        change[cells] > _CLIFF * np.median(change[view.mask]),
    )


def camera_of(cloud: Cloud, frees_height: bool = False) -> Camera:
    """Heights are pixels where the ground's centre is, unless their scale is to be fitted too."""
    centre = np.full(2, SIZE / 2)
    (x, y), points = (cloud.pixels - centre).T, cloud.points / UNITS
    ground, height = np.column_stack([points[:, :2], np.ones(len(x))]), cloud.points[:, 2:]
    nothing = np.zeros_like(ground)
    terms = np.block(
        [
            [ground, nothing, -x[:, None] * points, 0 * height],
            [nothing, ground, -y[:, None] * points, -height],
        ]
    )
    wanted, base = np.concatenate([x, y + height[:, 0]]), np.tile(cloud.weights, 2)
    stiffness = np.array(
        [0] * 6 + [(1 / _PERSPECTIVE_DOUBT) ** 2] * 3 + [3 if frees_height else 1e9]
    )
    weights = base
    for _ in range(3):
        weighted = terms.T * (weights / weights.sum())
        fit = np.linalg.solve(weighted @ terms + np.diag(stiffness + 1e-9), weighted @ wanted)
        misses = abs(terms @ fit - wanted)
        weights = base / (1 + (misses / (3 * np.median(misses) + 0.1)) ** 2)
    camera = np.array(
        [[*fit[:2], 0, fit[2]], [*fit[3:5], -1 - fit[9], fit[5]], [*fit[6:9] / UNITS, 1]]
    )
    return np.asarray(np.array([[1, 0, centre[0]], [0, 1, centre[1]], [0, 0, 1]]) @ camera)


def on_their_rays(points: Floats, pixels: Floats, camera: Camera, slack: Floats) -> Floats:
    """Moves each the least that brings it onto its pixel. `slack` frees each coordinate."""
    planes = camera[:2] - pixels[:, :, None] * camera[2]
    misses = (planes[..., :3] @ points[..., None])[..., 0] + planes[..., 3]
    scaled = planes[..., :3] * (slack * UNITS)[:, None]
    shares = np.linalg.solve(scaled @ scaled.swapaxes(1, 2) + 0.25 * np.eye(2), misses[..., None])
    return np.asarray(points - (scaled.swapaxes(1, 2) @ shares)[..., 0] * slack * UNITS)


def settled(cloud: Cloud, camera: Camera) -> Cloud:
    slack = np.column_stack([np.ones((len(cloud.pixels), 2)), cloud.height_slack])
    points = on_their_rays(cloud.points, cloud.pixels, camera, slack)
    moved = np.linalg.norm((points - cloud.points)[:, :2], axis=1)
    return cloud._replace(points=points, error=cloud.error + moved / 4)


def elevation_of(camera: Camera) -> tuple[float, float]:
    """In radians, and the pixels in a unit of ground. The ground is taken to be square."""
    ahead = np.array([*away(camera), 0]) / 100
    steps = np.array([ahead, -ahead, [ahead[1], -ahead[0], 0], [-ahead[1], ahead[0], 0]])
    far, near, right, left = projected(camera, steps) * 50
    scale = right[0] - left[0]
    return math.asin(min(max((near[1] - far[1]) / scale, 0), 0.98)), float(scale)
