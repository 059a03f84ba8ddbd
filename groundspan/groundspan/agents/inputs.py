"""What an agent is asked: one input, or a file of them."""

import io
import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from groundspan.agents.loading import AgentError
from groundspan.agents.tables import read_table
from groundspan_core.errors import InputError
from groundspan_core.text import saved_text

AgentInput = str | dict[str, Any] | None
"""A prompt, named values, or nothing."""

PROMPT_NAMES = ("input", "prompt", "question", "query", "message", "request", "task", "text", "topic")

_OWN_KEYS = ("case", "input", "prompt")
_TABLES = (".csv", ".tsv")
_SHEETS = (*_TABLES, ".xlsx", ".xls", ".ods")


class Prompt(NamedTuple):
    input: AgentInput = None
    case: str | None = None
    """The label by which `compare` pairs its runs."""


def parse_input(text: str) -> AgentInput:
    """A JSON object gives named values. Anything else is the prompt as it stands."""
    with suppress(ValueError, RecursionError):
        if isinstance(named := json.loads(text), dict):
            return named
    return text


def as_prompt(given: AgentInput) -> str:
    """The input for an agent that takes only text."""
    if not isinstance(given, dict):
        return given or ""
    if "input" in given and len(given) > 1:  # Sent along, a column of expected answers would give them away.
        others = ", ".join(name for name in given if name != "input")
        raise AgentError(f"the agent takes only text, so it has no place for {others}. Give `input` alone.")
    only = next(iter(given.values())) if len(given) == 1 else None
    return only if isinstance(only, str) else json.dumps(given, ensure_ascii=False)


def as_named(given: AgentInput, names: Iterable[str]) -> dict[str, Any]:
    """The input for an agent that takes these named values. Text goes to the one that is meant for it."""
    if not isinstance(given, str):
        return respelled(given or {}, names)
    names = sorted(names)
    meant = names if len(names) == 1 else [name for name in names if name in PROMPT_NAMES]
    if len(meant) == 1:
        return {meant[0]: given}
    if not names:
        raise AgentError("the agent has no {placeholder} or state field to take the input")
    example = json.dumps(dict.fromkeys(names, "..."))
    raise AgentError(f"the agent takes several values. Give the input as a JSON object: {example}")


def respelled(given: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    """The values under these names, where a key is one as a header would write it: `Order ID`."""
    free = {_folded(name): name for name in names if name not in given}
    return {free.pop(_folded(key), key): value for key, value in given.items()}


def _folded(name: str) -> str:
    return name.lower().replace(" ", "_").replace("-", "_")


def read_prompts(path: Path) -> list[Prompt]:
    """A prompt or a JSON value on each line, a JSON or YAML list, or a CSV table with a header."""
    try:
        text = saved_text(path.read_bytes())
    except OSError as error:
        raise InputError(str(path), error.strerror or str(error)) from None
    except UnicodeDecodeError:
        advice = (
            'In a spreadsheet, save it as "CSV UTF-8".'
            if path.suffix.lower() in _SHEETS
            else "Save it as UTF-8."
        )
        raise InputError(str(path), f"the text is not UTF-8 or UTF-16. {advice}") from None
    prompts = [_prompt(path, entry, line) for line, entry in _entries(path, text)]
    if not prompts:
        raise InputError(str(path), "it holds no inputs")
    return prompts


def _entries(path: Path, text: str) -> Iterable[tuple[int | None, Any]]:
    suffix = path.suffix.lower()
    if suffix in _TABLES:
        return read_table(path, text, ("case", *PROMPT_NAMES))
    if suffix in (".yaml", ".yml"):
        from groundspan_core.yaml_document import read_document

        document = read_document(path)
        if not isinstance(document.value, list):
            raise InputError(str(path), "it must be a list of inputs")
        return [(document.lines.get((n,)), entry) for n, entry in enumerate(document.value)]
    try:
        whole = json.loads(text)
    except (ValueError, RecursionError) as error:
        if suffix == ".json" and text.lstrip().startswith("["):
            raise InputError(str(path), f"not valid JSON: {error}") from None
    else:
        if isinstance(whole, list | dict):
            return [(None, entry) for entry in (whole if isinstance(whole, list) else [whole])]
    return _lines(path, text, are_json=suffix in (".json", ".jsonl", ".ndjson"))


def _lines(path: Path, text: str, *, are_json: bool) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        if not (line := line.strip()):
            continue
        try:
            yield number, json.loads(line) if are_json else parse_input(line)
        except (ValueError, RecursionError) as error:
            raise InputError(str(path), f"not valid JSON: {getattr(error, 'msg', error)}", number) from None


def _prompt(path: Path, entry: Any, line: int | None) -> Prompt:
    case = None
    if isinstance(entry, dict):
        entry = respelled(entry, _OWN_KEYS)
        case = entry.pop("case", None)
        if entry.keys() == {"input"} or entry.keys() == {"prompt"}:
            (entry,) = entry.values()
    if not isinstance(entry, str | dict):
        raise InputError(str(path), "an input must be text or an object of named values", line)
    return Prompt(entry, None if case in (None, "") else str(case))
