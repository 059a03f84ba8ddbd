"""Requests written for a provider's batch service, and replies read from its output. Nothing is sent."""

from collections.abc import Iterable, Iterator
from hashlib import sha256
from pathlib import Path
from typing import BinaryIO, Final

from groundspan.providers.formats import anthropic_messages, chat_completions, responses
from groundspan.providers.formats.common import UNREADABLE, Body
from groundspan_core.errors import InputError
from groundspan_core.jsontext import json_line
from groundspan_core.lenient_json import loads
from groundspan_core.model_client import ModelReply, ModelRequest
from groundspan_core.text import clipped, saved_text

USUAL_MODEL: Final = "gpt-5.4"

_LONGEST_CAUSE = 200


class BatchFiles:
    """Answers from the replies that it has, and writes each other request once. One thread may use it."""

    def __init__(self, provider: str, model: str, replies: Iterable[Path]) -> None:
        """Raises InputError for a file of replies that can't be read."""
        self.provider, self.model = provider, model
        self.requests: BinaryIO | None = None
        self.missing: set[str] = set()
        """The ids of the requests that had no reply."""
        self.failed: dict[str, str] = {}
        """The provider's reason, for each request that it gave up."""
        self._replies: dict[str, ModelReply] = {}
        self._used: set[str] = set()
        for path in replies:
            for request_id, outcome in _read(path):
                if isinstance(outcome, str):
                    self.failed[request_id] = outcome
                else:
                    self._replies[request_id] = outcome
        self.failed = {key: cause for key, cause in self.failed.items() if key not in self._replies}
        self.name = f"batch:{sha256(ascii(sorted(self._replies.items())).encode()).hexdigest()}"

    @property
    def unused(self) -> int:
        """How many of the replies answer no request so far."""
        return len(self._replies) - len(self._used)

    def reply(self, request_id: str, request: ModelRequest) -> ModelReply | None:
        if request_id in self._replies:
            self._used.add(request_id)
            return self._replies[request_id]
        if self.requests and request_id not in self.missing:
            self.requests.write(json_line({"custom_id": request_id, **self._line(request)}))
        self.missing.add(request_id)
        return None

    def _line(self, request: ModelRequest) -> Body:
        if self.provider == "anthropic":
            return {"params": anthropic_messages.body_of(request, self.model)}
        body = chat_completions.body_of(request, self.model)
        return {"method": "POST", "url": "/v1/chat/completions", "body": body}


def _read(path: Path) -> Iterator[tuple[str, ModelReply | str]]:
    try:
        lines = saved_text(path.read_bytes()).split("\n")
    except OSError as error:
        raise InputError(str(path), f"the judge's replies can't be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(str(path), "the judge's replies are not text") from None
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                entry = loads(line)
                yield str(entry["custom_id"]), _outcome(entry)
            except UNREADABLE:
                cause = "this is no line of the output of an OpenAI or Anthropic batch"
                raise InputError(str(path), cause, line=number) from None


def _outcome(entry: Body) -> ModelReply | str:
    """The reply, or why there is none."""
    if result := entry.get("result"):
        if result["type"] == "succeeded":
            return anthropic_messages.reply_of(result["message"])
        return _cause(result.get("error")) or str(result["type"])
    if entry.get("error"):
        return _cause(entry["error"])
    body = entry["response"]["body"]
    if entry["response"].get("status_code", 200) != 200:
        return _cause(body)
    return responses.reply_of(body) if "output" in body else chat_completions.reply_of(body)


def _cause(error: object) -> str:
    while isinstance(error, dict):
        error = error.get("error") or error.get("message")
    return clipped(str(error or ""), _LONGEST_CAUSE)
