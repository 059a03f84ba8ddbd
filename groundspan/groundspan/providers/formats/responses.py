"""OpenAI's Responses API, the only one on which its current reasoning models take tools."""

import json

from groundspan.providers.formats.common import Body, requested_call, sendable
from groundspan_core.model_client import CallResult, Message, ModelReply, ModelRequest, Stop, UserTurn

_STOPS: dict[str, Stop] = {"max_output_tokens": "cut", "content_filter": "refused"}


def body_of(request: ModelRequest, model: str) -> Body:
    body: Body = {
        "model": model,
        "input": [item for message in request.messages for item in _items(message)],
        "max_output_tokens": request.max_tokens,
        # Nothing is kept at the provider, so reasoning comes sealed and goes back with the next request.
        "store": False,
        "include": ["reasoning.encrypted_content"],
    }
    if request.instructions:
        body["instructions"] = sendable(request.instructions)
    if request.temperature is not None:
        body["temperature"] = request.temperature
    if request.tools:
        body["tools"] = [{"type": "function", **vars(tool), "strict": False} for tool in request.tools]
    if request.forced_tool:
        body["tool_choice"] = {"type": "function", "name": request.forced_tool}
    if request.reply_schema:
        schema = {"type": "json_schema", "name": "reply", "strict": True, "schema": request.reply_schema}
        body["text"] = {"format": schema}
    return body


def reply_of(response: Body) -> ModelReply:
    output, usage = response["output"], response.get("usage") or {}
    parts = [part for item in output if item["type"] == "message" for part in item["content"]]
    is_refused = any(part["type"] == "refusal" for part in parts)
    reason = (response.get("incomplete_details") or {}).get("reason", "")
    return ModelReply(
        text="".join(part.get("text") or part.get("refusal") or "" for part in parts),
        calls=tuple(
            requested_call(item["call_id"], item["name"], item["arguments"])
            for item in output
            if item["type"] == "function_call"
        ),
        stop="refused" if is_refused else _STOPS.get(reason, "done"),
        input_tokens=usage.get("input_tokens"),
        output_tokens=usage.get("output_tokens"),
        received={"output": output},
    )


def _items(message: Message) -> list[Body]:
    text = sendable(message.text)
    if isinstance(message, UserTurn):
        return [{"role": "user", "content": text}]
    if isinstance(message, CallResult):
        return [{"type": "function_call_output", "call_id": message.call_id, "output": text}]
    said: list[Body] = [{"role": "assistant", "content": text}] if text else []
    said += [
        {"type": "function_call", "call_id": c.id, "name": c.name, "arguments": json.dumps(c.arguments or {})}
        for c in message.calls
    ]
    # Reasoning is accepted only before the very items that followed it, so a rewritten reply goes without.
    output: list[Body] = (message.received or {}).get("output", [])
    received = reply_of({"output": output})
    return output if said and (received.text, received.calls) == (message.text, message.calls) else said
