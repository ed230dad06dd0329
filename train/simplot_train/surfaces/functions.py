"""Random functions of two variables, on a grid from -1 to 1."""

import math

import numpy as np

from simplot.surfaces.sight import Floats
from simplot_train.dice import Dice


def gaussians(dice: Dice, count: int = 128) -> Floats:
    """SurfaceGrid's: 1 to 10, each of unit volume and either sign, 8 to 512 of 512 pixels wide."""
    x, y = np.meshgrid(*[np.linspace(-1, 1, count)] * 2)
    total = np.zeros_like(x)
    for _ in range(dice.randint(1, 10)):
        wide, deep = (dice.uniform(8, 512) / 256 for _ in "xy")
        a, b = _moved(x, y, dice, 1, turned=True)
        total += (
            dice.choice([-1, 1]) * np.exp(-((a / wide) ** 2 + (b / deep) ** 2) / 2) / wide / deep
        )
    return total


def any_function(dice: Dice, count: int) -> Floats:
    """From 0 to 1."""
    x, y = np.meshgrid(*[np.linspace(-1, 1, count)] * 2)
    while True:
        z = _term(x, y, dice)
        if dice.chance(0.3):
            z = z * (_term(x, y, dice) + dice.choice([0, 0.5]))
        if dice.chance(0.4):
            z = z + dice.scale(0.15, 1) * _term(x, y, dice)
        if dice.chance(0.15):
            z = dice.choice([abs(z), z**2, np.tanh(3 * z), np.exp(2 * z)])
        if dice.chance(0.05):
            noise = np.random.default_rng(dice.getrandbits(32)).normal(size=z.shape)
            z = z + noise * np.ptp(z) * dice.scale(0.002, 0.015)
        if np.ptp(z) > 1e-3:
            z = z * dice.choice([-1, 1])
            return np.asarray((z - z.min()) / np.ptp(z))


def _term(x: Floats, y: Floats, dice: Dice) -> Floats:
    a, b = _moved(x, y, dice, dice.choice([0, 0, 0.4, 1]), dice.chance(0.3))
    r = np.hypot(a, b * dice.choice([1, 1, dice.scale(0.5, 2)]))
    rate, phase = dice.scale(1.5, 12), dice.choice([0, math.pi / 2, dice.uniform(0, 7)])
    kinds = {"bumps": 3, "waves": 2, "powers": 4, "rings": 2.5, "lattice": 2.5, "cone": 1.5}
    match dice.weighted(kinds | {"ridge": 1, "gaussians": 1, "swirl": 0.7}):
        case "bumps":
            z = np.zeros_like(x)
            for _ in range(dice.count(1, 8)):
                a, b = _moved(x, y, dice, 0.7, turned=True)
                width = dice.scale(0.1, 0.6)
                z += dice.uniform(-0.7, 1) * np.exp(
                    -(a**2 + dice.scale(0.4, 2.5) * b**2) / width**2
                )
        case "waves":
            z = np.zeros_like(x)
            for _ in range(dice.count(2, 10)):
                along, pace = _moved(x, y, dice, 1, turned=True)[0], dice.scale(1, 9)
                z += np.sin(pace * along + dice.uniform(0, 7)) / pace
        case "powers":
            z = np.zeros_like(x)
            for _ in range(dice.count(1, 5) + 1):
                i, j = dice.choice([(1, 0), (2, 0), (2, 0), (1, 1), (2, 1), (3, 0), (4, 0), (2, 2)])
                z += dice.uniform(-1, 1) * (a**i * b**j if dice.chance(0.5) else b**i * a**j)
        case "rings":
            z = np.cos(rate * r ** dice.choice([1, 1, 2]) + phase) / (
                1 + dice.choice([0, 2, 9]) * r**2
            )
        case "lattice":
            first, second = (
                np.cos(rate * a + phase),
                np.cos(rate * dice.choice([1, 0.5]) * b + phase),
            )
            z = first * second if dice.chance(0.5) else first + second
        case "cone":
            z = dice.choice(
                [r, r**2, r**2, np.exp(-rate * r), 1 / (1 + (rate * r) ** 2), abs(a) + abs(b)]
            )
        case "ridge":
            t = rate / 2 * (a + dice.uniform(-1, 1) * b**2)
            z = dice.choice([np.tanh(t), np.sin(t), np.exp(-(t**2))])
        case "swirl":
            z = np.sin(rate / 2 * a * b + phase)
        case _:
            z = gaussians(dice, len(x))
    return np.asarray(z / (abs(z).max() + 1e-12))


def _moved(x: Floats, y: Floats, dice: Dice, reach: float, turned: bool) -> tuple[Floats, Floats]:
    centre = complex(dice.uniform(-reach, reach), dice.uniform(-reach, reach))
    moved = (x + 1j * y - centre) * np.exp(1j * dice.uniform(0, 2 * math.pi) * turned)
    return moved.real, moved.imag
