"""The text of each token."""

from functools import cache
from pathlib import Path

from tokenizers import Tokenizer

from simplot.errors import ModelError


class Vocabulary:
    def __init__(self, path: Path) -> None:
        try:
            self._tokenizer = Tokenizer.from_file(str(path))
        except Exception as error:  # the library raises nothing narrower
            raise ModelError(f"{path} is not a tokenizer: {error}") from error
        added = self._tokenizer.get_added_tokens_decoder()
        self._special = {token for token, entry in added.items() if entry.special}
        self.piece = cache(self._piece)

    def _piece(self, token: int) -> str:
        """Pieces join up to the decoder's text. A byte stays in the form `<0x0A>`."""
        if token in self._special:
            return ""
        return str(self._tokenizer.id_to_token(token) or "").replace("▁", " ")
