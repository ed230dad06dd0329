"""A folder of prepared charts."""

import hashlib
import json
import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from simplot import InputError, Table

FORMAT = 1
MANIFEST = "simplot-charts.json"
VIEWS = ORIGINAL, POSITIVE, NEGATIVE = "original", "positive", "negative"

_HELD_OUT = 0.05
_MOST_HELD_OUT = 200  # charts; each is decoded at every validation
_FEWEST_TO_SPLIT = 5


class Example(NamedTuple):
    file: str  # its name in the folder of each view
    text: str  # what the decoder should write
    columns: list[str]
    rows: list[list[str | int | float | None]]

    @property
    def truth(self) -> Table:
        return Table(self.columns, self.rows)


@dataclass(frozen=True)
class Prepared:
    folder: Path
    header: str
    seed: int  # of the shuffling
    examples: list[Example]

    @classmethod
    def read(cls, folder: Path) -> "Prepared":
        try:
            manifest = json.loads((folder / MANIFEST).read_bytes())
            if manifest["format"] > FORMAT:
                raise InputError("it was prepared by a newer Simplot", str(folder))
            examples = [Example(**fields) for fields in manifest["charts"]]
            header, seed = manifest["header"], manifest["seed"]
        except (OSError, ValueError, KeyError, TypeError) as error:
            reason = "this is not the finished output of `simplot train prepare`"
            raise InputError(reason, str(folder)) from error
        for path in (folder / view / example.file for example in examples for view in VIEWS):
            if not path.is_file():
                raise InputError("it is missing; prepare the charts again", str(path))
        return cls(folder, header, seed, examples)

    @property
    def digest(self) -> str:
        return hashlib.sha256(
            json.dumps([self.header, self.seed, self.examples]).encode()
        ).hexdigest()

    def split(self) -> tuple["Prepared", "Prepared"]:
        """Those to train on, and those to validate on. Both phases hold out the same."""
        ordered = sorted(self.examples, key=lambda e: hashlib.sha256(e.file.encode()).digest())
        held = min(math.ceil(_HELD_OUT * len(ordered)), _MOST_HELD_OUT)
        held *= len(ordered) >= _FEWEST_TO_SPLIT
        return replace(self, examples=ordered[held:]), replace(self, examples=ordered[:held])


def manifest_of(header: str, seed: int, examples: list[Example]) -> bytes:
    charts = [example._asdict() for example in examples]
    return json.dumps({"format": FORMAT, "header": header, "seed": seed, "charts": charts}).encode()
