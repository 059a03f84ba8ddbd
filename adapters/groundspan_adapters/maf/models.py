"""Requests to a model, as the chat client sends them: after middleware and compaction."""

from collections.abc import Callable, Mapping
from typing import Any

import agent_framework as af

from groundspan_adapters.hosted import declare_hosted
from groundspan_adapters.maf.messages import hosted_tool_names, recorded
from groundspan_adapters.maf.streams import Follower
from groundspan_adapters.recorder import (
    ModelSpan,
    OpenSpan,
    current_span,
    safely,
    tool_definition,
)


def record_request(
    send: Callable[..., Any], client: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    parent = current_span()
    # Under a model's span, one client is passing the same request on to another, or to its base class.
    follower = None if parent is None or isinstance(parent, ModelSpan) else _open(parent, client, kwargs)
    return follower.call(send, *args, **kwargs) if follower else send(*args, **kwargs)


@safely
def _open(parent: OpenSpan, client: Any, request: dict[str, Any]) -> Follower:
    options = request.get("options") or {}
    instructions = options.get("instructions") or ""
    tools = _definitions(options.get("tools"))
    span = ModelSpan(
        parent,
        options.get("model") or getattr(client, "model", None),
        recorded(request["messages"]),
        tools,
        provider=getattr(client, "OTEL_PROVIDER_NAME", None),
        instructions=instructions if isinstance(instructions, str) else "\n".join(instructions),
        continues=options.get("conversation_id") or options.get("previous_response_id"),
    )
    declare_hosted(span, options.get("tools"))

    def finish(response: af.ChatResponse[Any]) -> None:
        # The request names a hosted server, not its tools. One that the provider ran was on offer.
        if hosted := hosted_tool_names(response.messages) - {tool["name"] for tool in tools}:
            offered = [*tools, *(tool_definition(name, None, None) for name in sorted(hosted))]
            span.set_content("gen_ai.tool.definitions", offered)
        usage = response.usage_details or {}
        span.finish(
            recorded(response.messages),
            finish_reason=None if response.finish_reason == "tool_calls" else response.finish_reason,
            input_tokens=usage.get("input_token_count"),
            output_tokens=usage.get("output_token_count"),
            response_id=response.response_id,
            stored_as=response.conversation_id,
        )

    return Follower(span, finish)


def _definitions(tools: Any) -> list[dict[str, Any]]:
    definitions = []
    for tool in tools if isinstance(tools, list | tuple) else [tools]:
        if isinstance(tool, af.FunctionTool):
            definitions.append(tool_definition(tool.name, tool.description, tool.parameters()))
        elif isinstance(tool, Mapping) and (spec := tool.get("function", tool)).get("name"):
            definitions.append(tool_definition(spec["name"], spec.get("description"), spec.get("parameters")))
    return definitions
