"""Rounds weights to int8."""

import numpy as np
from numpy.typing import NDArray

from simplot_export.checkpoint import Floats

LEVELS = 127
TINY = np.float32(1e-20)  # added to a scale, so that zeros divide to zeros


def hadamard(size: int) -> Floats:
    """An orthogonal matrix that spreads each channel evenly over `size` channels.

    A few of the model's channels are far larger than the rest, and would set every scale.
    Turning both sides of a product by it evens them out and leaves the product as it was.
    """
    return np.asarray(_signs(size) / np.sqrt(size), np.float32)


def quantize_weight(weight: Floats, block: int) -> tuple[NDArray[np.int8], Floats]:
    """Turn [outputs, inputs] by `hadamard(block)` and round it, with a scale for each output."""
    # In fp64 the order of a sum, which each BLAS chooses for itself, does not show in fp32.
    sums = weight.reshape(-1, block) @ _signs(block)
    turned = sums.astype(np.float32).reshape(weight.shape) / np.float32(np.sqrt(block))
    # Without VNNI, x86 adds the products of two neighbours in 16 bits, and saturates. Keeping
    # each pair's sum within 128 rules that out: 255 * 128 < 2 ** 15.
    pairs = np.abs(turned[:, ::2] + turned[:, 1::2]).max(axis=1)
    scales = np.maximum(pairs, np.abs(turned).max(axis=1)) / np.float32(LEVELS) + TINY
    turned /= scales[:, None]
    return np.rint(turned, out=turned).astype(np.int8), scales


def _signs(size: int) -> NDArray[np.floating]:
    signs: NDArray[np.floating] = np.ones((1, 1))
    while len(signs) < size:
        signs = np.kron(signs, [[1, 1], [1, -1]])
    return signs
