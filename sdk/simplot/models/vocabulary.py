"""The text of each token."""

import json
from pathlib import Path

from simplot.errors import ModelError


class Vocabulary:
    """Reads the pieces of a SentencePiece `tokenizer.json`. Decoding needs no more than those."""

    def __init__(self, path: Path) -> None:
        try:
            tokenizer = json.loads(path.read_bytes())
            pieces = [piece.replace("▁", " ") for piece, _ in tokenizer["model"]["vocab"]]
            special = {token["id"]: "" for token in tokenizer["added_tokens"] if token["special"]}
        except (ValueError, KeyError, TypeError) as error:
            raise ModelError(
                f"{path} is not a tokenizer of Pix2Struct's kind: {error!r}"
            ) from error
        self._pieces: dict[int, str] = dict(enumerate(pieces)) | special

    def piece(self, token: int) -> str:
        """Pieces join up to the decoder's text. A byte stays in the form `<0x0A>`."""
        return self._pieces.get(token, "")
