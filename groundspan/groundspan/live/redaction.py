"""Applies the user's `redact` hook, before anything is scored, stored or sent."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from groundspan_adapters.recorder import report_once
from groundspan_core import attributes as ours
from groundspan_core.span import Span

_CONVERSATION = "gen_ai.conversation.id"
_CONTENT = (
    "gen_ai.input.messages",
    "gen_ai.output.messages",
    "gen_ai.tool.call.arguments",
    "gen_ai.tool.call.result",
    "gen_ai.retrieval.query.text",
    "gen_ai.retrieval.documents",
    ours.GATE_REASON,
)
# These fields hold a message together. A hook that rewrote them would unpair calls and results.
_STRUCTURE = frozenset({"role", "type", "id", "name", "finish_reason"})


def redact_span(span: Span, redact: Callable[[str], str]) -> None:
    """Rewrite a span's content in place. Content that the hook fails on is dropped, never kept as it was."""
    attributes, redactor = span.attributes, _Redactor(redact)
    labels = [key for key in attributes if key.startswith(ours.LABEL_PREFIX)]
    conversation = attributes.get(_CONVERSATION)
    try:
        for key in (*_CONTENT, *labels):
            if key in attributes:
                rewrite = redactor.messages if key in _CONTENT[:2] else redactor.text
                attributes[key] = rewrite(attributes[key])
        span.status_message = span.status_message and redactor.text(span.status_message)
        if conversation and (redacted := redactor.text(conversation)) != conversation:
            attributes[_CONVERSATION] = _kept_apart(redacted, conversation)
    except Exception as error:
        report_once("redact", error)
        span.status_message = ""
        span.dropped_attributes += sum(attributes.pop(key, None) is not None for key in (*_CONTENT, *labels))
        if conversation:
            attributes[_CONVERSATION] = _kept_apart("redacted", conversation)


def _kept_apart(redacted: str, conversation: str) -> str:
    """A hook that gives every address the same text must not join everyone's conversations."""
    return f"{redacted}-{sha256(conversation.encode(errors='replace')).hexdigest()[:16]}"


@dataclass(frozen=True)
class _Redactor:
    redact: Callable[[str], str]

    def messages(self, text: str) -> str:
        messages = json.loads(text)
        for message in messages:
            message["parts"] = [
                {key: value if key in _STRUCTURE else self._value(value) for key, value in part.items()}
                for part in message["parts"]
            ]
        return json.dumps(messages, ensure_ascii=False)

    def text(self, text: str) -> str:
        """JSON text is rewritten value by value, so that it stays JSON."""
        if text.startswith(("{", "[")):
            try:
                parsed = json.loads(text)
            except (ValueError, RecursionError):
                pass
            else:
                cleaned = self._value(parsed)
                return text if cleaned == parsed else json.dumps(cleaned, ensure_ascii=False)
        redacted = self.redact(text)
        if not isinstance(redacted, str):
            raise TypeError(f"the hook must return text, not {type(redacted).__name__}")
        return redacted

    def _value(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, list):
            return [self._value(item) for item in value]
        if isinstance(value, dict):
            return {self.text(key): self._value(item) for key, item in value.items()}
        if isinstance(value, int) and not isinstance(value, bool):
            # Card and phone numbers are often held as numbers.
            return value if (redacted := self.text(str(value))) == str(value) else redacted
        return value
