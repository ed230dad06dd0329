"""Textbook functions of two variables, each with the ranges of x and y that it is drawn on."""

from numpy import abs as size
from numpy import cos, e, exp, hypot, log, pi, sin, sinc, sqrt, tanh


def square(half):
    return (-half, half), (-half, half)


def peaks(x, y):
    first = 3 * (1 - x) ** 2 * exp(-(x**2) - (y + 1) ** 2)
    second = 10 * (x / 5 - x**3 - y**5) * exp(-(x**2) - y**2)
    return first - second - exp(-((x + 1) ** 2) - y**2) / 3


def franke(x, y):
    x, y = 9 * x, 9 * y
    hills = exp(-((x - 2) ** 2 + (y - 2) ** 2) / 4) + exp(-((x + 1) ** 2) / 49 - (y + 1) / 10)
    third, dip = exp(-((x - 7) ** 2 + (y - 3) ** 2) / 4), exp(-((x - 4) ** 2) - (y - 7) ** 2)
    return 0.75 * hills + 0.5 * third - 0.2 * dip


def branin(x, y):
    valley = y - 5.1 * x**2 / (4 * pi**2) + 5 * x / pi - 6
    return valley**2 + 10 * (1 - 1 / (8 * pi)) * cos(x) + 10


def ackley(x, y):
    ripples = exp((cos(2 * pi * x) + cos(2 * pi * y)) / 2)
    return 20 + e - 20 * exp(-0.2 * sqrt((x**2 + y**2) / 2)) - ripples


# The steps after the network were tuned on these.
TUNING = {
    "peaks": (peaks, *square(3)),
    "sombrero": (lambda x, y: sinc(hypot(x, y) / pi), *square(8)),
    "saddle": (lambda x, y: x**2 - y**2, *square(2)),
    "rosenbrock": (lambda x, y: (1 - x) ** 2 + 100 * (y - x**2) ** 2, (-2, 2), (-1, 3)),
    "dipole": (lambda x, y: x * exp(-(x**2) - y**2), *square(2)),
    "quilt": (lambda x, y: sin(x) * cos(y), *square(4)),
    "matyas": (lambda x, y: 0.26 * (x**2 + y**2) - 0.48 * x * y, *square(10)),
    "dome": (lambda x, y: sqrt(9 - x**2 - y**2 / 2), *square(2)),
    "double well": (lambda x, y: (x**2 - 1) ** 2 + y**2, *square(1.6)),
    "swell": (lambda x, y: sin(x) + cos(y) + x * y / 8, *square(3)),
}
HELD_OUT = {
    "franke": (franke, (0, 1), (0, 1)),
    "branin": (branin, (-5, 10), (0, 15)),
    "himmelblau": (lambda x, y: (x**2 + y - 11) ** 2 + (x + y**2 - 7) ** 2, *square(5)),
    "camel": (
        lambda x, y: (4 - 2.1 * x**2 + x**4 / 3) * x**2 + x * y + 4 * (y**2 - 1) * y**2,
        (-2, 2),
        (-1, 1),
    ),
    "mccormick": (
        lambda x, y: sin(x + y) + (x - y) ** 2 - 1.5 * x + 2.5 * y + 1,
        (-1.5, 4),
        (-3, 4),
    ),
    "styblinski": (lambda x, y: sum(t**4 - 16 * t**2 + 5 * t for t in (x, y)) / 2, *square(5)),
    "monkey saddle": (lambda x, y: x**3 - 3 * x * y**2, *square(1.5)),
    "cobb-douglas": (lambda x, y: x**0.3 * y**0.7, (0, 10), (0, 10)),
    "bird": (
        lambda x, y: (
            sin(x) * exp((1 - cos(y)) ** 2) + cos(y) * exp((1 - sin(x)) ** 2) + (x - y) ** 2
        ),
        *square(6),
    ),
    "damped wave": (lambda x, y: exp(-y / 2) * sin(2 * x), (0, 6), (0, 4)),
    "log well": (lambda x, y: log(0.3 + x**2 + size(y)), *square(3)),
    "fold": (lambda x, y: tanh(x * y) + 0.2 * x, *square(3)),
}
# By the names of their files.
REAL = {
    "matlab_sphere": (lambda x, y: x**2 + y**2, *square(10)),
    "matlab_booth": (lambda x, y: (x + 2 * y - 7) ** 2 + (2 * x + y - 5) ** 2, *square(10)),
    "matlab_eggcrate": (lambda x, y: x**2 + y**2 + 25 * (sin(x) ** 2 + sin(y) ** 2), *square(5)),
    "matlab_ackley": (ackley, *square(40)),
    "mpl_sin_r": (lambda x, y: sin(hypot(x, y)), *square(4)),
}
