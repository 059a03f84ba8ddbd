"""Anthropic's Messages API."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import anthropic

from groundspan.providers.client import SdkClient, requested_call, sendable
from groundspan.providers.endpoint import Endpoint
from groundspan_core.model_client import CallResult, Message, ModelError, ModelReply, ModelRequest, Stop

_STOPS: dict[str, Stop] = {"max_tokens": "cut", "model_context_window_exceeded": "cut", "refusal": "refused"}
_INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
_THINKING = ("thinking", "redacted_thinking")
_ABOUT_THINKING = re.compile("thinking`? block")


class AnthropicClient(SdkClient):
    sdk_error = anthropic.AnthropicError

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        self._sdk = anthropic.Anthropic(
            api_key=endpoint.key,
            # The SDK adds /v1 itself, but people copy it from an OpenAI-style URL.
            base_url=endpoint.url.rstrip("/").removesuffix("/v1"),
            timeout=endpoint.timeout,
            max_retries=endpoint.retries,
        )

    def _complete(self, request: ModelRequest) -> ModelReply:
        """Some models refuse their earlier thinking once the tools or instructions change. It is left out."""
        try:
            return super()._complete(request)
        except ModelError as error:
            if not _ABOUT_THINKING.search(str(error)):
                raise
        messages = [replace(m, received=None) if isinstance(m, ModelReply) else m for m in request.messages]
        return super()._complete(replace(request, messages=messages))

    def _send(self, request: ModelRequest) -> Any:
        body: dict[str, Any] = {"messages": _turns(request.messages), "max_tokens": request.max_tokens}
        if request.instructions:
            body["system"] = sendable(request.instructions)
        if request.temperature is not None:
            # Recent SDKs have no such argument, though older models and compatible servers take it.
            body["extra_body"] = {"temperature": request.temperature}
        if request.tools:
            body["tools"] = [
                {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
                for tool in request.tools
            ]
        if request.forced_tool:
            body["tool_choice"] = {"type": "tool", "name": request.forced_tool}
        return self._sdk.messages.create(model=self.model, **body)

    def _read(self, response: Any, request: ModelRequest) -> ModelReply:
        blocks, usage = response.content, response.usage
        return ModelReply(
            text="".join(block.text for block in blocks if block.type == "text"),
            calls=tuple(requested_call(b.id, b.name, b.input) for b in blocks if b.type == "tool_use"),
            stop=_STOPS.get(response.stop_reason, "done"),
            input_tokens=sum(getattr(usage, count, 0) or 0 for count in _INPUT_COUNTS) if usage else None,
            output_tokens=usage.output_tokens if usage else None,
            received={"content": [block.to_dict(warnings=False) for block in blocks]},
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
