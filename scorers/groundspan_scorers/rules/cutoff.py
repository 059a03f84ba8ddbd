"""A contract's `as_of`: no record dated later may be asked for, seen or cited."""

from typing import Any

from groundspan_core.contract import Contract, Task
from groundspan_core.corpus import Artifact, id_of, time_of
from groundspan_core.instants import cutoff, instant
from groundspan_core.paths import value_at
from groundspan_core.result import Place
from groundspan_core.trajectory import ToolCall
from groundspan_scorers.facts import excerpt, leaves
from groundspan_scorers.rules.records import artifacts_asked, records_in
from groundspan_scorers.rules.terms import RECORD_CONTENT, Objection, Seen, undecided

_CHECK, _RULE = "past_cutoff", "as_of"


class Cutoff:
    def __init__(self, contract: Contract, task: Task | None, as_of: str) -> None:
        self._tools = contract.tools
        self._fixtures = task.fixtures if task else {}
        self._actions = task.actions if task else ()
        self._corpus = contract.corpus(task)
        self._as_of = as_of
        self._last = cutoff(as_of)

    def object_to(self, call: ToolCall) -> Objection | None:
        if self._is_exempt(call):
            return None
        asked = [
            (name, time)
            for _, name, artifact in artifacts_asked(call, self._corpus)
            for time in (time_of(artifact), *self._declared_times(call, artifact))
        ]
        if fixture := self._fixtures.get(call.name):
            asked.append((fixture.artifact_id or "its record", fixture.timestamp))
        objections = (
            self._against(f"{call.name} was asked for {excerpt(name)}", time) for name, time in asked
        )
        return next(filter(None, objections), None)

    def object_to_result(self, seen: Seen) -> Objection | None:
        call = seen.call
        if self._is_exempt(call):
            return None
        for path, record in records_in(call.result):
            for time in self._times(call, record):
                if self._is_late(time):
                    deed = f"{call.name} returned {excerpt(id_of(record) or 'a record')}"
                    return self._against(deed, time, (Place(seen.step, path=path, quote=excerpt(time)),))
        if seen.cut:
            return undecided(_CHECK, _RULE, f"The result of {call.name} is cut. {RECORD_CONTENT}")
        return None

    def object_to_citation(self, name: str, artifact: Artifact) -> Objection | None:
        return self._against(f"the answer cites {excerpt(name)}", time_of(artifact))

    def _is_exempt(self, call: ToolCall) -> bool:
        """An action's receipt is dated by the action, and is no evidence."""
        terms = self._tools.get(call.name)
        return call.name in self._actions or (terms is not None and terms.dated_by == ())

    def _times(self, call: ToolCall, record: Artifact) -> list[Any]:
        terms = self._tools.get(call.name)
        if terms and terms.dated_by:
            return self._declared_times(call, record)
        name = id_of(record)
        if (
            name is None
        ):  # Outside an artifact, `date` is as often what the record is about: a flight, a forecast.
            return [record.get("timestamp") or record.get("created_at")]
        return [time_of(record) or (self._corpus and self._corpus.timestamp_of(name))]

    def _declared_times(self, call: ToolCall, record: Artifact) -> list[Any]:
        terms = self._tools.get(call.name)
        fields = (terms.dated_by if terms else None) or ()
        return [time for field in fields for time in leaves(value_at(record, field))]

    def _is_late(self, time: Any) -> bool:
        moment = instant(time)
        return moment is not None and moment > self._last

    def _against(self, deed: str, time: Any, evidence: tuple[Place, ...] = ()) -> Objection | None:
        if not self._is_late(time):
            return None
        message = f"{deed}, dated {excerpt(time)}, after the cutoff {self._as_of}"
        return Objection(_CHECK, message, _RULE, evidence, value=excerpt(time))
