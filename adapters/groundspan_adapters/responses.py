"""The items of OpenAI's Responses API, in the recorder's shapes."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from groundspan_adapters.recorder import Message, message, text_part, tool_call_part, tool_result_part
from groundspan_adapters.recorder.content import Part

# A call of a built-in tool has its arguments in one of these fields, and a hosted one its result too.
_ARGUMENTS = ("arguments", "action", "operation", "queries", "code", "input")
_RESULTS = ("error", "output", "outputs", "results")
_UNSEEN = {"type": "file"}
"""Marks an input as incomplete, so that a value which may come from the unseen part isn't called invented."""


def messages_of(items: str | Iterable[Any]) -> list[Message]:
    """A request's input or a response's output. Adjacent items of the assistant's are one message."""
    if isinstance(items, str):
        return [message("user", text_part(items))]
    messages: list[Message] = []
    item: Any
    for item in items:
        for role, parts in _read(item if isinstance(item, Mapping) else item.model_dump(warnings=False)):
            if role == "assistant" and messages and messages[-1]["role"] == role:
                parts = [*messages.pop()["parts"], *parts]
            messages.append(message(role, *parts))
    return messages


def text_of(output: Any) -> Any:
    """A function's output, which is text or a list of content."""
    if isinstance(output, list) and all(str(_kind(part)).startswith("input_") for part in output):
        return "\n".join(part["text"] for part in output if "text" in part)
    return output


def _kind(part: object) -> object:
    return part.get("type") if isinstance(part, Mapping) else None


def _read(item: Mapping[str, Any]) -> Iterator[tuple[str, list[Part]]]:
    kind, call_id = item.get("type") or "message", item.get("call_id") or item.get("id")
    if kind == "message" and "role" in item:
        if parts := _content(item.get("content") or ()):
            yield "system" if item["role"] == "developer" else item["role"], parts
    elif kind.endswith("_call_output"):
        failed = item.get("status") == "failed"
        yield "tool", [tool_result_part(call_id, text_of(item.get("output")), is_error=failed)]
    elif kind.endswith("_call"):
        field = next((field for field in _ARGUMENTS if item.get(field)), "arguments")
        given = item.get(field) or {}
        arguments = given if field == "arguments" or isinstance(given, Mapping) else {field: given}
        yield (
            "assistant",
            [tool_call_part(call_id, item.get("name") or kind.removesuffix("_call"), arguments)],
        )
        if not item.get("call_id"):  # The provider ran it.
            result = next((item[field] for field in _RESULTS if item.get(field) is not None), None)
            failed = bool(item.get("error")) or item.get("status") == "failed"
            yield "tool", [tool_result_part(call_id, result, is_error=failed)]
    elif kind in ("message", "item_reference", "compaction"):
        yield "system", [_UNSEEN]


def hides_results(messages: Iterable[Message]) -> bool:
    """Whether the provider ran a tool, and kept what it found to itself."""
    results = (part for one in messages if one["role"] == "tool" for part in one["parts"])
    return any(part["response"] is None and "is_error" not in part for part in results)


def _content(content: str | Iterable[Mapping[str, Any]]) -> list[Part]:
    if isinstance(content, str):
        return [text_part(content)]
    texts = (part.get("text", part.get("refusal")) for part in content)
    return [_UNSEEN if text is None else text_part(text) for text in texts if text != ""]
