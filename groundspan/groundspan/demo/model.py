"""A scripted language model behind a local HTTP server that speaks OpenAI's Chat Completions."""

import json
import threading
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any


@dataclass(frozen=True)
class Call:
    """A tool call for the model to ask for. Text in `arguments` is sent as it is, valid JSON or not."""

    name: str
    arguments: dict[str, Any] | str = field(default_factory=dict)


@dataclass(frozen=True)
class Request:
    """What the model was sent."""

    messages: list[dict[str, Any]]
    tools: list[str]

    def texts(self, role: str) -> list[str]:
        return [_text(message) for message in self.messages if message["role"] == role]

    @property
    def turn(self) -> int:
        """How many replies the input already holds."""
        return len(self.texts("assistant"))


Reply = str | Call | Sequence[Call]
Script = Callable[[Request], Reply]


def in_order(*replies: Reply) -> Script:
    """A script that keeps no state, so any number of conversations can share it."""
    return lambda request: replies[min(request.turn, len(replies) - 1)]


@contextmanager
def scripted_model(script: Script) -> Iterator[str]:
    """Serve the script on loopback, and give its base URL."""
    server = _Server(script)
    thread = threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True)
    thread.start()
    try:
        yield f"http://127.0.0.1:{server.server_port}/v1"
    finally:
        server.shutdown()
        server.server_close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, script: Script) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = script


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Request(body["messages"], [tool["function"]["name"] for tool in body.get("tools") or ()])
        try:
            message = _message(self.server.script(request))
        except Exception as error:
            # 400 rather than 500, which clients would retry.
            self._send(400, "application/json", json.dumps({"error": {"message": repr(error)}}))
            return
        if body.get("stream"):
            events = [*map(json.dumps, _chunks(body, message)), "[DONE]"]
            self._send(200, "text/event-stream", "".join(f"data: {event}\n\n" for event in events))
        else:
            self._send(200, "application/json", json.dumps(_completion(body, message)))

    def _send(self, status: int, content_type: str, text: str) -> None:
        payload = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(payload)))
        self.end_headers()
        self.wfile.write(payload)

    def log_message(self, format: str, *args: Any) -> None:
        """Keep standard error for the product's own messages."""


def _text(message: dict[str, Any]) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def _message(reply: Reply) -> dict[str, Any]:
    if isinstance(reply, str):
        return {"role": "assistant", "content": reply}
    calls = [
        {
            "id": f"call_{uuid.uuid4().hex[:16]}",
            "type": "function",
            "function": {
                "name": call.name,
                "arguments": call.arguments
                if isinstance(call.arguments, str)
                else json.dumps(call.arguments),
            },
        }
        for call in ([reply] if isinstance(reply, Call) else reply)
    ]
    return {"role": "assistant", "content": None, "tool_calls": calls}


def _completion(body: dict[str, Any], message: dict[str, Any]) -> dict[str, Any]:
    sent, received = len(json.dumps(body["messages"])) // 4, len(json.dumps(message)) // 4
    reason = "tool_calls" if "tool_calls" in message else "stop"
    return {
        "id": f"chatcmpl-{uuid.uuid4().hex}",
        "object": "chat.completion",
        "created": 0,
        "model": body.get("model"),
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": {"prompt_tokens": sent, "completion_tokens": received, "total_tokens": sent + received},
    }


def _chunks(body: dict[str, Any], message: dict[str, Any]) -> Iterator[dict[str, Any]]:
    whole = _completion(body, message)
    head = {**whole, "object": "chat.completion.chunk", "usage": None}
    deltas: list[dict[str, Any]] = [{"role": "assistant"}]
    deltas += [{"content": piece} for piece in _pieces(message["content"] or "")]
    for index, call in enumerate(message.get("tool_calls", ())):
        opening = {**call, "index": index, "function": {**call["function"], "arguments": ""}}
        rest = [
            {"index": index, "function": {"arguments": p}} for p in _pieces(call["function"]["arguments"])
        ]
        deltas += [{"tool_calls": [fragment]} for fragment in (opening, *rest)]
    for delta in deltas:
        yield {**head, "choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
    yield {
        **head,
        "choices": [{"index": 0, "delta": {}, "finish_reason": whole["choices"][0]["finish_reason"]}],
    }
    yield {**head, "choices": [], "usage": whole["usage"]}


def _pieces(text: str) -> list[str]:
    return [text[start : start + 12] for start in range(0, len(text), 12)]
