"""What stands in a record in place of content that was masked or left out."""

import re

from groundspan_core.patterns import lazy_pattern

_WORDS = r"redacted|elided|omitted|masked|hidden|truncated|filtered|scrubbed"
_PLACEHOLDER = re.compile(
    rf"[<\[_*]{{1,3}}(?:(?:content|fully|pii)[ _])?(?:{_WORDS}"
    r"|not (?:serializable|specified|recorded)|(?:un|non-?)serializable)[^<>\[\]]{0,80}[>\]_*]{1,3}"
    r"|<[\w. <>]{1,120} at 0x[0-9a-f]+>|\[object Object\]"
    r"|(?:(?:content|message) |fully )?(?:redacted|masked)(?:[-_ ]by[-_ ][\w-]{1,40})?|[*█•]{3,}",
    re.IGNORECASE,
)
# As Presidio, the cloud providers' guardrails and people's own filters write them.
_ENTITIES = r"EMAIL|PHONE|PERSON|NAME|ADDRESS|CARD|SSN|IBAN|ACCOUNT|NUMBER|ID|PII|LOCATION"
# Most texts are cleared by these, and quickly.
_HINTS = ("***", "xxxx", "███", "redacted", "masked", "scrubbed")
_CAPITALS = re.compile(r"[<\[{][A-Z]")
_MASK = lazy_pattern(
    r"[<\[{_](?i:(?:\w{1,20}[ _])?(?:redacted|masked|scrubbed))[^<>\[\]\n]{0,40}[>\]}_]|\bREDACTED\b"
    rf"|[<\[{{](?:[A-Z]{{1,20}}_){{0,2}}(?:{_ENTITIES})(?:_[A-Z\d]{{1,20}}){{0,2}}[>\]}}]"
    r"|[A-Z\d]-(?:\*{3}|X{4})|\*{4}[ -]?\d|\w\*{3,40}@| \*{4,40}[ .,?]|█{3}"
)


def is_placeholder(text: str) -> bool:
    return len(text) < 160 and _PLACEHOLDER.fullmatch(text) is not None


def holds_a_mask(text: str) -> bool:
    """Whether a value in it seems to have been masked, perhaps only after the model had read it."""
    is_hinted = any(map(text.lower().__contains__, _HINTS)) or _CAPITALS.search(text) is not None
    return is_hinted and _MASK.search(text) is not None
