"""The tools that a task offers, and what each call of one gives."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from groundspan.task.gate import FETCH, GatedCorpus
from groundspan_core.contract import Fixture, Task
from groundspan_core.model_client import OfferedTool
from groundspan_scorers.facts import agrees

SEARCH = "search_artifacts"
USUAL_HITS, MOST_HITS = 10, 50

Arguments = dict[str, Any]


class BadCallError(Exception):
    """The model's call can't be run. It is told why, and may try again."""


class Tools:
    def __init__(self, corpus: GatedCorpus, task: Task) -> None:
        self._corpus = corpus
        self._tools = {tool.name: (tool, run) for tool, run in self._all(task)}
        self.offered = tuple(tool for tool, _ in self._tools.values())

    def run(self, name: str, arguments: Arguments) -> Any:
        """What is withheld comes back empty. Raises BadCallError."""
        if name not in self._tools:
            raise BadCallError(f"There is no tool {name!r}. The tools are {', '.join(self._tools)}.")
        tool, run = self._tools[name]
        if missing := [key for key in tool.parameters["required"] if arguments.get(key) is None]:
            raise BadCallError(f"{name} needs {' and '.join(missing)}.")
        if not self._corpus.permits(name, arguments):
            return [] if name == SEARCH else {}
        return run(arguments)

    def _all(self, task: Task) -> Iterator[tuple[OfferedTool, Callable[[Arguments], Any]]]:
        description = "Read one artifact in full. Gives {} when there is none that you may read."
        yield OfferedTool(FETCH, description, object_of({"artifact_id": {"type": "string"}})), self._fetch
        yield _search_tool(self._corpus.subsystems), self._search
        for name in task.action_tool:
            if not {"*", "?"} & set(name):
                yield OfferedTool(name, _ACTION, object_of({})), lambda _: {"ok": True}
        for name, fixture in task.fixtures.items():
            entity: Arguments = {fixture.entity_arg: {}} if fixture.entity_arg else {}
            description = f"Gives the artifact {fixture.artifact_id or name}."
            is_action = name in task.actions
            tool = OfferedTool(name, _ACTION if is_action else description, object_of(entity))
            yield tool, partial(_canned, fixture, is_action)

    def _fetch(self, arguments: Arguments) -> Any:
        return self._corpus.fetch(_text(arguments, "artifact_id"))

    def _search(self, arguments: Arguments) -> Any:
        subsystem = _text(arguments, "artifact_type") if arguments.get("artifact_type") else None
        try:
            limit = int(arguments.get("limit") or USUAL_HITS)
        except (TypeError, ValueError, OverflowError):
            raise BadCallError("limit must be a whole number.") from None
        return self._corpus.search(_text(arguments, "query"), subsystem, max(1, min(limit, MOST_HITS)))


_ACTION = "The task's action. Call it only once you have decided to act."


def object_of(required: Arguments, **optional: Any) -> dict[str, Any]:
    """The JSON Schema of an object with these properties."""
    return {"type": "object", "properties": required | optional, "required": list(required)}


def _search_tool(subsystems: list[str]) -> OfferedTool:
    narrowing = {"type": "string", "enum": subsystems, "description": "Search only this subsystem."}
    parameters = object_of(
        {"query": {"type": "string"}},
        **({"artifact_type": narrowing} if subsystems else {}),
        limit={"type": "integer", "description": f"The most hits, {USUAL_HITS} unless given."},
    )
    description = "Find artifacts by words, best first. A hit shows its id and title; fetch it for its facts."
    return OfferedTool(SEARCH, description, parameters)


def _text(arguments: Arguments, key: str) -> str:
    if not isinstance(arguments[key], str | int):
        raise BadCallError(f"{key} must be a string.")
    return str(arguments[key])


def _canned(fixture: Fixture, is_action: bool, arguments: Arguments) -> Any:
    key = fixture.entity_arg
    if key and key in fixture.returns and not agrees(fixture.returns[key], arguments[key]):
        return {}
    return fixture.returns or ({"ok": True} if is_action else {})
