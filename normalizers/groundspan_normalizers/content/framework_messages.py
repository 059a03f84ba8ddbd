"""Messages and blocks in a framework's or provider's own form, rewritten in the forms that `messages` reads.

These are of LangChain, LlamaIndex, Gemini, Bedrock, Pydantic AI, AutoGen, Haystack and the Vercel AI SDK.
"""

from typing import Any

from groundspan_normalizers.content.values import first_of, label, object_in

_ROLES = {
    **dict.fromkeys(("human", "user"), "user"),
    **dict.fromkeys(("ai", "assistant"), "assistant"),
    **dict.fromkeys(("tool", "function", "functionexecutionresult"), "tool"),
    "system": "system",
}
_PYDANTIC_ROLES = {"system-prompt": "system", "user-prompt": "user", "text": "assistant"}
_MEDIA_KEYS = frozenset({"inline_data", "inlineData", "file_data", "fileData", "image", "video", "document"})


def with_role(value: dict[str, Any]) -> dict[str, Any] | None:
    """A message that tells its role by its type or class, as one with a role. None for any other object."""
    if len(value) == 1 and isinstance(inner := value.get("message"), dict) and "role" in inner:
        listed = inner.get("contents")  # OpenInference's flattened message, nested again.
        blocks = (
            [object_in(each).get("message_content") for each in listed] if isinstance(listed, list) else None
        )
        return {"content": blocks, **inner}
    kind, fields = value.get("type"), value
    if kind == "constructor" and isinstance(path := value.get("id"), list) and path:
        kind, fields = path[-1], value.get("kwargs", value)
    elif "content" not in value:
        fields = value.get("data", value)
    if not (isinstance(kind, str) and isinstance(fields, dict) and "content" in fields):
        return None
    role = _ROLES.get(kind.removesuffix("Chunk").removesuffix("Message").lower()) or label(fields.get("role"))
    return {**fields, "role": role} if role else None


def with_extras(message: dict[str, Any]) -> dict[str, Any]:
    """Lifts what LangChain and LlamaIndex keep beside the content, such as calls that didn't parse."""
    extras = message["additional_kwargs"]
    lifted = {"content": message.get("blocks")} | (extras if isinstance(extras, dict) else {})
    lifted |= {key: value for key, value in message.items() if value or key not in lifted}
    good, invalid = message.get("tool_calls") or [], message.get("invalid_tool_calls")
    if invalid and isinstance(good, list) and isinstance(invalid, list):
        lifted["tool_calls"] = good + invalid
    return lifted


def from_pydantic_ai(parts: list[Any]) -> list[dict[str, Any]]:
    """The parts of a ModelRequest or ModelResponse, each as a message."""
    messages = []
    for part in parts:
        kind = label(part.get("part_kind")) if isinstance(part, dict) else None
        if kind in _PYDANTIC_ROLES:
            messages.append({"role": _PYDANTIC_ROLES[kind], "content": part.get("content")})
        elif kind == "tool-call":
            call = {"id": part.get("tool_call_id"), "name": part.get("tool_name"), "args": part.get("args")}
            messages.append({"role": "assistant", "tool_calls": [call]})
        elif kind in ("tool-return", "retry-prompt"):
            role = "tool" if part.get("tool_name") else "system"
            messages.append({**part, "role": role, "is_error": kind == "retry-prompt"})
    return messages


def typed_block(block: dict[str, Any]) -> dict[str, Any]:
    """A block that tells what it is by its keys, as one with a type."""
    if isinstance(call := first_of(block, "function_call", "functionCall", "toolUse"), dict):
        arguments = first_of(call, "args", "input", "arguments", default={})
        return _call(first_of(call, "id", "toolUseId"), call.get("name"), arguments)
    if isinstance(reply := first_of(block, "function_response", "functionResponse", "toolResult"), dict):
        call_id, failed = first_of(reply, "id", "toolUseId"), reply.get("status") == "error"
        return _result(call_id, reply.get("name"), first_of(reply, "response", "content"), failed)
    if block.get("thought") is True or "reasoningContent" in block or "cachePoint" in block:
        return {"type": "reasoning"}
    if isinstance(code := first_of(block, "executable_code", "executableCode"), dict):
        return _call(code.get("id"), "code_execution", {"code": code.get("code")})
    if isinstance(ran := first_of(block, "code_execution_result", "codeExecutionResult"), dict):
        failed = ran.get("outcome") in ("OUTCOME_FAILED", "OUTCOME_DEADLINE_EXCEEDED")
        return _result(ran.get("id"), "code_execution", ran.get("output") or "", failed)
    if "block_type" in block:
        call = {"id": block.get("tool_call_id"), "name": block.get("tool_name")}
        return {**block, **call, "type": block["block_type"], "arguments": block.get("tool_kwargs")}
    if (haystack := _from_haystack(block)) is not None:
        return haystack
    if "name" in block and "arguments" in block:
        return {**block, "type": "tool_call"}
    if "call_id" in block and "content" in block:
        return {**block, "type": "tool_result"}
    return {"type": "file"} if any(block.get(key) for key in _MEDIA_KEYS) else block


def _from_haystack(block: dict[str, Any]) -> dict[str, Any] | None:
    """`to_dict` puts a call or a result under its kind, and a repr doesn't."""
    fields = object_in(first_of(block, "tool_call", "tool_call_result", default=block))
    if "tool_name" in fields and "arguments" in fields:
        return _call(fields.get("id"), fields["tool_name"], fields["arguments"])
    if "result" in fields and isinstance(call := fields.get("origin"), dict):
        return _result(call.get("id"), call.get("tool_name"), fields["result"], fields.get("error") is True)
    return None


def from_vercel(block: dict[str, Any]) -> dict[str, Any]:
    """Version 4 has `args` and `result`. Later ones have `input`, and an `output` that states its type."""
    call_id, name = block.get("toolCallId"), block.get("toolName")
    if block.get("type", "tool-call") == "tool-call":
        return _call(call_id, name, first_of(block, "input", "args"))
    result = first_of(block, "output", "result", "error")
    failed = block.get("isError") is True or block["type"] == "tool-error"
    if isinstance(result, dict) and "type" in result and result.keys() <= {"type", "value", "reason"}:
        failed = failed or str(result["type"]).startswith(("error", "execution-denied"))
        if result["type"] == "execution-denied":
            result = {"denied": True, "reason": result.get("reason")}
        else:
            result = first_of(result, "value", "reason")
    return _result(call_id, name, result, failed)


def _call(call_id: Any, name: Any, arguments: Any) -> dict[str, Any]:
    return {"type": "tool_call", "id": call_id, "name": name, "arguments": arguments}


def _result(call_id: Any, name: Any, content: Any, failed: bool) -> dict[str, Any]:
    return {"type": "tool_result", "id": call_id, "name": name, "content": content, "is_error": failed}
