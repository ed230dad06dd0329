"""A table's description, in our own wording or in an LMM's."""

import logging
from concurrent.futures import Future
from typing import TYPE_CHECKING

from simplot.describing.composing import finished, sentences
from simplot.describing.rewording import Rewording
from simplot.errors import NoAnswerError
from simplot.futures import settle, then
from simplot.table import Table

if TYPE_CHECKING:
    from simplot.lmm.chat import Chat

logger = logging.getLogger("simplot")


def start_describing(
    table: Table, about: str | None, chat: "Chat | None", timeout: float | None
) -> Future[str]:
    said = sentences(table, about)
    own = " ".join(map(str, said))
    if chat is None:
        return settle(Future(), finished(own, table))
    rewording = Rewording(said)

    def worded(reply: Future[str]) -> str:
        try:
            text, fault = rewording.filled(reply.result()), "it did not keep to the figures"
        except NoAnswerError as error:
            text, fault = None, error.reason
        if text is None:
            logger.warning("The LMM's wording was not used: %s.", fault)
        return finished(text or own, table)

    return then(chat.complete(rewording.prompt, timeout), worded)
