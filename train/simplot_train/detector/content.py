"""Made-up words, labels and numbers. A detector needs their look, and not their sense."""

import calendar
import math
from collections.abc import Callable

from simplot_train.dice import Dice

_SYLLABLES = [
    onset + vowel + coda
    for onset in ["", *"bcdfghjklmnprstvwy", "st", "pr", "th", "ch", "qu", "gr"]
    for vowel in [*"aaeeiiouy", "ea", "io"]
    for coda in ["", "", "", *"nrslt", "ng", "x"]
]
_SMALL_WORDS = ["of", "in", "and", "the", "to", "a", "&", "-", "/", "per", "U.S.", "I", "2019"]
_ENDINGS = ["*", "**", " (%)", " (n=24)", ".", ",", ":", " 2", " (mg/L)", "?", "...", " [m]"]

Format = Callable[[float], str]


def word(dice: Dice) -> str:
    return "".join(dice.choices(_SYLLABLES, k=dice.randint(1, 3)))


def phrase(dice: Dice, most: int, least: int = 1) -> str:
    words = [
        dice.choice(_SMALL_WORDS) if place and dice.chance(0.25) else word(dice)
        for place in range(dice.count(least, most))
    ]
    case = dice.weighted({str.capitalize: 6, str.title: 3, str.upper: 0.7, str.lower: 1})
    return case(" ".join(words)) + (dice.choice(_ENDINGS) if dice.chance(0.15) else "")


def categories(dice: Dice, count: int, wordy: float = 1) -> list[str]:
    year, step = dice.randint(1950, 2025), dice.choice([1, 1, 1, 2, 5, 10])
    month, star = dice.randrange(12), dice.choice(["", "", "*", "**"])
    longest, prefix = dice.choice([1, 1, 2, 3, 5, 8]), dice.choice(["", "", "", "T", "Day ", "G"])
    makers: dict[Callable[[int], str], float] = {
        lambda i: f"{year + i * step}{star if i > count * 0.7 else ''}": 3,
        lambda i: f"{prefix}{(i + 1) * step}": 1.5,
        lambda i: f"{year + i}/{(year + i + 1) % 100:02}": 0.5,
        lambda i: f"'{(year + i) % 100:02}": 0.4,
        lambda i: f"Q{i % 4 + 1} '{(year + i // 4) % 100:02}": 0.4,
        lambda i: f"Q{i % 4 + 1} {year + i // 4}": 0.3,
        lambda i: calendar.month_abbr[(month + i) % 12 + 1]: 0.4,
        lambda i: f"{calendar.month_abbr[(month + i) % 12 + 1]} {year + i // 12}": 0.5,
        lambda i: f"{i * 5 * step}-{(i + 1) * 5 * step - 1}{' years' if star else ''}": 0.7,
        lambda i: chr(65 + i % 26): 0.4,
        lambda i: word(dice)[:4].upper(): 0.6,
        lambda i: phrase(dice, longest): 4 * wordy,
    }
    return list(map(dice.weighted(makers), range(count)))


def number_format(dice: Dice, step: float) -> Format:
    """For numbers that are multiples of `step`."""
    decimals = len(f"{step:.8f}".rstrip("0").partition(".")[2]) + dice.chance(0.1)
    group = dice.choice(["", ",", ",", " ", " "])
    point = "," if group != "," and dice.chance(0.1) else "."
    before = dice.weighted({"": 20, "$": 1.5, "€": 0.3, "£": 0.3})
    after = dice.weighted({"": 14, "%": 5, " %": 0.4, "k": 0.4, "M": 0.4, f" {word(dice)}": 1})
    minus, trim, scientific = dice.choice("-−"), dice.chance(0.4), dice.chance(0.025)

    def write(value: float) -> str:
        digits = f"{abs(value):,.{decimals}f}"
        if trim and "." in digits:
            digits = digits.rstrip("0").rstrip(".")
        digits = digits.translate({ord(","): group, ord("."): point})
        if scientific:
            digits = f"{abs(value):.1e}"
        return f"{minus if value < -step / 9 else ''}{before}{digits}{after}"

    return write


def tick_step(dice: Dice) -> float:
    power = dice.weighted({-3: 0.3, -2: 1, -1: 3, 0: 6, 1: 7, 2: 3, 3: 2, 4: 1, 5: 0.6, 6: 0.3})
    return dice.choice([1, 1, 2, 2, 2.5, 5, 5]) * 10.0**power


def levels(dice: Dice, count: int, smooth: bool = False) -> list[float]:
    """A series' values, from 0 to 1."""
    shape = dice.weighted({"any": 0.7 if smooth else 3, "walk": 3, "tail": 1, "wave": 1})
    if shape == "any":
        return [dice.uniform(0.02, 1) for _ in range(count)]
    if shape == "tail":
        power = dice.scale(0.7, 5)
        return sorted((dice.random() ** power for _ in range(count)), reverse=dice.chance(0.8))
    if shape == "wave":
        turns, phase = dice.scale(1, 14), dice.uniform(0, 7)
        walk = [math.sin(phase + turns * i / count) for i in range(count)]
    else:
        drift, walk = dice.gauss(0, 0.8), [0.0]
        while len(walk) < count:
            walk.append(walk[-1] + dice.gauss(drift, 1))
    low, high = sorted([dice.random() ** 1.5, dice.random() ** 0.4])
    least, spread = min(walk), max(walk) - min(walk) or 1
    return [low + (high - low) * (value - least) / spread for value in walk]


def cloud(dice: Dice, count: int) -> list[tuple[float, float]]:
    """A scatter plot's points, in the unit square."""
    shape, noise = dice.weighted({"any": 2, "blob": 2, "curve": 4}), dice.scale(0.002, 0.15)
    if shape == "any":
        points = [(dice.random(), dice.random()) for _ in range(count)]
    elif shape == "blob":
        x, y, spread = dice.random(), dice.random(), dice.uniform(0.08, 0.3)
        points = [(dice.gauss(x, spread), dice.gauss(y, spread)) for _ in range(count)]
    else:
        even, bend = dice.chance(0.5), dice.scale(0.3, 3)
        start, end = dice.random(), dice.random()
        xs = [(i + 0.5) / count if even else dice.random() for i in range(count)]
        points = [(x, dice.gauss(start + (end - start) * x**bend, noise)) for x in xs]
        if dice.chance(0.15):
            points.append((0, dice.choice([0, dice.random()])))
    return [(x, y) for x, y in points if 0 <= x <= 1 and 0 <= y <= 1]
