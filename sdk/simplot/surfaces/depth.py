"""The depth of each pixel of a surface."""

import math

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt

from simplot.surfaces.cloud import STEP, Cloud, elevation_of
from simplot.surfaces.looking import View
from simplot.surfaces.maps import SIZE
from simplot.surfaces.sight import Camera, Floats, away


def depth_of(cloud: Cloud, camera: Camera, view: View, size: tuple[int, int]) -> Floats:
    """[height, width], in sides of the ground.

    It is taken from the points. Seen edge on, a slight error in the grid hides the wrong parts.
    """
    elevation, scale = elevation_of(camera)
    rise = (camera[1, 3] * camera[2, 2] - camera[1, 2]) / scale
    ahead = cloud.points[:, :2] @ away(camera) * math.cos(elevation)
    cells = np.full((SIZE // STEP, SIZE // STEP), np.nan, np.float32)
    columns, rows = (cloud.pixels // STEP).astype(int).T
    cells[rows, columns] = (ahead - cloud.points[:, 2] * rise * math.tan(elevation)) / 2
    nearest = distance_transform_edt(np.isnan(cells), return_distances=False, return_indices=True)

    def in_image(grid: Floats, step: int, border: int) -> Floats:
        zoom = step * view.frame.side / SIZE
        matrix = np.column_stack([zoom * np.eye(2), view.in_image([0.5, 0.5]) - 0.5])
        return np.asarray(cv2.warpAffine(grid, matrix, size, None, cv2.INTER_LINEAR, border))

    depth = in_image(cells[tuple(nearest)], STEP, cv2.BORDER_REPLICATE)
    depth[in_image(view.mask.astype(np.float32), 1, cv2.BORDER_CONSTANT) < 0.5] = np.nan
    return depth
