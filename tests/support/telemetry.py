"""Spans in the GenAI conventions, written briefly, and a small run made of them."""

import json
from itertools import count

from groundspan_core.span import Span, SpanEvent
from groundspan_normalizers import normalize_trace

_ids = count(1)


def span(operation, start, end=None, parent="root", id=None, values=(), **fields):
    values = {"gen_ai.operation.name": operation, **dict(values)}
    attributes = {
        k: json.dumps(v) if isinstance(v, list | dict) else v for k, v in values.items() if v is not None
    }
    return Span("t", id or f"s{next(_ids)}", parent, "", start, end or start + 1, attributes, **fields)


def agent(name="desk", inputs=None, outputs=None, start=1, end=999, parent=None, id="root", values=()):
    content = {"gen_ai.input.messages": inputs, "gen_ai.output.messages": outputs, "gen_ai.agent.name": name}
    return span("invoke_agent", start, end, parent, id, content | dict(values))


def chat(start, inputs, *outputs, tools=None, **fields):
    offered = tools and [{"name": name} for name in tools]
    content = {"gen_ai.input.messages": inputs, "gen_ai.output.messages": list(outputs) or None}
    return span("chat", start, values=content | {"gen_ai.tool.definitions": offered}, **fields)


def tool(start, name, call_id=None, arguments=None, result=None, **fields):
    call = {"id": call_id, "arguments": arguments, "result": result}
    values = {"gen_ai.tool.name": name} | {f"gen_ai.tool.call.{key}": value for key, value in call.items()}
    return span("execute_tool", start, values=values, **fields)


def retrieval(start, documents, **fields):
    values = {"gen_ai.retrieval.query.text": "q", "gen_ai.retrieval.documents": documents}
    return span("retrieval", start, values=values, **fields)


def text(content, role="assistant"):
    return {"role": role, "parts": [{"type": "text", "content": content}]}


def ask(*calls):
    parts = [{"type": "tool_call", "id": id, "name": name, "arguments": args} for id, name, args in calls]
    return {"role": "assistant", "parts": parts}


def reply(call_id, response):
    return {"role": "tool", "parts": [{"type": "tool_call_response", "id": call_id, "response": response}]}


def raised(kind):
    return (SpanEvent("exception", 0, {"exception.type": kind, "exception.message": "boom"}),)


def one(*spans):
    (run,) = normalize_trace(spans)
    return run


def kinds(run):
    return " ".join(step.kind + "*" * step.earlier for step in run.steps)


def gaps(run):
    return [gap.kind for gap in run.gaps if gap.kind != "no_tool_definitions"]


USER, DONE = text("Where is order A1?", "user"), text("It shipped.")
GET = ask(("c1", "get", {"id": "A1"}))
DOCUMENTS = [
    {"id": "d1", "content": "Returns take 30 days."},
    {"id": "d2", "content": "We close on Sundays."},
]


def lookup(shown='{"state": "shipped"}', recorded=None, tools=("get",), **fields):
    return [
        agent(),
        chat(10, [USER], GET, tools=tools),
        tool(20, "get", "c1", {"id": "A1"}, recorded or shown, **fields),
        chat(30, [USER, GET, reply("c1", shown)], DONE, tools=tools),
    ]
