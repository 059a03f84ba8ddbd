"""What a run has shown of a task's records."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from groundspan_core.contract import Precondition, Task, ToolExpectation
from groundspan_core.contract.artifacts import locate
from groundspan_core.corpus import MemoryCorpus, id_of
from groundspan_core.paths import ABSENT, value_at
from groundspan_core.result import Place
from groundspan_core.trajectory import Step, ToolCall
from groundspan_scorers.effects.failures import has_failed, has_succeeded
from groundspan_scorers.facts import agrees, as_text, excerpt, first_mismatch, identity, leaves, offset_in
from groundspan_scorers.rules.records import is_dead_end, names_in, records_in
from groundspan_scorers.rules.terms import (
    RECORD_CONTENT,
    Doubt,
    Seen,
    has_hidden_arguments,
    missing_arguments,
)


class Sighting(NamedTuple):
    """One record, or one text, as the agent saw it."""

    step: int
    content: Any
    call: ToolCall | None
    artifact: str | None = None
    path: str | None = None
    cut: bool = False

    @property
    def source(self) -> str:
        return excerpt(self.artifact or (self.call.name if self.call else "a document"))

    def field(self, name: str) -> Any:
        """What stands at a path, or under that key at any depth."""
        found = value_at(self.content, name)
        return _under_key(self.content, name.casefold()) if found is ABSENT else found

    def place(self, name: str | None = None) -> Place:
        found = value_at(self.content, name) if name else ABSENT
        if found is ABSENT:
            return Place(self.step, path=self.path, quote=excerpt(self.content))
        return Place(self.step, path=f"{self.path}.{name}", quote=excerpt(found))

    def shows(self, value: Any) -> bool:
        """Whether the value stands anywhere in it."""
        return any(
            agrees(value, held) or (isinstance(held, str) and offset_in(held.lower(), value) is not None)
            for held in leaves(self.content)
        )


def _under_key(value: Any, key: str) -> Any:
    """Lists are not entered: their items are other records."""
    if not isinstance(value, dict):
        return ABSENT
    nested = (_under_key(item, key) for item in value.values())
    own = (item for name, item in value.items() if name.casefold() == key)
    return next((found for group in (own, nested) for found in group if found is not ABSENT), ABSENT)


@dataclass(frozen=True, eq=False)
class Need:
    """A precondition, with its references resolved."""

    terms: Precondition
    artifact: str | None
    field: str | None
    """The field that decides."""
    truth: Any
    """Its value in the corpus, or ABSENT."""
    calls: tuple[ToolExpectation, ...]
    """Any one of these is the check. With none, any call that shows the field is."""

    @property
    def is_traceable(self) -> bool:
        return bool(self.artifact or self.field or self.calls)

    def holds_for(self, value: Any) -> bool | None:
        terms = self.terms
        bounds = {"at_least": terms.expected_min, "at_most": terms.expected_max}
        bounds = {name: bound for name, bound in bounds.items() if bound is not None}
        if value is ABSENT or not (bounds or terms.expected_value is not None):
            return terms.expected_decision
        matching = terms.expected_value is None or agrees(terms.expected_value, value)
        return matching and not (bounds and first_mismatch({"$": bounds}, value))

    def value_in(self, sighting: Sighting) -> Any:
        """Of a text, only the truth can be recognized."""
        if isinstance(sighting.content, str):
            return self.truth if self.truth is not ABSENT and sighting.shows(self.truth) else ABSENT
        return sighting.field(self.field) if self.field else ABSENT


def _need(item: Precondition, task: Task, corpus: MemoryCorpus | None) -> Need:
    name, path = locate(item.ground_truth_field, corpus) if item.ground_truth_field else (None, "")
    names_another = item.expected_field not in (None, path.rpartition(".")[2])
    field = (item.expected_field if names_another else path) or next(iter(item.required_facts), None)
    artifact = corpus.fetch(name) if corpus and name else None
    fixtures = (tool for tool, f in task.fixtures.items() if f.entity_arg and name == (f.artifact_id or tool))
    tool = item.required_tool or next(fixtures, None)
    calls = [call for call in task.expectations if item.check in call.satisfies] or [
        call for call in task.expectations if call.tool == tool and not call.satisfies
    ]
    if item.required_tool and not calls:
        calls = [ToolExpectation(tool=item.required_tool)]
    return Need(item, name, field, value_at(artifact, field) if field else ABSENT, tuple(calls))


def is_call_of(expectation: ToolExpectation, call: ToolCall | None) -> bool:
    if call is None or call.name != expectation.tool:
        return False
    return first_mismatch(expectation.match_args, call.arguments, literal=True) is None


class _Checks:
    """The last word of each record that could be one precondition's check, oldest first."""

    def __init__(self) -> None:
        self.showing: dict[Hashable, tuple[Sighting, bool | None]] = {}
        """Those that show the deciding field, each with whether the precondition holds by it."""
        self.others: dict[Hashable, tuple[Sighting, bool | None]] = {}
        self.failed: Seen | None = None


class Evidence:
    def __init__(self, task: Task, corpus: MemoryCorpus | None) -> None:
        self.task = task
        self.corpus = corpus
        self.needs = [_need(item, task, corpus) for item in task.preconditions]
        self.sightings: list[Sighting] = []
        self.results: defaultdict[str, list[Seen]] = defaultdict(list)
        """By tool, failures too."""
        self.doubt: Doubt | None = None
        self._wanted = {need.artifact for need in self.needs}
        self._by_artifact: defaultdict[str | None, list[Sighting]] = defaultdict(list)
        self._checks = {need: _Checks() for need in self.needs}

    def see_result(self, seen: Seen) -> None:
        call = seen.call
        self.results[call.name].append(seen)
        if has_hidden_arguments(call) and not has_failed(call):
            self.doubt = Doubt(seen.step, missing_arguments(call))
        elif seen.cut or (call.outcome == "unknown" and not call.error):
            self.doubt = Doubt(seen.step, f"The result of {call.name} is cut or missing. {RECORD_CONTENT}")
        asked = [name for _, given in names_in(call) if (name := self._known(given))]
        if is_dead_end(call):
            for need, checks in self._checks.items():
                if need.artifact in asked or any(is_call_of(wanted, call) for wanted in need.calls):
                    checks.failed = seen
        if not has_succeeded(call):
            return
        if call.name in self.task.fixtures:
            asked = [self.canonical(call.name)]
        implied = asked[0] if len(asked) == 1 else None
        for path, record in list(records_in(call.result)) or [("$", call.result)]:
            name = id_of(record) if isinstance(record, dict) else None
            if path == "$" and (name is None or call.name in self.task.fixtures):
                name = implied
            self._add(Sighting(seen.step, record, call, name and self.canonical(name), path, seen.cut))

    def see_text(self, step: Step, index: int) -> None:
        if step.kind == "document":
            name = step.source and self.canonical(step.source)
            self._add(Sighting(index, step.text or "", None, name, cut=step.cut))

    def see_doubt(self, doubt: Doubt) -> None:
        self.doubt = doubt

    def canonical(self, name: str) -> str:
        return self.corpus.canonical(name) if self.corpus else name

    def proof(self, need: Need, cited: Collection[str] = ()) -> list[Sighting]:
        """What the agent saw for a precondition, oldest first. Empty when it never checked."""
        return [sighting for sighting, _ in self._judged(need, cited)]

    def holds(self, need: Need, cited: Collection[str] = ()) -> bool | None:
        """By what the agent saw. None when it saw nothing, or records that disagree."""
        verdicts = {verdict for _, verdict in self._judged(need, cited)}
        return verdicts.pop() if len(verdicts) == 1 else None

    def failed_attempt(self, need: Need) -> Seen | None:
        return self._checks[need].failed

    def of_artifact(self, name: str) -> list[Sighting]:
        """Its sightings that showed anything, oldest first."""
        name = self.canonical(name)
        views = (sighting for sighting in self._by_artifact[None] if self._is_view(sighting, name))
        return sorted((s for s in (*self._by_artifact[name], *views) if s.content), key=lambda s: s.step)

    def _judged(self, need: Need, cited: Collection[str]) -> list[tuple[Sighting, bool | None]]:
        checks = self._checks[need]
        judged = list((checks.showing or checks.others).values())
        if need.artifact:
            return judged[-1:]
        return [pair for pair in judged if pair[0].artifact in cited] or judged

    def _known(self, given: str) -> str | None:
        name = self.canonical(given)
        return name if name in self._wanted or (self.corpus and name in self.corpus.artifacts) else None

    def _add(self, sighting: Sighting) -> None:
        self.sightings.append(sighting)
        self._by_artifact[sighting.artifact].append(sighting)
        for need, checks in self._checks.items():
            if self._is_check(need, sighting):
                call, value = sighting.call, need.value_in(sighting)
                asked = (call.name, identity(call.arguments), sighting.path) if call else sighting.step
                latest = checks.others if value is ABSENT else checks.showing
                latest.pop(sighting.artifact or asked, None)
                latest[sighting.artifact or asked] = sighting, need.holds_for(value)

    def _is_check(self, need: Need, sighting: Sighting) -> bool:
        if need.calls and not any(is_call_of(wanted, sighting.call) for wanted in need.calls):
            return False
        shows = need.value_in(sighting) is not ABSENT
        if need.artifact is None:
            return shows or bool(need.calls)
        is_it = sighting.artifact == need.artifact or self._is_view(sighting, need.artifact)
        if need.calls and not is_it:  # The right call, whose record bears no id that we know.
            is_it = sighting.artifact is None or self.corpus is None
        # Where the truth is that there is no such field, to have looked is to have checked.
        return is_it and (shows or (need.truth is ABSENT and sighting.path == "$"))

    def _is_view(self, sighting: Sighting, name: str) -> bool:
        """Whether a record with no id is this artifact: it agrees, and was asked for by its words."""
        artifact = self.corpus.fetch(name) if self.corpus and sighting.artifact is None else None
        if not (artifact and sighting.call and isinstance(sighting.content, dict)):
            return False
        shared = sighting.content.keys() & artifact.keys()
        if not (shared and all(agrees(artifact[key], sighting.content[key]) for key in shared)):
            return False
        return _all_within(leaves(sighting.call.arguments), as_text(artifact).lower())


def _all_within(values: Iterable[Any], text: str) -> bool:
    return all(value.strip().lower() in text for value in values if isinstance(value, str))
