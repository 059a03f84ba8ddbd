"""A run as the judge reads it: one text a step, with secrets masked, and the way back to each place."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from groundspan_core.jsontext import valid_text
from groundspan_core.result import Place
from groundspan_core.secrets import Masker
from groundspan_core.text import clipped
from groundspan_core.trajectory import Step, ToolCall, Trajectory
from groundspan_scorers.judge.quotations import find
from groundspan_scorers.judge.reply import UnprovenError

_LONGEST_QUOTE = 300
_MOST_FIELDS = 6
_PLAIN_KEY = re.compile(r"[^\W\d]\w*")
_LABELS = {"instruction": "instructions", "user": "user", "said": "agent says", "call": "agent calls"}
_OUTCOMES = {
    "unknown": "its result was not recorded",
    "paused": "it waits for a person's approval",
    "prevented": "a guard blocked it",
}


@dataclass(frozen=True, slots=True)
class _Field:
    """Where one value of the run stands in its step's text."""

    start: int
    end: int
    path: str | None
    original: str | None
    """A string as the run holds it, unmasked and unescaped."""


@dataclass(slots=True)
class Entry:
    label: str
    text: str = ""
    fields: list[_Field] = field(default_factory=list)


@dataclass(frozen=True)
class Passage:
    """A quotation that was found."""

    step: int
    start: int
    end: int
    text: str
    """As the transcript has it."""
    places: tuple[Place, ...]


def apart(passages: Iterable[Passage]) -> list[Passage]:
    """Without those that lie within another, so that words which are quoted twice count once."""
    kept: list[Passage] = []
    for passage in sorted(passages, key=lambda each: (each.step, each.start, -each.end)):
        if not kept or kept[-1].step != passage.step or kept[-1].end < passage.end:
            kept.append(passage)
    return kept


class Transcript:
    def __init__(self, run: Trajectory) -> None:
        self.run = run
        calls = [*run.earlier_calls, *run.tool_calls]
        self._masker = Masker(
            [step.text for step in run.steps],
            [[call.arguments, call.malformed_arguments, call.result, call.error] for call in calls],
        )
        self.entries = list(map(self._entry, run.steps))

    def masked(self, text: str) -> str:
        return valid_text(self._masker.text(text))

    def name(self, text: str) -> str:
        """Text of the trace for a line of ours, which it then can't break out of."""
        return json.dumps(clipped(self.masked(text), _LONGEST_QUOTE), ensure_ascii=False)

    def locate(self, step: int, quote: str) -> Passage:
        """Raises UnprovenError."""
        if not 0 <= step < len(self.entries):
            raise UnprovenError(f"there is no step {step}")
        entry = self.entries[step]
        if not (span := find(quote, entry.text)):
            raise UnprovenError(f"step {step} does not hold the words {self.name(quote)}")
        start, end = span
        text = entry.text[start:end]
        touched = [each for each in entry.fields if each.start < end and start < each.end]
        places = [_place(step, entry.text, each, start, end) for each in touched[:_MOST_FIELDS]]
        return Passage(step, start, end, text, tuple(places) or (Place(step, quote=_shortened(text)),))

    def _entry(self, step: Step) -> Entry:
        call = self.run.call_of(step) if step.kind in ("call", "result") else None
        writer = _Writer()
        if call is None:
            writer.text(step.text or "", self.masked(step.text or ""))
        elif step.kind == "call":
            writer.add(f"{self.masked(call.name)} ")
            self._write(writer, call.malformed_arguments if call.arguments is None else call.arguments)
        else:
            self._write(writer, call.error if call.result is None else call.result)
            if call.error and call.result is not None and not find(self.masked(call.error), writer.whole):
                writer.add(f"\nerror: {self.masked(call.error)}")
        return Entry(self._label(step, call), writer.whole.rstrip() or "(empty)", writer.fields)

    def _write(self, writer: "_Writer", value: Any) -> None:
        if isinstance(value, str):
            writer.text(value, self.masked(value))
        elif value is not None:
            writer.value(value, self._masker.value(value), "$")

    def _label(self, step: Step, call: ToolCall | None) -> str:
        notes = [_LABELS.get(step.kind, "")]
        if call and step.kind == "result":
            notes = [f"result of {self.name(call.name)}", "marked as failed" if call.error else ""]
        elif step.kind in ("heard", "document"):
            what = "words of another agent" if step.kind == "heard" else "document"
            notes = [f"{what} {self.name(step.source)}" if step.source else what]
        if call:
            notes += [f"call #{(step.call or 0) + 1}", _OUTCOMES.get(call.outcome, "")]
        if step.agent and len(self.run.agents) > 1:
            notes.append(f"{'by' if step.kind in ('said', 'call') else 'seen by'} {self.name(step.agent)}")
        notes += ["earlier turn" * step.earlier, "the log holds only part of it" * step.cut]
        return ", ".join(filter(None, notes))


class _Writer:
    """Writes compact JSON, and notes where each value went."""

    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._length = 0
        self.fields: list[_Field] = []

    @property
    def whole(self) -> str:
        return "".join(self._pieces)

    def add(self, text: str) -> None:
        self._pieces.append(valid_text(text))
        self._length += len(text)

    def text(self, original: str | None, shown: str, path: str | None = None) -> None:
        self.fields.append(_Field(self._length, self._length + len(shown), path, original))
        self.add(shown)

    def value(self, original: Any, masked: Any, path: str) -> None:
        if isinstance(masked, dict) and masked:
            for at, (key, (shown, item)) in enumerate(zip(original, masked.items(), strict=False)):
                self.add(("," if at else "{") + _json(str(shown)) + ":")
                below = (
                    f"{path}.{shown}" if _PLAIN_KEY.fullmatch(str(shown)) else f"{path}[{_json(str(shown))}]"
                )
                self.value(original[key], item, below)
            self.add("}")
        elif isinstance(masked, list) and masked:
            for at, item in enumerate(masked):
                self.add("," if at else "[")
                self.value(original[at], item, f"{path}[{at}]")
            self.add("]")
        else:
            self.text(original if isinstance(original, str) else None, _json(masked), path)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _place(step: int, text: str, within: _Field, start: int, end: int) -> Place:
    """Masking and escaping move offsets, so the words are then looked up in the original."""
    marks = int(within.path is not None and within.original is not None)  # a JSON string's quotation marks
    first, last = within.start + marks, within.end - marks
    start, end = max(start, first), min(end, last)
    words, span = text[start:end], None
    if within.original is not None:
        is_unchanged = text[first:last] == within.original
        span = (start - first, end - first) if is_unchanged else find(words, within.original)
        words = within.original[span[0] : span[1]] if span else words
    offsets = span or (None, None)
    return Place(step, within.path, offsets[0], offsets[1], _shortened(words))


def _shortened(text: str) -> str:
    return clipped(text, _LONGEST_QUOTE)
