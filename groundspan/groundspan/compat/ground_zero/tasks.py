"""What the checker is given. Each task is read as one of groundspan's plain inputs."""

import json
import re
from datetime import date
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue, StringConstraints

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
_RUN_ON_ITEM = re.compile(r"(?<=[:,;.]) (?=\d{1,2}\. )")


class _Model(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class ToolSchema(_Model):
    name: Text
    description: str | None = None
    parameters: dict[str, JsonValue] | None = None
    """Each argument's JSON Schema, by its name."""
    required: list[str] | None = None


class ToolCall(_Model):
    name: Text
    arguments: dict[str, JsonValue] = Field(default_factory=dict)
    result: JsonValue = None


class SimpleTask(_Model):
    type: Literal["simple"] = "simple"
    prompt: Text
    """With the material that the output should rest on."""
    output: Text


class ToolCallTask(_Model):
    type: Literal["tool_calls"] = "tool_calls"
    prompt: Text
    tools: Annotated[list[ToolSchema], Field(min_length=1)]
    tool_calls: list[ToolCall]
    output: Text
    today: date | None = None
    """The day on which the prompt was sent. Without it, a timeframe conflict is only likely."""


def _as_lines(output: str) -> str:
    """Puts each item of a run-on list, "as follows: 1. A, 2. B", on its own line. Offsets are kept."""
    return _RUN_ON_ITEM.sub("\n", output) if ": 1. " in output else output


def record_of(task: SimpleTask | ToolCallTask) -> dict[str, Any]:
    if isinstance(task, SimpleTask):
        return {"evidence": [task.prompt], "answer": _as_lines(task.output)}
    messages: list[dict[str, Any]] = [{"role": "user", "content": task.prompt}]
    if task.today:
        messages.insert(0, {"role": "system", "content": f"Today is {task.today}."})
    for number, call in enumerate(task.tool_calls):
        function = {"name": call.name, "arguments": json.dumps(call.arguments)}
        asked = {"id": f"call-{number}", "type": "function", "function": function}
        result = call.result if isinstance(call.result, str) else json.dumps(call.result, ensure_ascii=False)
        messages.append({"role": "assistant", "tool_calls": [asked]})
        messages.append({"role": "tool", "tool_call_id": asked["id"], "content": result})
    messages.append({"role": "assistant", "content": _as_lines(task.output)})
    return {"messages": messages, "tools": [_definition(tool) for tool in task.tools]}


def _definition(tool: ToolSchema) -> dict[str, Any]:
    schema: dict[str, Any] = {"type": "object", "properties": tool.parameters or {}}
    if schema["properties"].get("type") == "object":  # A whole schema, as other interfaces take it.
        schema = dict(schema["properties"])
    if tool.required:
        schema["required"] = tool.required
    function = {"name": tool.name, "description": tool.description, "parameters": schema}
    return {"type": "function", "function": function}
