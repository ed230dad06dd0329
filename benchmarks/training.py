"""A short run of each phase from DePlot, and the student beside the model that it started from."""

import json
import shutil
from statistics import fmean, median

from accuracy import mean, part, read
from setting import Blocks, Setting, cost_of, grid


def short_run(setting: Setting) -> Blocks:
    charts, data, teacher, student = (
        setting.work / name for name in ("charts", "data", "teacher", "student")
    )
    for folder in "png", "tables":
        (charts / folder).mkdir(parents=True)
    for image, _ in part(setting, "chartqa-multi", [0, 2, 3], 4):
        shutil.copy(image, charts / "png")
        shutil.copy(image.parents[1] / "tables" / f"{image.stem}.csv", charts / "tables")
    cost_of("train", "prepare", charts, "-o", data)
    phases = []
    for folder, start in (teacher, []), (student, ["--teacher", teacher]):
        steps = "--max-steps", setting.count(60)
        peak = cost_of("train", folder.name, data, *start, "-o", folder, *steps).megabytes
        history = list(map(json.loads, (folder / "history.jsonl").read_text().splitlines()))
        seconds, losses = ([step[name] for step in history] for name in ("seconds", "loss"))
        ends = f"{fmean(losses[:10]):.2f}, {fmean(losses[-10:]):.2f}"
        phases.append(
            [folder.name.title(), f"{median(seconds):.1f}", f"{peak / 1000:.1f} GB", ends]
        )
    held_out, rows = part(setting, "chartqa-multi", [1], 4), []
    for title, patches, model in [
        ("The student", 1024, {"model": student}),
        ("DePlot, which it started from", 1024, {}),
        ("DePlot, at its own budget", 2048, {}),
    ]:
        found = read(held_out, reader="model", max_patches=patches, **model)
        rows.append(
            [title, f"{patches:,}", *(f"{mean(found, s):.1f}" for s in ("RD-F1", "RMS-F1"))]
        )
    columns = ["", "Seconds a step", "Peak memory", "Loss, first and last ten steps"]
    return {
        "training": grid(columns, phases),
        "student": grid(["Weights", "Patches", "RD-F1", "RMS-F1"], rows),
    }
