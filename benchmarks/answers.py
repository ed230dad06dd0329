"""Scores the answers of the LMM that SIMPLOT_LMM_URL names."""

import json
import os
import subprocess

from setting import SIMPLOT, Blocks, Setting, grid


def relaxed(setting: Setting) -> Blocks:
    charts, file = setting.data / "charts", setting.work / "questions.json"
    lines = (charts / "chartqa-questions.jsonl").read_text("utf-8").splitlines()
    names = {path.name for path in (charts / "chartqa" / "png").iterdir()}
    asked = [question for question in map(json.loads, lines) if question["imgname"] in names]
    splits = ([q for q in asked if q["split"] == split] for split in ("human", "augmented"))
    file.write_text(json.dumps([q for split in splits for q in setting.spread(split, 25)]))
    options = "--questions", file, "--lmm-max-tokens", "256", "--format", "json"
    environment = os.environ | {"SIMPLOT_LMM_URL": setting.lmm}
    output = subprocess.check_output(
        [*SIMPLOT, "eval", charts / "chartqa", *options], env=environment
    )
    scores = json.loads(output)["scores"]
    row = ["Relaxed accuracy", *(f"{one['relaxed_accuracy']:.0f}" for one in scores)]
    return {"answers": grid(["Given", *(f"`{one['given']}`" for one in scores)], [row])}
