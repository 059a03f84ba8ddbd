"""OpenAI's Chat Completions, which most other servers speak too."""

import json
from collections.abc import Mapping
from typing import Any

import openai

from groundspan.providers.client import SdkClient, requested_call, sendable
from groundspan.providers.endpoint import Endpoint
from groundspan_core.model_client import CallResult, Message, ModelReply, ModelRequest, Stop, UserTurn

_STOPS: dict[str, Stop] = {"length": "cut", "content_filter": "refused"}
# Where DeepSeek, OpenRouter, LiteLLM and Gemini put the thinking that they need back with a call's result.
_THINKING = ("reasoning_content", "reasoning_details", "thinking_blocks", "extra_content")


class OpenAIClient(SdkClient):
    sdk_error = openai.OpenAIError

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        self._sdk = openai.OpenAI(
            api_key=endpoint.key,
            base_url=endpoint.url,
            timeout=endpoint.timeout,
            max_retries=endpoint.retries,
        )
        # OpenAI's reasoning models refuse the old name, and some compatible servers ignore the new one.
        official = endpoint.host.endswith((".openai.com", ".azure.com"))
        self._token_limit = "max_completion_tokens" if official else "max_tokens"

    def _send(self, request: ModelRequest) -> Any:
        messages = [_message(message) for message in request.messages]
        if request.instructions:
            messages.insert(0, {"role": "system", "content": sendable(request.instructions)})
        body: dict[str, Any] = {"messages": messages, self._token_limit: request.max_tokens}
        if request.temperature is not None:
            body["temperature"] = request.temperature
        if request.tools:
            body["tools"] = [{"type": "function", "function": vars(tool)} for tool in request.tools]
        if [tool.name for tool in request.tools] == [request.forced_tool]:
            body["tool_choice"] = "required"  # It means the same, and llama.cpp ignores a choice by name.
        elif request.forced_tool:
            body["tool_choice"] = {"type": "function", "function": {"name": request.forced_tool}}
        return self._sdk.chat.completions.create(model=self.model, **body)

    def _read(self, response: Any, request: ModelRequest) -> ModelReply:
        choice = response.choices[0]
        message, usage = choice.message, response.usage
        return ModelReply(
            text=_text(message.content) or message.refusal or "",
            calls=tuple(
                requested_call(
                    call.id or f"call_{len(request.messages)}_{position}",
                    call.function.name,
                    call.function.arguments,
                )
                for position, call in enumerate(message.tool_calls or ())
            ),
            stop="refused" if message.refusal else _STOPS.get(choice.finish_reason, "done"),
            input_tokens=usage.prompt_tokens if usage else None,
            output_tokens=usage.completion_tokens if usage else None,
            received=message.to_dict(warnings=False),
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
