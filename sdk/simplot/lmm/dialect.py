"""The optional parts of a request, which servers differ on."""

import re
from typing import Any, NamedTuple

from simplot.lmm.prompts import Prompt


class Dialect(NamedTuple):
    limit_field: str | None = "max_tokens"  # Ollama ignores the newer name without a word
    temperature: bool = True
    schema: bool = True

    def options(self, prompt: Prompt, max_tokens: int) -> dict[str, Any]:
        options: dict[str, Any] = {self.limit_field: max_tokens} if self.limit_field else {}
        if self.temperature:
            options["temperature"] = 0
        if self.schema:
            options["response_format"] = prompt.response_format()
        return options

    def without(self, complaint: str) -> "Dialect | None":
        """One that avoids what the server complained of, if that is optional."""
        if self.limit_field and self.limit_field in complaint:
            renamed = "max_completion_tokens" if self.limit_field == "max_tokens" else None
            return self._replace(limit_field=renamed)
        if self.temperature and "temperature" in complaint.lower():
            return self._replace(temperature=False)
        if self.schema and re.search("response.?format|schema|structured", complaint, re.I):
            return self._replace(schema=False)
        return None
