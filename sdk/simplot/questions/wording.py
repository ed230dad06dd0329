"""Puts a question to an LMM, and finds the answer in its reply."""

import re
from typing import Any

from simplot.errors import NoAnswerError, UsageError
from simplot.lmm.prompts import TEXT, Prompt, as_data
from simplot.lmm.replies import object_in
from simplot.questions.instruction import FORM, TASK, reading_steps
from simplot.table import Table

_LONGEST_QUESTION = 10_000  # characters
_ANSWER_LABEL = re.compile(
    r"(?:^|(?<=[\s.]))[*#]*(?:the )?(?:final )?answer(?: is:?|\**:)\**", re.I
)
_REASONING_LABEL = re.compile(r"\A[*#\s]*reasoning\**:\**", re.I)
_JSON_START = re.compile(r"""(```\w*)?\s*\{\s*["'}]""")
_ANSWER_FIELD = re.compile(
    r"""["']answer["']\s*:\s*("[^"]*"|'[^']*'|\[.*?\]|[^"'{,}]*(?=[,}]))""", re.I
)


def checked_questions(questions: object) -> list[str]:
    listed = [questions] if isinstance(questions, str) else questions
    if not isinstance(listed, list | tuple):
        raise UsageError(f"expected a question or a list of them, not {type(listed).__name__}")
    for question in listed:
        if not (isinstance(question, str) and question.strip()):
            raise UsageError(f"a question must be some text, not {question!r}")
        if len(question) > _LONGEST_QUESTION:
            raise UsageError(f"a question is over the limit of {_LONGEST_QUESTION:,} characters")
    return list(listed)


def prompt_for(question: str, table: Table | None, image: str | None, steps: bool) -> Prompt:
    kind = table.kind if table else None
    instruction = [TASK, reading_steps(kind), FORM] if steps else [TASK, FORM]
    lines = [f"The chart's table, as JSON: {as_data(_shown(table))}"] if table else []
    lines.append(f"Question: {as_data(question.strip())}")
    fields = {"reasoning": TEXT, "answer": TEXT}
    return Prompt("\n\n".join(instruction), "\n\n".join(lines), image, fields)


def answer_in(reply: str) -> tuple[str, str | None]:
    """The answer and the reasoning. A small model writes prose, whatever it is asked for."""
    if found := object_in(reply, "answer", "reasoning"):
        answer, reasoning = _text(found.get("answer")), _text(found.get("reasoning"))
    elif field := _ANSWER_FIELD.search(reply):  # meant as JSON, but not well formed
        answer, reasoning = field[1].strip("\"' \n"), ""
    elif _JSON_START.match(reply):  # whose answer is missing, or was cut off without a word
        answer = reasoning = ""
    else:
        *steps, answer = _ANSWER_LABEL.split(reply)
        answer, reasoning = answer.strip("* \n"), _REASONING_LABEL.sub("", " ".join(steps))
    if not (answer := re.sub(r'^"([^"]*)"\.?$', r"\1", answer)):
        raise NoAnswerError("the LMM's reply holds no answer")
    is_sentence = len(answer.split()) > 3 or re.search(r"\.[A-Za-z]\.$", answer)  # or like "U.S."
    return answer if is_sentence else answer.removesuffix("."), reasoning.strip() or None


def _shown(table: Table) -> dict[str, Any]:
    """Not its source, since a file's path is the user's own business."""
    names = "title", "unit", "columns", "rows", "warnings"
    return {name: value for name in names if (value := getattr(table, name))}


def _text(value: object) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, dict):
        return ", ".join(f"{name}: {_text(part)}" for name, part in value.items())
    if isinstance(value, list):
        return ", ".join(map(_text, value))
    return "" if value is None else str(value).strip()
