"""The text by which a chart is found, and a query as the database wants it."""

import re
import unicodedata
from pathlib import PurePosixPath

from simplot.errors import UsageError
from simplot.table import Table

_LONGEST_QUERY = 1000  # characters
_TERM = re.compile(r'["“”„]([^"“”„]*)["“”„]|([^\s"“”„]+)')
# These scripts put no spaces between words, so each character is one, and a word is a phrase.
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
_STROKED = str.maketrans("øØłŁđĐı", "oOlLdDi") | str.maketrans({"ß": "ss", "æ": "ae", "Æ": "AE"})
_PLURALS = [("(?<!s)$", "s"), ("(?<=[^aeiou])y$", "ies"), ("(?<=[sxzho])$", "es")]
_SINGULARS = [("(?<=..[^s])s$", ""), ("(?<=..)ies$", "y"), ("(?<=..[sxzho])es$", "")]


def words_of(table: Table, caption: str | None, source: str) -> list[str]:
    """For the columns `heading`, `labels` and `name`."""
    labels = [*table.columns, *(row[0] for row in table.rows if isinstance(row[0], str))]
    name = PurePosixPath(source.replace("\\", "/")).name
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[^\W\d])(?=\d)", " ", name)  # AnnualReport2024
    kind = f"{table.kind or ''} chart"
    parts = [table.title, caption], [*dict.fromkeys(labels), table.unit, kind], {name: 0, parted: 0}
    return [_plain("\n".join(filter(None, part))) for part in parts]


def expression(query: str) -> str:
    """All of the words and "phrases" must be there, `word*` may go on, and `-word` must not."""
    if not isinstance(query, str) or len(query) > _LONGEST_QUERY:
        raise UsageError(f"a query must be text of at most {_LONGEST_QUERY:,} characters")
    wanted, unwanted = list[str](), list[str]()
    for phrase, word in _TERM.findall(query):
        is_unwanted = word[:1] == "-" and word[1:2].isalpha()
        if any(map(str.isalnum, text := _plain(phrase or word[is_unwanted:]).strip())):
            (unwanted if is_unwanted else wanted).append(f"({' OR '.join(_forms(text))})")
    if not wanted:
        raise UsageError("the query has no words to find")
    return " NOT ".join([f"({' AND '.join(wanted)})", *unwanted])


def _forms(text: str) -> list[str]:
    """With its English plural or singular. A stemmer would spoil `word*`, and other languages."""
    forms = [text]
    if text.isascii() and text.isalpha() and len(text) > 2:
        word = text.lower()
        forms += sorted({re.sub(*change, word) for change in _PLURALS + _SINGULARS} - {word})
    return ['"' + form.replace('"', " ") + '"' + "*" * form.endswith("*") for form in forms]


def _plain(text: str) -> str:
    seen = (c if c.isprintable() else " " * (unicodedata.category(c) != "Cf") for c in text)
    return _UNSPACED.sub(
        r" \g<0> ", unicodedata.normalize("NFKC", "".join(seen)).translate(_STROKED)
    )
