"""ReAct in a chat log: the model writes an action, and its result comes back as an `Observation:`."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any, TypeGuard

from groundspan_core.patterns import lazy_pattern
from groundspan_normalizers.content.parts import Document, Part, Request, Response, Text
from groundspan_normalizers.content.tools import Toolset
from groundspan_normalizers.content.values import label, object_in

_OBSERVATION = lazy_pattern(r"\s{0,9}Observation(?: \d{1,3})?:")
_ACTION = lazy_pattern(r"^Action(?: \d{1,3})?:", re.MULTILINE)
_GOES_ON = lazy_pattern(r"^(?:Thought|Action|(?:Final )?Answer):", re.MULTILINE)
_NAME_AND_INPUT = lazy_pattern(
    r"([\w. -]{1,100}?) *(?:\n+Action Input(?: \d{1,3})?:(.*)|[\[(](.*)[\])]|:(.*))", re.DOTALL
)


def with_observations(parts: list[Part], tools: Toolset | None) -> list[Part]:
    """An observation is the result of the action before it. With no action to be read, it is a document."""
    if not any(type(part) is Text and "Observation" in part.text for part in parts):
        return parts
    read: list[Part] = []
    for part in _without_appended(parts):
        before = read[-1] if read else None
        if not (isinstance(part, Text) and _is_said(before) and (found := _OBSERVATION.match(part.text))):
            read.append(part)
            continue
        seen = part.text[found.end() :].strip()
        action = _ACTION.search(before.text)
        if action and (request := _request(before.text[action.end() :].strip(), tools)):
            thought = before.text[: action.start()].strip()
            read[-1:] = [*([Text("assistant", thought)] if thought else []), request, Response(None, seen)]
        else:  # What the model wrote itself is no evidence.
            read.append(part if part.role == "assistant" else Document(seen))
    return read


def _without_appended(parts: list[Part]) -> Iterator[Part]:
    """Some frameworks stop the model after its action, add the result to its message, and call it again.

    An observation that the model went on from in the same message is its own words.
    """
    for part, following in zip_longest(parts, parts[1:]):
        text = part.text if _is_said(part) and _is_said(following) else ""
        asked, mark, seen = text.partition("\nObservation:")
        if mark and "\nAction Input:" in asked and _ACTION.search(asked) and not _GOES_ON.search(seen):
            yield from (Text("assistant", asked), Text("user", mark + seen))
        else:
            yield part


def _is_said(part: Part | None) -> TypeGuard[Text]:
    return isinstance(part, Text) and part.role == "assistant"


def _request(text: str, tools: Toolset | None) -> Request | None:
    blob = object_in(text.strip("`").removeprefix("json"))
    given: Any
    if name := label(blob.get("action")):
        given = blob.get("action_input")
    elif found := _NAME_AND_INPUT.fullmatch(text.removesuffix("PAUSE").strip()):
        name, given = found[1], (found[2] or found[3] or found[4] or "").strip()
    else:
        return None
    if not given or (arguments := object_in(given)) or given == "{}":
        return Request(name, None, arguments if given else {})
    schema = (tools[name].parameters if tools and name in tools else None) or {}
    keys = list(object_in(schema.get("properties"))) or ["input"]
    # A bare value fills a tool's only parameter. Of several, the log doesn't tell which.
    return Request(name, None, {keys[0]: given} if len(keys) == 1 else None)
