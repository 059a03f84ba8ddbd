"""Requests to models, and their messages in the recorder's shapes.

A ReAct agent writes its calls as text, and is sent each result as a user's message. Both are recorded as
ordinary calls and results, or a result would pass for the user's words.
"""

import ast
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextvars import ContextVar
from typing import Any

from llama_index.core.agent.react.types import ActionReasoningStep
from llama_index.core.agent.workflow import ReActAgent
from llama_index.core.llms import ChatMessage, ChatResponse, CompletionResponse

from groundspan_adapters.hooks import Hook, around, spans
from groundspan_adapters.hosted import declare_hosted
from groundspan_adapters.recorder import (
    Message,
    ModelSpan,
    Opening,
    Visit,
    current_span,
    message,
    text_part,
    tool_call_part,
    tool_definition,
    tool_result_part,
)
from groundspan_adapters.recorder.content import Part, as_text

_ROLES = {"developer": "system", "function": "tool", "model": "assistant", "chatbot": "assistant"}
_OBSERVATION = "Observation: "
_SERVED_TEXT = re.compile(r"""TextContent\(type='text', text=('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")""")

_REACTING: ContextVar[tuple[ReActAgent, Sequence[Any]] | None] = ContextVar("groundspan.react", default=None)
"""The agent whose step this is, and its tools."""


def conversation(history: Iterable[ChatMessage] | None, question: object = None) -> list[Message]:
    messages = [_message(one) for one in history or ()]
    if question:
        messages.append(
            _message(question if isinstance(question, ChatMessage) else ChatMessage(str(question)))
        )
    return [one for one in messages if one["parts"]]


def readable(result: str) -> tuple[str, bool]:
    """A result's text, and whether it is a failure. An MCP result reaches the model as a Python repr."""
    if result.startswith("meta=") and (texts := _SERVED_TEXT.findall(result)):
        return "\n".join(map(ast.literal_eval, texts)), result.endswith(("isError=True", "is_error=True"))
    return result, False


async def _react(step: Callable[..., Any], agent: ReActAgent, args: Any, kwargs: Any) -> Any:
    token = _REACTING.set((agent, args[2] if len(args) > 2 else kwargs.get("tools", ())))
    try:
        return await step(*args, **kwargs)
    finally:
        _REACTING.reset(token)


def _begin_request(llm: Any, given: dict[str, Any]) -> Opening:
    parent, reacting = current_span(), _REACTING.get()
    if parent is None or isinstance(parent, ModelSpan):  # A model's methods call each other.
        return None
    history, question = given.get("messages") or given.get("chat_history"), given.get("user_msg")
    prompt = given.get("prompt") or next(iter(given.get("*", ())), None)
    if "output_cls" in given:
        values = {
            key: value for key, value in given.items() if key not in ("prompt", "llm_kwargs", "output_cls")
        }
        history = given["prompt"].format_messages(llm=llm, **values)
    inputs = conversation(history, question if history else question or prompt)
    tools = (reacting[1] if reacting else given.get("tools")) or ()
    hosted = getattr(llm, "built_in_tools", None)
    declare_hosted(parent, [*tools, *(hosted or ())])
    name = getattr(llm, "model", None)
    span = ModelSpan(
        parent,
        name if isinstance(name, str) else llm.class_name(),
        _as_calls(inputs, reacting[0]) if reacting else inputs,
        _definitions(tools),
        provider=_provider(llm),
        instructions=getattr(llm, "instructions", None),
        continues=getattr(llm, "_previous_response_id", None),
    )
    if hosted:
        span.gap("cut_content", "the results of hosted tools are not recorded", "use function tools")
    return _Request(span, llm, reacting[0] if reacting else None)


def _definitions(tools: Iterable[Any]) -> list[dict[str, Any]] | None:
    """None for tools in a provider's own form, unless that is OpenAI's."""
    specs = [tool.metadata.to_openai_tool(True) if hasattr(tool, "metadata") else tool for tool in tools]
    functions: list[Any] = [spec.get("function", spec) if isinstance(spec, Mapping) else {} for spec in specs]
    if not all("name" in function for function in functions):
        return None
    return [tool_definition(f["name"], f.get("description"), f.get("parameters")) for f in functions]


class _Request(Visit):
    span: ModelSpan

    def __init__(self, span: ModelSpan, llm: Any, reacting: ReActAgent | None) -> None:
        super().__init__(span, holds_run=True)  # An engine's stream is read after the query has returned.
        self._llm, self._reacting = llm, reacting
        self._last: Any = None

    def yielded(self, item: Any) -> None:
        self._last = item  # Each item holds all that came before it.

    def gave(self, value: Any) -> Any:
        response = value if self._last is None else self._last
        if isinstance(response, ChatResponse):
            outputs = [_message(response.message)]
        else:
            text = response.text if isinstance(response, CompletionResponse) else as_text(response or "")
            outputs = [message("assistant", text_part(text))]
        extras = getattr(response, "additional_kwargs", {})
        usage = _field(extras, "usage") or _field(getattr(response, "raw", None), "usage") or extras
        self.span.finish(
            _as_calls(outputs, self._reacting) if self._reacting else outputs,
            input_tokens=_field(usage, "prompt_tokens") or _field(usage, "input_tokens"),
            output_tokens=_field(usage, "completion_tokens") or _field(usage, "output_tokens"),
            stored_as=getattr(self._llm, "_previous_response_id", None),
        )
        return value


def _field(holder: object, name: str) -> Any:
    return holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None)


def _message(one: ChatMessage) -> Message:
    role = _ROLES.get(one.role.value, one.role.value)
    if role == "tool":
        text, failed = readable(one.content or "")
        result = tool_result_part(one.additional_kwargs.get("tool_call_id"), text, is_error=failed)
        return message(role, result)
    parts = [part for block in one.blocks if (part := _part(block))]
    if not any(part["type"] == "tool_call" for part in parts):  # Older integrations keep their calls here.
        for call in one.additional_kwargs.get("tool_calls") or ():
            function = _field(call, "function") or call
            arguments = _field(function, "arguments") or _field(function, "input") or {}
            parts.append(tool_call_part(_field(call, "id"), _field(function, "name") or "", arguments))
    return message(role, *parts)


def _part(block: Any) -> Part | None:
    if block.block_type == "tool_call":
        return tool_call_part(block.tool_call_id, block.tool_name, block.tool_kwargs)
    if block.block_type in ("image", "audio", "video", "document", "citable"):
        return {"type": "blob"}
    return text_part(block.text) if block.block_type == "text" and block.text else None


def _as_calls(messages: list[Message], agent: ReActAgent) -> list[Message]:
    read: list[Message] = []
    was_unreadable = False
    for one in messages:
        text = "".join(part.get("content", "") for part in one["parts"])
        awaits_result = bool(read) and any(part["type"] == "tool_call" for part in read[-1]["parts"])
        if awaits_result and one["role"] != "assistant":
            text, failed = readable((text or one["parts"][0].get("response", "")).removeprefix(_OBSERVATION))
            one = message("tool", tool_result_part(None, text, is_error=failed))
        elif was_unreadable:  # The framework, not the user, asks for the right format.
            one, was_unreadable = message("system", *one["parts"]), False
        elif one["role"] == "assistant" and text:
            try:
                step: Any = agent.output_parser.parse(text, is_streaming=False)
            except Exception:
                was_unreadable = True
            else:
                is_call = isinstance(step, ActionReasoningStep)
                part = (
                    tool_call_part(None, step.action, step.action_input)
                    if is_call
                    else text_part(step.response)
                )
                one = message("assistant", part)
        read.append(one)
    return read


def _provider(llm: object) -> str | None:
    """Each integration is a package such as `llama_index.llms.anthropic`."""
    _, found, rest = type(llm).__module__.partition("llama_index.llms.")
    return rest.partition(".")[0] if found else None


_REQUESTS = {
    "chat": "llama_index.core.base.llms.base:BaseLLM",
    "complete": "llama_index.core.base.llms.base:BaseLLM",
    "structured_predict": "llama_index.core.llms:LLM",
    "chat_with_tools": "llama_index.core.llms.function_calling:FunctionCallingLLM",
}

HOOKS = (
    *(
        Hook(f"{owner}.{prefix}{method}", spans(_begin_request, overrides=True))
        for method, owner in _REQUESTS.items()
        for prefix in ("", "a", "stream_", "astream_")
    ),
    Hook("llama_index.core.agent.workflow:ReActAgent.take_step", around(_react), reads=("tools",)),
)
