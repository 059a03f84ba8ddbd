"""OpenAI's Chat Completions, which most other servers speak too."""

import json
from collections.abc import Mapping
from typing import Any

from groundspan.providers.formats.common import Body, requested_call, sendable
from groundspan_core.model_client import CallResult, Message, ModelReply, ModelRequest, Stop, UserTurn

_STOPS: dict[str, Stop] = {"length": "cut", "content_filter": "refused"}
# Where DeepSeek, OpenRouter, LiteLLM and Gemini put the thinking that they need back with a call's result.
_THINKING = ("reasoning_content", "reasoning_details", "thinking_blocks", "extra_content")


def body_of(request: ModelRequest, model: str, token_limit: str = "max_completion_tokens") -> Body:
    messages = [_message(message) for message in request.messages]
    if request.instructions:
        messages.insert(0, {"role": "system", "content": sendable(request.instructions)})
    body: Body = {"model": model, "messages": messages, token_limit: request.max_tokens}
    if request.temperature is not None:
        body["temperature"] = request.temperature
    if request.tools:
        body["tools"] = [{"type": "function", "function": vars(tool)} for tool in request.tools]
    if [tool.name for tool in request.tools] == [request.forced_tool]:
        body["tool_choice"] = "required"  # It means the same, and llama.cpp ignores a choice by name.
    elif request.forced_tool:
        body["tool_choice"] = {"type": "function", "function": {"name": request.forced_tool}}
    if request.reply_schema:
        schema = {"name": "reply", "strict": True, "schema": request.reply_schema}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    return body


def reply_of(response: Body, turn: int = 0) -> ModelReply:
    """`turn` tells apart the calls of a server that gives them no ids."""
    choice = response["choices"][0]
    message, usage = choice["message"], response.get("usage") or {}
    return ModelReply(
        text=_text(message.get("content")) or message.get("refusal") or "",
        calls=tuple(
            requested_call(
                call.get("id") or f"call_{turn}_{position}",
                call["function"].get("name"),
                call["function"].get("arguments"),
            )
            for position, call in enumerate(message.get("tool_calls") or ())
        ),
        stop="refused" if message.get("refusal") else _STOPS.get(choice.get("finish_reason"), "done"),
        input_tokens=usage.get("prompt_tokens"),
        output_tokens=usage.get("completion_tokens"),
        received=message,
    )


def _text(content: str | list[dict[str, Any]] | None) -> str:
    """Some compatible servers answer with a list of parts."""
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content or ())


def _message(message: Message) -> dict[str, Any]:
    text = sendable(message.text)
    if isinstance(message, UserTurn):
        return {"role": "user", "content": text}
    if isinstance(message, CallResult):
        return {"role": "tool", "tool_call_id": message.call_id, "content": text}
    if not message.calls:
        return {"role": "assistant", "content": text}
    received = message.received or {}
    received_calls = {call.get("id"): call for call in received.get("tool_calls") or ()}
    # Servers parse earlier calls to fill their chat template, so malformed arguments can't go back.
    calls = [
        {
            "id": call.id,
            "type": "function",
            "function": {"name": call.name, "arguments": json.dumps(call.arguments or {})},
            **_thinking(received_calls.get(call.id, {})),
        }
        for call in message.calls
    ]
    return {"role": "assistant", "content": text or None, "tool_calls": calls, **_thinking(received)}


def _thinking(received: Mapping[str, Any]) -> dict[str, Any]:
    return {key: received[key] for key in _THINKING if received.get(key) is not None}
