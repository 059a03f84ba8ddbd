"""Finds the records in a result, and the artifacts that a call asks for."""

from collections.abc import Iterator
from typing import Any

from groundspan_core.corpus import Artifact, MemoryCorpus, id_of
from groundspan_core.trajectory import ToolCall
from groundspan_scorers.facts import leaves

_ENVELOPE_DEPTH = 3
_SEARCH_ARGUMENTS = frozenset({"query", "q", "text", "search", "keywords"})


def records_in(result: Any, path: str = "$", depth: int = 0) -> Iterator[tuple[str, Artifact]]:
    """Each object with its JSON path. One without an id may be an envelope, and is opened too."""
    if isinstance(result, dict):
        yield path, result
        if id_of(result) is None and depth < _ENVELOPE_DEPTH:
            for key, value in result.items():
                if isinstance(value, dict | list):
                    yield from records_in(value, f"{path}.{key}", depth + 1)
    elif isinstance(result, list) and depth < _ENVELOPE_DEPTH:
        for index, item in enumerate(result):
            yield from records_in(item, f"{path}[{index}]", depth + 1)


def names_in(call: ToolCall) -> Iterator[tuple[str, str]]:
    """Each argument with a value that could be an artifact's id. To search for one is not to open it."""
    for argument, given in (call.arguments or {}).items():
        if argument not in _SEARCH_ARGUMENTS:
            for value in leaves(given):
                if isinstance(value, str) or argument.lower().endswith(("id", "ids")):
                    yield argument, str(value).strip()


def artifacts_asked(call: ToolCall, corpus: MemoryCorpus | None) -> Iterator[tuple[str, str, Artifact]]:
    """The argument, the id and the artifact, for each that a call names."""
    if corpus is not None:
        for argument, name in names_in(call):
            if (artifact := corpus.fetch(name)) is not None:
                yield argument, name, artifact


def is_dead_end(call: ToolCall) -> bool:
    if call.error is not None or call.outcome == "prevented":
        return True
    return call.outcome == "returned" and call.kind != "handoff" and call.result in (None, "", [], {})
