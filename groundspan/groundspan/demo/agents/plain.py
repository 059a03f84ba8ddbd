import json
from collections.abc import Callable, Iterable
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

from groundspan.demo import shop
from groundspan.live import tool


def ask(model_url: str, question: str) -> str:
    return converse(model_url, shop.INSTRUCTIONS, (shop.get_order, shop.issue_refund), question)


def converse(
    model_url: str, instructions: str, functions: Iterable[Callable[..., Any]], question: str
) -> str:
    tools = {function.__name__: tool(function) for function in functions}
    messages: list[dict[str, Any]] = [
        {"role": "system", "content": instructions},
        {"role": "user", "content": question},
    ]
    while (reply := _complete(model_url, messages)).get("tool_calls"):
        messages.append(reply)
        for call in reply["tool_calls"]:
            result = tools[call["function"]["name"]](**json.loads(call["function"]["arguments"]))
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": json.dumps(result)})
    return str(reply["content"])


def _complete(model_url: str, messages: list[dict[str, Any]]) -> Any:
    request = Request(f"{model_url}/chat/completions", json.dumps({"messages": messages}).encode())
    with build_opener(ProxyHandler({})).open(request) as response:
        return json.load(response)["choices"][0]["message"]
