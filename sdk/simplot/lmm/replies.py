"""Reads what an endpoint sends back."""

import json
import re
from contextlib import suppress
from typing import Any

from simplot.errors import LMMError, NoAnswerError

_THOUGHTS = re.compile(r"\A.*</think>", re.DOTALL)  # a template may have opened the tag
_OBJECT_START = re.compile(r'\{\s*"')
_MOST_OBJECTS = 200  # each attempt may read to the end of the text
_FAILURES = {
    "length": "the LMM's reply was cut off; raise lmm_max_tokens, or the server's context length",
    "content_filter": "the LMM's content filter withheld its reply",
}


def text_of(body: bytes) -> str:
    """The message in a chat completion."""
    try:
        choice = json.loads(body)["choices"][0]
        ending, message = choice.get("finish_reason"), choice.get("message") or {}
        content, refusal = message.get("content") or "", message.get("refusal")
        if isinstance(content, list):
            content = "".join(part.get("text") or "" for part in content)
        text = _THOUGHTS.sub("", content).strip()
        failure = _FAILURES.get(ending)
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
        raise LMMError(f"the reply is not a chat completion: {complaint_in(body)}") from None
    if refusal:
        raise NoAnswerError(f"the LMM refused: {refusal}")
    if failure or not text:
        raise NoAnswerError(failure or "the LMM's reply was empty")
    return text


def complaint_in(body: bytes) -> str:
    """The message of an error, in whichever form the server has for one."""
    found: Any = body.decode(errors="replace")
    with suppress(RecursionError, ValueError):
        found = json.loads(body)
    if isinstance(found, list) and found:  # as Gemini sends it
        found = found[0]
    for name in "error", "detail", "message":
        if isinstance(found, dict) and found.get(name):
            found = found[name]
    return " ".join(str(found).split())


def object_in(text: str, *fields: str) -> dict[str, Any] | None:
    """The last JSON object that has one of the fields. Prose or a code fence may be around it."""
    # Numbers stay as they were written, and a string may hold a raw line break.
    decoder = json.JSONDecoder(strict=False, parse_float=str, parse_int=str)
    for start in list(_OBJECT_START.finditer(text))[: -_MOST_OBJECTS - 1 : -1]:
        with suppress(RecursionError, ValueError):
            found = decoder.raw_decode(text, start.start())[0]
            found = {name.lower(): value for name, value in found.items()}
            if found.keys() & set(fields):
                return dict(found)
    return None
