"""Masks secrets and applies the user's redaction, before anything is scored, stored or sent."""

import json
import re
from collections.abc import Callable
from typing import Any

from groundspan_adapters.recorder import report_once
from groundspan_core import attributes as ours
from groundspan_core.span import Span

MASK = "[masked]"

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

_SECRET_NAME = (
    r"(?:api[_-]?key|(?:access|auth|refresh|bearer|api|session)[_-]?token|(?:client|api)[_-]?secret"
    r"|secret[_-]?(?:access[_-]?)?key|private[_-]?key|password|passwd)"
)
_SECRET_FIELD = re.compile(rf"(?:{_SECRET_NAME}|authorization)$", re.IGNORECASE)
_LABELLED_SECRET = re.compile(
    rf"""(
        {_SECRET_NAME}\\?["']?[ ]?[:=][ ]?\\?["']?(?=[^\s"'\\&,;]{{0,64}}\d)
        | \bbearer[ ](?=[\w.~+/-]{{0,64}}\d|[\w.~+/-]{{20}})
        | authorization\\?["']?[ ]?[:=][ ]?\\?["']?basic[ ]
    )[^\s"'\\&,;{{}}\[\]]{{6,}}""",
    re.IGNORECASE | re.VERBOSE,
)
_KEY = re.compile(
    r"""(?<![\w-])(?:
        sk-(?=[\w-]{0,64}[\dA-Z])[\w-]{16,} | [sr]k_(?:live|test)_\w{12,} | gsk_\w{20,} | hf_[A-Za-z0-9]{30,}
        | gh[pousr]_[A-Za-z0-9]{30,} | github_pat_\w{30,} | glpat-[\w-]{20,} | xox[abeprs]-[\w-]{10,}
        | (?:AKIA|ASIA)[A-Z0-9]{16}\b | AIza[\w-]{35} | eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*
        | -----BEGIN[ A-Z]{0,20}PRIVATE[ ]KEY-----[^-]*(?:-----END[ A-Z]{0,20}PRIVATE[ ]KEY-----)?
    )""",
    re.VERBOSE,
)
# Most content holds no secret, and substring tests clear it far faster than the patterns could.
_HINTS = (
    *("key", "token", "secret", "passw", "bearer", "authorization", "sk-", "k_live", "k_test", "gsk_", "hf_"),
    *("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat", "glpat", "xox", "akia", "asia", "aiza", "eyj"),
)


def mask(text: str) -> str:
    return _KEY.sub(MASK, _LABELLED_SECRET.sub(rf"\1{MASK}", text))


def scrub(span: Span, *, redact: Callable[[str], str] | None, mask_secrets: bool) -> None:
    """Rewrite a span's content in place. Content that the hook fails on is dropped, never kept as it was."""
    scrubber = _Scrubber(redact, mask_secrets)
    try:
        for key in _CONTENT:
            if key in span.attributes:
                span.attributes[key] = scrubber.attribute(span.attributes[key], key.endswith(".messages"))
        span.status_message = span.status_message and scrubber.text(span.status_message)
    except Exception as error:
        report_once("redact", error)
        span.status_message = ""
        span.dropped_attributes += sum(span.attributes.pop(key, None) is not None for key in _CONTENT)


class _Scrubber:
    def __init__(self, redact: Callable[[str], str] | None, mask_secrets: bool) -> None:
        self._redact = redact
        self._mask_secrets = mask_secrets

    def attribute(self, text: str, holds_messages: bool) -> str:
        if self._redact is None:
            lowered = text.lower()
            if not (self._mask_secrets and any(hint in lowered for hint in _HINTS)):
                return text
        if not holds_messages:
            return self.text(text)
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
        text = mask(text) if self._mask_secrets else text
        redacted = self._redact(text) if self._redact else text
        if not isinstance(redacted, str):
            raise TypeError(f"the hook must return text, not {type(redacted).__name__}")
        return redacted

    def _value(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, list):
            return [self._value(item) for item in value]
        if isinstance(value, dict):
            return {self.text(key): self._field(key, item) for key, item in value.items()}
        if self._redact and isinstance(value, int) and not isinstance(value, bool):
            # Card and phone numbers are often held as numbers.
            return value if (redacted := self.text(str(value))) == str(value) else redacted
        return value

    def _field(self, key: str, value: Any) -> Any:
        is_secret = self._mask_secrets and value and isinstance(value, str) and _SECRET_FIELD.search(key)
        return MASK if is_secret else self._value(value)
