"""Small inputs for the pipeline and the command line."""

import json

QUESTION = "Where is order ORD-48213?"
SEEN, INVENTED = "ORD-48213", "ORD-99517"
ANSWER = "It has shipped."


def chat_log(run_id, order_id=SEEN, result='{"status": "shipped"}'):
    function = {"name": "get_order", "arguments": json.dumps({"order_id": order_id})}
    messages = [
        {"role": "user", "content": QUESTION},
        {"role": "assistant", "tool_calls": [{"id": "c1", "type": "function", "function": function}]},
        {"role": "tool", "tool_call_id": "c1", "content": result},
        {"role": "assistant", "content": ANSWER},
    ]
    return {"id": run_id, "messages": messages}


def agent_spans(order_id=SEEN, content=True):
    """The name and attributes of an agent's span, and then of its children."""
    asked = {"role": "user", "parts": [{"type": "text", "content": QUESTION}]}
    call = {"type": "tool_call", "id": "c1", "name": "get_order", "arguments": {"order_id": order_id}}
    called = {"role": "assistant", "parts": [call]}
    response = {"type": "tool_call_response", "id": "c1", "response": {"status": "shipped"}}
    returned = {"role": "tool", "parts": [response]}
    answered = {"role": "assistant", "parts": [{"type": "text", "content": ANSWER}]}

    def chat(seen, said):
        messages = {"gen_ai.input.messages": json.dumps(seen), "gen_ai.output.messages": json.dumps([said])}
        return "chat model", {"gen_ai.operation.name": "chat", **(messages if content else {})}

    agent = "invoke_agent clerk", {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "clerk"}
    return [agent, chat([asked], called), chat([asked, called, returned], answered)]


def otlp_trace(number, spans=None):
    """One OTLP/JSON request for each span."""
    requests = []
    for at, (name, attributes) in enumerate(spans or agent_spans(), 1):
        span = {
            "traceId": f"{number:032x}",
            "spanId": f"{at:016x}",
            "parentSpanId": f"{1:016x}" if at > 1 else "",
            "name": name,
            "startTimeUnixNano": str(at * 100),
            "endTimeUnixNano": str(at * 100 + 50 if at > 1 else 1000),
            "attributes": [{"key": key, "value": {"stringValue": text}} for key, text in attributes.items()],
        }
        requests.append({"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]})
    return requests


def write_lines(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path
