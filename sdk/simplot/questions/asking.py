"""Sends a chart and its questions to the LMM."""

from collections.abc import Sequence
from concurrent.futures import Future
from functools import partial
from typing import TYPE_CHECKING

from PIL import Image

from simplot.answer import Answer
from simplot.errors import LMMError
from simplot.futures import then
from simplot.lmm.prompts import image_url
from simplot.questions.answers import answer_in
from simplot.questions.wording import prompt_for
from simplot.table import Table

if TYPE_CHECKING:
    from simplot.lmm.chat import Chat


def start_asking(
    chat: "Chat",
    questions: Sequence[str],
    table: Table | None,
    image: Image.Image | None,
    steps: bool,
    timeout: float | None,
) -> list[Future[Answer]]:
    def answered(question: str, reply: Future[str]) -> Answer:
        return Answer(question, *answer_in(reply.result()), table)

    url = image_url(image) if image else None
    return [
        then(chat.complete(prompt_for(asked, table, url, steps), timeout), partial(answered, asked))
        for asked in questions
    ]


def outcomes_of(answers: list[Future[Answer]], raises: bool) -> list[Answer | LMMError]:
    def outcome(answer: Future[Answer]) -> Answer | LMMError:
        error = answer.exception()
        return error if isinstance(error, LMMError) and not raises else answer.result()

    try:
        return list(map(outcome, answers))
    finally:
        for answer in answers:
            answer.cancel()  # after an error or Ctrl-C
