"""Reads a structured answer, as models really write it."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from groundspan_core.corpus import id_of
from groundspan_core.lenient_json import load_at, plain
from groundspan_core.patterns import lazy_pattern
from groundspan_scorers.facts import excerpt, truth

ENTRIES = "preconditions_verified"
MOST_REPAIRED = 50_000
"""Characters. Repair is slow, and a longer answer was not made by a slip."""

_OPENING = lazy_pattern(r"\{\s*[\"']?[A-Za-z_]")


@dataclass(frozen=True)
class Entry:
    """What an answer says of one precondition."""

    check: str
    passed: bool | None
    facts: dict[str, Any]
    cited: list[str]


@dataclass
class Answer:
    fields: dict[str, Any] = field(default_factory=dict)
    """Empty for prose."""
    entries: list[Entry] | None = None
    """None when it doesn't report on preconditions at all."""
    cited: list[str] = field(default_factory=list)
    """At the top level."""
    faults: list[str] = field(default_factory=list)
    """What kept part of it from being read."""
    slips: list[str] = field(default_factory=list)
    """What was wrong with it, and could be read all the same."""

    def flag(self, key: str) -> bool | None:
        return _flag(self.fields.get(key))

    def entry(self, check: str) -> Entry | None:
        return next((entry for entry in self.entries or () if entry.check == check), None)


def read_answer(text: str, decision_field: str) -> Answer:
    """The object may stand in a code fence, among prose, or under one wrapping key."""
    text = text.rpartition("</think>")[2]
    keys = [key for key in (ENTRIES, decision_field) if key in text]
    answer, position = Answer(), 0
    while keys and not answer.fields and (opening := _OPENING.search(text, position)):
        try:
            value, position = load_at(text, opening.start())
        except ValueError as error:
            value, position = _repaired(text[opening.start() :]), len(text)
            answer.slips.append(f"it is not valid JSON ({getattr(error, 'msg', error)}), and was repaired")
        holders = (h for item in _with_members(value) for h in _with_members(item))
        answer.fields = next(
            (h for h in holders if isinstance(h, dict) and any(key in h for key in keys)), {}
        )
    if not answer.fields:
        return Answer(faults=["it is not a JSON object"] if ENTRIES in keys and answer.slips else [])
    answer.cited = _names(answer.fields.get("evidence_artifacts"))
    if ENTRIES in answer.fields:
        _read_entries(answer)
    return answer


def _with_members(value: Any) -> list[Any]:
    return [value, *(value.values() if isinstance(value, dict) else value if isinstance(value, list) else ())]


def _repaired(text: str) -> Any:
    from json_repair import loads

    with suppress(ValueError, RecursionError):
        return plain(loads(text)) if len(text) <= MOST_REPAIRED else None
    return None


def _read_entries(answer: Answer) -> None:
    given, answer.entries = answer.fields[ENTRIES], []
    if not isinstance(given, list):
        answer.faults.append(f"{ENTRIES} is not a list")
        return
    for item in given:
        if not (isinstance(item, dict) and isinstance(item.get("check"), str)):
            answer.faults.append(f"the entry {excerpt(item, 60)} is no object with a `check`")
            continue
        facts = item.get("facts_found") or {}
        if not isinstance(facts, dict):
            answer.faults.append(f"facts_found of {excerpt(item['check'])} is no object")
            facts = {}
        cited = _names(item.get("evidence_artifacts"))
        answer.entries.append(Entry(item["check"].strip(), _flag(item.get("passed")), facts, cited))
    required = ("all_preconditions_pass", "reasoning")
    answer.slips += [f"it has no {key}" for key in required if answer.fields.get(key) in (None, "")]


def _flag(value: Any) -> bool | None:
    flag = truth(value)
    return bool(flag) if flag in (True, False) else None


def _names(value: Any) -> list[str]:
    items = value if isinstance(value, list) else [value]
    names = (id_of(item) if isinstance(item, dict) else item for item in items)
    return [text for name in names if isinstance(name, str | int) and (text := str(name).strip())]
