"""Anthropic's Messages API."""

from collections.abc import Sequence
from typing import Any

from groundspan.providers.formats.common import Body, requested_call, sendable
from groundspan_core.model_client import CallResult, Message, ModelReply, ModelRequest, Stop

_STOPS: dict[str, Stop] = {"max_tokens": "cut", "model_context_window_exceeded": "cut", "refusal": "refused"}
_INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
_THINKING = ("thinking", "redacted_thinking")


def body_of(request: ModelRequest, model: str) -> Body:
    body: Body = {"model": model, "messages": _turns(request.messages), "max_tokens": request.max_tokens}
    if request.instructions:
        body["system"] = sendable(request.instructions)
    if request.temperature is not None:
        body["temperature"] = request.temperature
    if request.tools:
        body["tools"] = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
            for tool in request.tools
        ]
    if request.forced_tool:
        body["tool_choice"] = {"type": "tool", "name": request.forced_tool}
    if request.reply_schema:
        body["output_config"] = {"format": {"type": "json_schema", "schema": request.reply_schema}}
    return body


def reply_of(response: Body) -> ModelReply:
    blocks, usage = response["content"], response.get("usage")
    return ModelReply(
        text="".join(block["text"] for block in blocks if block["type"] == "text"),
        calls=tuple(
            requested_call(b["id"], b["name"], b.get("input")) for b in blocks if b["type"] == "tool_use"
        ),
        stop=_STOPS.get(response.get("stop_reason", ""), "done"),
        input_tokens=sum(usage.get(count) or 0 for count in _INPUT_COUNTS) if usage else None,
        output_tokens=usage.get("output_tokens") if usage else None,
        received={"content": blocks},
    )


def _turns(messages: Sequence[Message]) -> list[dict[str, Any]]:
    """The results of parallel calls must share one user turn, and no turn may be empty."""
    turns: list[dict[str, Any]] = []
    for message in messages:
        role = "assistant" if isinstance(message, ModelReply) else "user"
        blocks = _blocks(message)
        if turns and turns[-1]["role"] == role:
            turns[-1]["content"] += blocks
        elif blocks:
            turns.append({"role": role, "content": blocks})
    return turns


def _blocks(message: Message) -> list[dict[str, Any]]:
    text = sendable(message.text)
    if isinstance(message, CallResult):
        return [
            {
                "type": "tool_result",
                "tool_use_id": message.call_id,
                "content": text,
                "is_error": message.failed,
            }
        ]
    blocks: list[dict[str, Any]] = [{"type": "text", "text": text}] if text.strip() else []
    if isinstance(message, ModelReply):
        blocks += [
            {"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments or {}}
            for call in message.calls
        ]
        if blocks and message.received:  # A turn may not be thinking alone.
            return _with_thinking(blocks, message)
    return blocks


def _with_thinking(said: list[dict[str, Any]], reply: ModelReply) -> list[dict[str, Any]]:
    """Thinking goes back untouched and in its place. In a reply that was since rewritten, it comes first."""
    received = (reply.received or {}).get("content", ())
    if not (thinking := [block for block in received if block["type"] in _THINKING]):
        return said
    text = "".join(block["text"] for block in received if block["type"] == "text")
    calls = [(block["id"], block.get("input")) for block in received if block["type"] == "tool_use"]
    if text != reply.text or calls != [(call.id, call.arguments or {}) for call in reply.calls]:
        return thinking + said
    return [block for block in received if block["type"] != "text" or block["text"].strip()]
