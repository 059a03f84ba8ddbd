"""A scripted reply in the shapes of OpenAI's Responses API, whose service can keep the conversation."""

import json
import uuid
from collections.abc import Iterator
from typing import Any

from groundspan.demo.chat_api import pieces

Item = dict[str, Any]


class Service:
    def __init__(self) -> None:
        self._stored: dict[str, list[Item]] = {}

    def messages(self, body: dict[str, Any]) -> list[dict[str, Any]]:
        """All that a request shows the model, as Chat Completions would write it."""
        messages = [{"role": "system", "content": body["instructions"]}] if body.get("instructions") else []
        for item in self._items(body):
            kind = item.get("type", "message")
            if kind == "function_call":
                if not messages or messages[-1]["role"] != "assistant":
                    messages.append({"role": "assistant", "content": None})
                function = {"name": item["name"], "arguments": item["arguments"]}
                call = {"id": item["call_id"], "type": "function", "function": function}
                messages[-1].setdefault("tool_calls", []).append(call)
            elif kind == "function_call_output":
                messages.append({"role": "tool", "tool_call_id": item["call_id"], "content": item["output"]})
            elif kind == "message":
                messages.append({"role": item["role"], "content": item["content"]})
        return messages

    def respond(self, body: dict[str, Any], message: dict[str, Any]) -> dict[str, Any]:
        """The response whose output is this Chat Completions message."""
        output = [_call(call) for call in message.get("tool_calls", ())] or [_text(message["content"] or "")]
        response_id, items = _new_id("resp"), self._items(body)
        if body.get("store") is not False:
            self._stored[response_id] = [*items, *output]
        sent, received = len(json.dumps(items)) // 4, len(json.dumps(output)) // 4
        return {
            "id": response_id,
            "object": "response",
            "created_at": 0,
            "model": body.get("model"),
            "status": "completed",
            "output": output,
            "parallel_tool_calls": True,
            "tool_choice": "auto",
            "tools": [],
            "usage": {
                "input_tokens": sent,
                "input_tokens_details": {"cached_tokens": 0},
                "output_tokens": received,
                "output_tokens_details": {"reasoning_tokens": 0},
                "total_tokens": sent + received,
            },
        }

    def _items(self, body: dict[str, Any]) -> list[Item]:
        given, previous = body.get("input") or [], body.get("previous_response_id")
        if previous and previous not in self._stored:
            raise LookupError(f"no stored response has the id {previous}")
        new = [{"role": "user", "content": given}] if isinstance(given, str) else given
        return [*self._stored[previous], *new] if previous else new


def events(response: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for number, (kind, fields) in enumerate(_events(response)):
        yield {"type": f"response.{kind}", "sequence_number": number, **fields}


def _events(response: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    begun: dict[str, Any] = {"response": {**response, "status": "in_progress", "output": [], "usage": None}}
    yield "created", begun
    yield "in_progress", begun
    for index, item in enumerate(response["output"]):
        is_text = item["type"] == "message"
        empty = {**item, "status": "in_progress", **({"content": []} if is_text else {"arguments": ""})}
        yield "output_item.added", {"output_index": index, "item": empty}
        for kind, fields in _text_events(item) if is_text else _call_events(item):
            yield kind, {"output_index": index, "item_id": item["id"], **fields}
        yield "output_item.done", {"output_index": index, "item": item}
    yield "completed", {"response": response}


def _text_events(item: Item) -> Iterator[tuple[str, dict[str, Any]]]:
    (part,) = item["content"]
    yield "content_part.added", {"content_index": 0, "part": {**part, "text": ""}}
    for piece in pieces(part["text"]):
        yield "output_text.delta", {"content_index": 0, "delta": piece, "logprobs": []}
    yield "output_text.done", {"content_index": 0, "text": part["text"], "logprobs": []}
    yield "content_part.done", {"content_index": 0, "part": part}


def _call_events(item: Item) -> Iterator[tuple[str, dict[str, Any]]]:
    for piece in pieces(item["arguments"]):
        yield "function_call_arguments.delta", {"delta": piece}
    yield "function_call_arguments.done", {"name": item["name"], "arguments": item["arguments"]}


def _text(text: str) -> Item:
    content = [{"type": "output_text", "text": text, "annotations": []}]
    return {
        "type": "message",
        "id": _new_id("msg"),
        "role": "assistant",
        "status": "completed",
        "content": content,
    }


def _call(call: dict[str, Any]) -> Item:
    ids = {"id": _new_id("fc"), "call_id": call["id"]}
    return {"type": "function_call", "status": "completed", **ids, **call["function"]}


def _new_id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex}"
