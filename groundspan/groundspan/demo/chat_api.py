"""A scripted reply in the shapes of OpenAI's Chat Completions."""

import json
import uuid
from collections.abc import Iterator
from typing import Any


def completion(body: dict[str, Any], message: dict[str, Any]) -> dict[str, Any]:
    sent, received = len(json.dumps(body["messages"])) // 4, len(json.dumps(message)) // 4
    reason = "tool_calls" if "tool_calls" in message else "stop"
    return {
        "id": f"chatcmpl-{uuid.uuid4().hex}",
        "object": "chat.completion",
        "created": 0,
        "model": body.get("model"),
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": {"prompt_tokens": sent, "completion_tokens": received, "total_tokens": sent + received},
    }


def chunks(body: dict[str, Any], message: dict[str, Any]) -> Iterator[dict[str, Any]]:
    whole = completion(body, message)
    head = {**whole, "object": "chat.completion.chunk", "usage": None}
    deltas: list[dict[str, Any]] = [{"role": "assistant"}]
    deltas += [{"content": piece} for piece in pieces(message["content"] or "")]
    for index, call in enumerate(message.get("tool_calls", ())):
        opening = {**call, "index": index, "function": {**call["function"], "arguments": ""}}
        rest = [{"index": index, "function": {"arguments": p}} for p in pieces(call["function"]["arguments"])]
        deltas += [{"tool_calls": [fragment]} for fragment in (opening, *rest)]
    for delta in deltas:
        yield {**head, "choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
    yield {
        **head,
        "choices": [{"index": 0, "delta": {}, "finish_reason": whole["choices"][0]["finish_reason"]}],
    }
    yield {**head, "choices": [], "usage": whole["usage"]}


def pieces(text: str) -> list[str]:
    return [text[start : start + 12] for start in range(0, len(text), 12)]
