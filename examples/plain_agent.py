"""An agent with no framework. Set OPENAI_API_KEY, and OPENAI_BASE_URL for another provider."""

import json
import os

from openai import OpenAI

import groundspan


@groundspan.tool
def get_order(order_id):
    return {"order_id": order_id, "status": "delivered", "delivered_on": "2026-03-04", "total": 84.5}


PARAMETERS = {"type": "object", "properties": {"order_id": {"type": "string"}}, "required": ["order_id"]}
TOOLS = [{"type": "function", "function": {"name": "get_order", "parameters": PARAMETERS}}]


@groundspan.observe
def answer(question):
    client, model = OpenAI(), os.environ.get("OPENAI_MODEL", "gpt-4o-mini")
    messages = [{"role": "user", "content": question}]
    while True:
        reply = client.chat.completions.create(model=model, messages=messages, tools=TOOLS).choices[0].message
        if not reply.tool_calls:
            return reply.content
        messages.append(reply)
        for call in reply.tool_calls:
            result = get_order(**json.loads(call.function.arguments))
            messages.append({"role": "tool", "tool_call_id": call.id, "content": json.dumps(result)})


if __name__ == "__main__":
    print(answer("When did order ORD-48213 arrive?"))
