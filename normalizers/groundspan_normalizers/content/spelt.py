"""Messages that were recorded as text: an object's repr, a transcript, or smolagents' account of a step."""

import re
from typing import Any

from groundspan_normalizers.content.parts import Document, Part, Text
from groundspan_normalizers.content.values import parse_objects

_MESSAGE_REPR = re.compile(r"\w{0,40}Message\(_?role=")
_SPEAKER = re.compile(r"^(system|developer|user|assistant|tool): ", re.MULTILINE)
_STEP_OUTPUT = re.compile(r"(?:Call id: \S+\n)?Observation:\n|Call id: \S+\nError:\n")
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


def from_transcript(text: str) -> list[dict[str, Any]] | None:
    """OpenLIT joins a request's messages, each after its role and a colon."""
    if not text.startswith(("system: ", "developer: ", "user: ")):
        return None
    _, *pieces = _SPEAKER.split(text)
    turns = ((role, words.strip()) for role, words in zip(pieces[::2], pieces[1::2], strict=True))
    return [{"role": role, "content": words} for role, words in turns if words not in ("", "None")]


def account_of_step(before: Part, text: str) -> list[Part] | None:
    """smolagents restates its calls as the assistant, and sends what they gave as the user.

    Gives the parts that stand for both messages: the model's own words, the output, and any task after it.
    """
    if not (_STEP_OUTPUT.match(text) and isinstance(before, Text) and before.role == "assistant"):
        return None
    said, restated, _ = before.text.partition(_RESTATED_CALLS)
    if not restated:
        return None
    output, mark, task = text.partition(f"\n{_NEXT_TASK}")
    words = [Text("assistant", said.rstrip())] if said.strip() else []
    return [*words, Document(output), *([Text("user", _NEXT_TASK + task)] if mark else [])]
