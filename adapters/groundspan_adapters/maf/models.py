"""Requests to a model, as the chat client sends them: after middleware and compaction."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import agent_framework as af

from groundspan_adapters.hosted import declare_hosted
from groundspan_adapters.maf.following import Follower
from groundspan_adapters.maf.messages import hosted_tool_names, recorded
from groundspan_adapters.recorder import (
    Message,
    ModelSpan,
    OpenSpan,
    current_span,
    message,
    safely,
    text_part,
    tool_definition,
)

MAX_REMEMBERED_RESPONSES = 1024


class _ServiceHistories:
    """What a service that stores conversations has shown its model. The client sends only what is new."""

    def __init__(self) -> None:
        self._by_id: OrderedDict[str, list[Message]] = OrderedDict()
        self._lock = threading.Lock()

    def recall(self, conversation_id: str | None) -> list[Message]:
        if not conversation_id:
            return []
        # A reference marks the input as incomplete, so a value from an unseen turn isn't called invented.
        unseen = [message("system", {"type": "file", "file_id": conversation_id})]
        return self._by_id.get(conversation_id, unseen)

    def remember(self, conversation_id: str, messages: list[Message]) -> None:
        with self._lock:
            self._by_id[conversation_id] = messages
            self._by_id.move_to_end(conversation_id)
            if len(self._by_id) > MAX_REMEMBERED_RESPONSES:
                self._by_id.popitem(last=False)


_histories = _ServiceHistories()


def record_request(
    send: Callable[..., Any], client: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    parent = current_span()
    # Under a model's span, one client is passing the same request on to another, or to its base class.
    follower = None if parent is None or isinstance(parent, ModelSpan) else _open(parent, client, kwargs)
    return follower.call(send, args, kwargs) if follower else send(*args, **kwargs)


@safely
def _open(parent: OpenSpan, client: Any, request: dict[str, Any]) -> Follower:
    options = request.get("options") or {}
    continued = options.get("conversation_id") or options.get("previous_response_id")
    conversation = [*_histories.recall(continued), *recorded(request["messages"])]
    tools = _definitions(options.get("tools"))
    span = ModelSpan(
        parent,
        options.get("model") or getattr(client, "model", None),
        [*_instructions(options.get("instructions")), *conversation],
        tools,
        provider=getattr(client, "OTEL_PROVIDER_NAME", None),
    )
    declare_hosted(span, options.get("tools"))

    def finish(response: af.ChatResponse[Any]) -> None:
        replies = recorded(response.messages)
        if response.conversation_id and span.recording.captures_content:
            _histories.remember(response.conversation_id, [*conversation, *replies])
        # The request names a hosted server, not its tools. One that the provider ran was on offer.
        if hosted := hosted_tool_names(response.messages) - {tool["name"] for tool in tools}:
            offered = [*tools, *(tool_definition(name, None, None) for name in sorted(hosted))]
            span.set_content("gen_ai.tool.definitions", offered)
        usage = response.usage_details or {}
        span.finish(
            replies,
            finish_reason=None if response.finish_reason == "tool_calls" else response.finish_reason,
            input_tokens=usage.get("input_token_count"),
            output_tokens=usage.get("output_token_count"),
            response_id=response.response_id,
        )

    return Follower(span, finish)


def _instructions(instructions: str | Sequence[str] | None) -> list[Message]:
    texts = [instructions] if isinstance(instructions, str) else instructions or ()
    return [message("system", text_part(text)) for text in texts if text]


def _definitions(tools: Any) -> list[dict[str, Any]]:
    definitions = []
    for tool in tools if isinstance(tools, list | tuple) else [tools]:
        if isinstance(tool, af.FunctionTool):
            definitions.append(tool_definition(tool.name, tool.description, tool.parameters()))
        elif isinstance(tool, Mapping) and (spec := tool.get("function", tool)).get("name"):
            definitions.append(tool_definition(spec["name"], spec.get("description"), spec.get("parameters")))
    return definitions
