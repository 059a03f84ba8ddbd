"""Messages that were recorded as text: an object's repr, a transcript, or smolagents' account of a step."""

import re
from typing import Any

from groundspan_core.limits import MAX_REPR_CHARS
from groundspan_core.patterns import lazy_pattern
from groundspan_normalizers.content.parts import Document, Part, Request, Response, Text
from groundspan_normalizers.content.values import parse_objects

_MESSAGE_REPR = lazy_pattern(r"\w{0,40}Message\(_?role=")
_BODY_REPR = lazy_pattern(r"Request\(model=|Response\(\s*(?:message|text)=")
_SPEAKER = lazy_pattern(r"^(system|developer|user|assistant|tool): ", re.MULTILINE)
_STEP_OUTPUT = lazy_pattern(r"(?:Call id: \S+\n)?Observation:\n|Call id: \S+\nError:\n")
_AGNO_OUTCOME = lazy_pattern(
    r"status='(?:success|failure)' result=(.*) error=(None|['\"].*?['\"])(?= \w+=|$)", re.DOTALL
)
_OBSERVATION = "Observation:"
_NEXT_TASK = "New task:\n"
_RESTATED_CALLS = "Calling tools:\n[{"


def from_reprs(texts: list[str]) -> list[dict[str, Any]] | None:
    """Haystack's, Agno's or smolagents' message objects. None unless each text is one."""
    messages = []
    for text in texts:
        fields = parse_objects(text) if _MESSAGE_REPR.match(text) else None
        if not isinstance(fields, dict):
            return None
        messages.append({key.removeprefix("_"): value for key, value in fields.items()})
    return messages


def from_body_repr(value: Any) -> Any:
    """DSPy's request and response objects as their fields. Any other value stays as it is."""
    return (parse_objects(value) or value) if isinstance(value, str) and _BODY_REPR.match(value) else value


def from_agno_outcome(text: str) -> dict[str, Any] | None:
    """The repr of what Agno makes of a tool's return or exception, as a tool message."""
    found = _AGNO_OUTCOME.match(text) if len(text) <= MAX_REPR_CHARS else None
    if found is None:
        return None
    failed = text.startswith("status='failure'")
    spelt = found[2] if failed else found[1]
    return {
        "tool_call_id": None,
        "content": parse_objects(spelt) or spelt,
        "status": "error" if failed else None,
    }


def from_transcript(text: str) -> list[dict[str, Any]] | None:
    """OpenLIT joins a request's messages, each after its role and a colon."""
    if not text.startswith(("system: ", "developer: ", "user: ")):
        return None
    _, *pieces = _SPEAKER.split(text)
    turns = ((role, words.strip()) for role, words in zip(pieces[::2], pieces[1::2], strict=True))
    return [{"role": role, "content": words} for role, words in turns if words not in ("", "None")]


def account_of_step(before: Part, text: str) -> list[Part] | None:
    """ReAct and smolagents send what calls gave as the user. smolagents first restates them as the assistant.

    Gives the parts that stand for both messages: the model's own words, the output, and any task after it.
    """
    if isinstance(before, Request) and before.id is None and text.startswith(_OBSERVATION):
        return [before, Response(None, text.removeprefix(_OBSERVATION).strip())]
    if not (_STEP_OUTPUT.match(text) and isinstance(before, Text) and before.role == "assistant"):
        return None
    said, restated, _ = before.text.partition(_RESTATED_CALLS)
    if not restated:
        return None
    output, mark, task = text.partition(f"\n{_NEXT_TASK}")
    words = [Text("assistant", said.rstrip())] if said.strip() else []
    return [*words, Document(output), *([Text("user", _NEXT_TASK + task)] if mark else [])]
